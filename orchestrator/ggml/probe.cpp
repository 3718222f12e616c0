#include "ggml/probe.hpp"

#include <fmt/format.h>

#include "ggml/devices.hpp"

namespace ablab::ggml {
namespace {

constexpr double k_probe_timeout_s = 120;

}  // namespace

ProbedProgram::ProbedProgram(const BenchmarkSetup& setup, const Variant& variant)
    : m_setup(setup),
      m_variant(variant),
      m_wanted_device(device_spec_of(setup.experiment.bench, variant.arm)),
      m_file(find_own_program(variant, setup.experiment.bench.kind)),
      m_modules(find_modules(variant, m_file)),
      m_chosen(m_modules) {
  std::erase_if(m_chosen.others,
                [&](const Module& one) { return !is_chosen(one, m_wanted_device); });
}

StagedProgram ProbedProgram::sibling(const std::string& name, const std::string& tier) const {
  return {m_variant, find_own_program(m_variant, name), m_chosen.files_in(tier)};
}

std::map<std::string, NamedFiles> ProbedProgram::stage(std::vector<Tier>& tiers,
                                                       const Probe& probe) {
  std::map<std::string, NamedFiles> loaded;
  for (Tier& tier : tiers) {
    if (!tier.skipped.empty()) {
      continue;
    }
    m_by_tier.try_emplace(tier.name, m_variant, m_file, m_chosen.files_in(tier.name));
    if (const auto files = probe(in_tier(tier.name), module_for(m_chosen.cpu, tier.name))) {
      loaded[tier.name] = *files;
    } else {
      tier.skipped = "not supported here, as its module declines this CPU";
    }
  }
  return loaded;
}

Warnings ProbedProgram::warn_of_unstaged_backends() const {
  Warnings warnings;
  for (const Module& backend : m_modules.others) {
    if (!m_modules.cpu.empty() && m_wanted_device.backend != "cpu" &&
        !is_chosen(backend, m_wanted_device)) {
      warnings.push_back(
          {"module-not-staged", fmt::format("{} is built but never staged. To measure it, set "
                                            "bench.backend to {}.",
                                            backend.file.filename().string(), backend.tier)});
    }
  }
  return warnings;
}

ProcessResult ProbedProgram::launch(const StagedProgram& program, const Strings& arguments) const {
  const ScratchFolder folder(m_setup.scratch);
  return run_probe(m_setup, program.set_up(folder.path(), arguments), k_probe_timeout_s);
}

std::optional<NamedFiles> ProbedProgram::loaded_files(const StagedProgram& program,
                                                      const Module* module,
                                                      const Strings& arguments) const {
  const ScratchFolder folder(m_setup.scratch);
  Command command = program.set_up(folder.path(), arguments);
  ProcessResult finished = run_probe(m_setup, command, k_probe_timeout_s);
  std::string cause = finished.failure;
  // --list-devices succeeds even without a CPU backend, so check the log for one.
  const bool may_lack_cpu =
      finished.ok() ? contains(arguments, "--list-devices") && !announced_module(finished.err)
                    : has_text(finished.err, "CPU backend is not loaded");
  if (module != nullptr && may_lack_cpu) {
    // ggml skips a module silently, and says why only if the module is asked for by name.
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
    // Keep only the error line, without the usage text that follows it.
    cause = error[1];
    if (!search(cause, "invalid (argument|parameter)|been removed").empty()) {
      cause += ". This version does not take that flag: leave it out, or compare versions that do";
    }
    finished.out.clear();
  }
  if (!cause.empty()) {
    throw child_error(fmt::format("starting '{}'", m_variant.arm.name), cause, command, finished,
                      m_setup.log);
  }
  program.verify(folder.path(), finished.err);
  return program.loaded_files(folder.path());
}

std::string ProbedProgram::picked_tier(const std::vector<Tier>& tiers,
                                       const Strings& idle_arguments) const {
  std::map<fs::path, std::string> tier_by_name;
  std::vector<fs::path> files;
  for (const Tier& tier : tiers) {
    if (const Module* module = module_for(m_modules.cpu, tier.name);
        module != nullptr && tier.skipped.empty()) {
      tier_by_name[module->file.filename()] = module->tier;
      add_unique(files, module->file);
    }
  }
  if (files.size() < 2) {
    return {};
  }
  const auto picked = announced_module(launch({m_variant, m_file, files}, idle_arguments).err);
  return picked ? tier_by_name[picked->filename()] : "";
}

Warnings warn_if_edited(const BenchmarkSetup& setup) {
  const std::string pattern = setup.experiment.bench.kind + R"([^/]*(/.*)?\.(c|cpp|h|hpp)\z)";
  Warnings warnings;
  for (const Variant& variant : setup.variants) {
    const auto edited = std::ranges::find_if(variant.changed_files, [&](const std::string& file) {
      return !search(file, pattern).empty();
    });
    if (edited != variant.changed_files.end()) {
      warnings.push_back({"benchmark-changed",
                          fmt::format("'{}' changes the benchmark's own source ({}), so the sides "
                                      "may not measure the same thing. Read the diff.",
                                      variant.arm.name, *edited)});
    }
  }
  return warnings;
}

bool loads_blas(const std::vector<PreparedArm>& arms) {
  return loads_file(arms, "^lib(ggml-blas|openblas)");
}

}  // namespace ablab::ggml
