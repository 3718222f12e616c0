#pragma once

#include "bench/benchmark.hpp"
#include "llama/staged_program.hpp"

namespace ablab::llama {

/// Launches that measure nothing, to learn what an arm's program loads and what it can do.
class Prober {
public:
  /// `idle_arguments` make the program load its backends and exit.
  Prober(const BenchmarkSetup& setup, const Variant& variant, Strings idle_arguments)
      : m_setup(setup), m_variant(variant), m_idle_arguments(std::move(idle_arguments)) {}

  /// What a launch with this module loads; nothing if the module declines this CPU. `module` is
  /// null if the CPU backend is linked in. `arguments` are the experiment's, so that a bad one
  /// shows at once.
  std::optional<NamedFiles> loaded_files(const StagedProgram& program, const Module* module,
                                         Strings arguments, const std::string& help) const;
  /// What the program prints to stdout for this flag alone.
  std::string ask(const StagedProgram& program, const std::string& flag) const;
  /// The tier that ggml loads when it has all of these modules.
  std::string picked_tier(const fs::path& program, const std::vector<Module>& modules) const;

private:
  ProcessResult launch(const StagedProgram& program, const Strings& arguments) const;

  const BenchmarkSetup& m_setup;
  const Variant& m_variant;
  Strings m_idle_arguments;
};

}  // namespace ablab::llama
