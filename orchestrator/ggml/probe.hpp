#pragma once

#include "bench/benchmark.hpp"
#include "ggml/staged_program.hpp"

namespace ablab::ggml {

/// Finds out what one arm's program loads and supports, by running it untimed. bench.kind gives the
/// program's name. The setup must outlive this object.
class ProbedProgram {
public:
  /// Returns the files that a launch loads, or nothing if the CPU module does not support this CPU.
  /// The Module is null if the CPU backend is linked in.
  using Probe = std::function<std::optional<NamedFiles>(const StagedProgram&, const Module*)>;

  ProbedProgram(const BenchmarkSetup& setup, const Variant& variant);

  /// Sets the program up for each tier that is not yet marked as skipped. Marks a tier as skipped
  /// if its module does not support this CPU. Returns, by tier, the files that the program loads.
  std::map<std::string, NamedFiles> stage(std::vector<Tier>& tiers, const Probe& probe);
  const StagedProgram& in_tier(const std::string& tier) const { return m_by_tier.at(tier); }
  /// Another program of the same build, with the same modules.
  StagedProgram sibling(const std::string& name, const std::string& tier) const;
  const DeviceSpec& wanted_device() const { return m_wanted_device; }
  /// Warns of backend modules that are built, but that the experiment does not ask for.
  Warnings warn_of_unstaged_backends() const;

  /// Can serve as a Probe. The arguments must make the program load its backends and exit.
  std::optional<NamedFiles> loaded_files(const StagedProgram& program, const Module* module,
                                         const Strings& arguments) const;
  ProcessResult launch(const StagedProgram& program, const Strings& arguments) const;
  /// Returns the tier that ggml itself would pick on this machine; empty if there is no choice.
  std::string picked_tier(const std::vector<Tier>& tiers, const Strings& idle_arguments) const;

private:
  const BenchmarkSetup& m_setup;
  const Variant& m_variant;
  DeviceSpec m_wanted_device;
  fs::path m_file;
  Modules m_modules;
  /// The modules that the experiment asks for.
  Modules m_chosen;
  std::map<std::string, StagedProgram> m_by_tier;
};

/// Warns of each arm that edits the source of the benchmark program itself.
Warnings warn_if_edited(const BenchmarkSetup& setup);

/// Whether any arm loads a BLAS library. If so, OMP_PROC_BIND must not be set: it would pin the
/// main thread, and the library's own threads would inherit that one CPU.
bool loads_blas(const std::vector<PreparedArm>& arms);

}  // namespace ablab::ggml
