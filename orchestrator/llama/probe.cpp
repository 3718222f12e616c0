#include "llama/probe.hpp"

#include <fmt/format.h>

namespace ablab::llama {

namespace {

constexpr double k_probe_timeout_s = 120;

}  // namespace

ProcessResult Prober::launch(const StagedProgram& program, const Strings& arguments) const {
  const ScratchFolder folder(m_setup.scratch);
  Command command = program.set_up(folder.path());
  append(command.argv, arguments);
  return run_probe(m_setup, command, k_probe_timeout_s);
}

std::optional<NamedFiles> Prober::loaded_files(const StagedProgram& program, const Module* module,
                                               Strings arguments, const std::string& help) const {
  const ScratchFolder folder(m_setup.scratch);
  Command command = program.set_up(folder.path());
  // A server that is too old to list its devices links its backends, so any start loads them.
  const bool lists_devices = contains(m_idle_arguments, "--list-devices");
  const bool is_too_old = lists_devices && module == nullptr && !has_text(help, "--list-devices");
  append(arguments, is_too_old ? Strings{"--version"} : m_idle_arguments);
  append(command.argv, arguments);
  ProcessResult finished = run_probe(m_setup, command, k_probe_timeout_s);
  std::string cause = finished.failure;
  // A server lists its devices even if the CPU is not among them.
  const bool may_lack_cpu = finished.ok() ? lists_devices && !announced_module(finished.err)
                                          : has_text(finished.err, "CPU backend is not loaded");
  if (module != nullptr && may_lack_cpu) {
    // ggml passes over a module in silence, unless it is asked for by name.
    command.environment["GGML_BACKEND_PATH"] = (folder.path() / module->file.filename()).string();
    finished = run_probe(m_setup, command, k_probe_timeout_s);
    const Strings failure = search(finished.err, R"(failed to (?:load|find) .*$)");
    if (failure.empty() &&
        (!cause.empty() || has_text(finished.err, "is not supported on this system"))) {
      return std::nullopt;
    }
    cause = failure.empty() ? "" : failure[0];
  } else if (const Strings error = search(finished.err, R"(^error:? (.*)$)");
             !finished.ok() && !error.empty()) {
    // The usage text that follows would bury the cause.
    cause = error[1];
    finished.out.clear();
  }
  if (!cause.empty()) {
    throw child_error(fmt::format("starting '{}'", m_variant.arm.name), cause, command, finished,
                      m_setup.log);
  }
  program.verify(folder.path(), finished.err);
  return program.loaded_files(folder.path());
}

std::string Prober::ask(const StagedProgram& program, const std::string& flag) const {
  return launch(program, {flag}).out;
}

std::string Prober::picked_tier(const fs::path& program, const std::vector<Module>& modules) const {
  std::vector<fs::path> files;
  std::ranges::transform(modules, std::back_inserter(files), &Module::file);
  const auto picked =
      announced_module(launch(StagedProgram(m_variant, program, files), m_idle_arguments).err);
  const auto module = std::ranges::find_if(modules, [&](const Module& candidate) {
    return picked && candidate.file.filename() == picked->filename();
  });
  return module == modules.end() ? "" : module->tier;
}

}  // namespace ablab::llama
