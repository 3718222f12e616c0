#include "llama/probe.hpp"

#include <fmt/format.h>

namespace ablab::llama {

Prober::Prober(const Arm& arm, std::string program, Strings arguments, fs::path scratch,
               fs::path log)
    : m_arm(arm),
      m_program(std::move(program)),
      m_arguments(std::move(arguments)),
      m_scratch(std::move(scratch)),
      m_log(std::move(log)) {}

Command Prober::idle_command(const Stage& stage, const fs::path& folder) const {
  Command command = stage.set_up(folder);
  append(command.argv, m_arguments);
  append(command.argv, m_program == "llama-bench" ? Strings{"-p", "0", "-n", "0", "-o", "json"}
                                                  : Strings{"--list-devices"});
  return command;
}

ProcessResult Prober::run_logged(const Command& command) const {
  Command limited = command;
  limited.timeout_s = 120;
  ProcessResult finished = run(limited);
  append_file(m_log, transcript(command, finished));
  return finished;
}

std::optional<LoadedFiles> Prober::try_stage(const Stage& stage, const Module* module) const {
  const ScratchFolder folder(m_scratch);
  Command command = idle_command(stage, folder.path());
  ProcessResult finished = run_logged(command);
  std::string cause = finished.failure;
  // A server lists its devices even if the CPU is not among them.
  const bool may_lack_cpu = finished.ok()
                                ? m_program != "llama-bench" && !announced_module(finished.err)
                                : has_text(finished.err, "CPU backend is not loaded");
  if (module != nullptr && may_lack_cpu) {
    // ggml passes over a module in silence, unless it is asked for by name.
    command.environment["GGML_BACKEND_PATH"] = (folder.path() / module->file.filename()).string();
    finished = run_logged(command);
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
    throw child_error(fmt::format("starting '{}'", m_arm.spec.name), cause, command, finished,
                      m_log);
  }
  stage.verify(folder.path(), finished.err);
  return stage.loaded_files(folder.path());
}

std::string Prober::ask(const Stage& stage, const std::string& flag) const {
  const ScratchFolder folder(m_scratch);
  Command command = stage.set_up(folder.path());
  command.argv.push_back(flag);
  return run_logged(command).out;
}

std::string Prober::picked_tier(const std::vector<Module>& modules) const {
  std::vector<fs::path> files;
  std::ranges::transform(modules, std::back_inserter(files), &Module::file);
  const ScratchFolder folder(m_scratch);
  const auto picked = announced_module(
      run_logged(
          idle_command(Stage(m_arm, find_own_program(m_arm, m_program), files), folder.path()))
          .err);
  const auto module = std::ranges::find_if(modules, [&](const Module& candidate) {
    return picked && candidate.file.filename() == picked->filename();
  });
  return module == modules.end() ? "" : module->tier;
}

}  // namespace ablab::llama
