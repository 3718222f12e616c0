#pragma once

#include "bench/benchmark.hpp"
#include "ggml/staged_program.hpp"

namespace ablab::ggml {

/// One arm's program, which is named after bench.kind, and the launches that measure nothing but
/// show what it loads and what it can do. The setup must outlive it.
class ProbedProgram {
public:
  /// Gives what a launch loads; nothing if the CPU module declines this CPU. The module is null if
  /// the CPU backend is linked in.
  using Probe = std::function<std::optional<NamedFiles>(const StagedProgram&, const Module*)>;

  ProbedProgram(const BenchmarkSetup& setup, const Variant& variant);

  /// Stages it in each tier that runs, and marks those that decline this CPU. Returns what it
  /// loads in the others.
  std::map<std::string, NamedFiles> stage(std::vector<Tier>& tiers, const Probe& probe);
  const StagedProgram& in_tier(const std::string& tier) const { return m_by_tier.at(tier); }
  /// Another program of the same build, with the same modules.
  StagedProgram sibling(const std::string& name, const std::string& tier) const;
  const DeviceSpec& wanted_device() const { return m_wanted_device; }
  /// For the modules that are built, and that the experiment does not ask for.
  Warnings warn_of_unstaged_backends() const;

  /// A Probe. The arguments must make the program load its backends and exit.
  std::optional<NamedFiles> loaded_files(const StagedProgram& program, const Module* module,
                                         const Strings& arguments) const;
  ProcessResult launch(const StagedProgram& program, const Strings& arguments) const;
  /// Which of the tiers that run ggml loads when it has them all. Empty if there is no choice.
  std::string picked_tier(const std::vector<Tier>& tiers, const Strings& idle_arguments) const;

private:
  const BenchmarkSetup& m_setup;
  const Variant& m_variant;
  DeviceSpec m_wanted_device;
  fs::path m_file;
  Modules m_modules;
  /// Those that the experiment asks for.
  Modules m_chosen;
  std::map<std::string, StagedProgram> m_by_tier;
};

/// For each arm that changes the source of the program that measures it.
Warnings warn_if_edited(const BenchmarkSetup& setup);

/// If so, OMP_PROC_BIND would pin the main thread, and the library's own threads would inherit its
/// one CPU.
bool loads_blas(const std::vector<PreparedArm>& arms);

}  // namespace ablab::ggml
