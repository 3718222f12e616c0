#pragma once

#include "llama/stage.hpp"

namespace ablab::llama {

/// Trial launches that measure nothing, to learn what an arm loads and what it can do.
class Prober {
public:
  /// `program` is llama-bench or llama-server. `arguments` are the experiment's, so that a bad one
  /// shows at once.
  Prober(const Arm& arm, std::string program, Strings arguments, fs::path scratch, fs::path log);

  /// What a launch with this module loads; nothing if the module declines this CPU.
  /// `module` is null if the CPU backend is linked in.
  std::optional<LoadedFiles> try_stage(const Stage& stage, const Module* module) const;
  /// What the program prints to stdout for this flag alone.
  std::string ask(const Stage& stage, const std::string& flag) const;
  /// The tier that ggml loads when it has all of these modules.
  std::string picked_tier(const std::vector<Module>& modules) const;

private:
  Command idle_command(const Stage& stage, const fs::path& folder) const;
  ProcessResult run_logged(const Command& command) const;

  const Arm& m_arm;
  std::string m_program;
  Strings m_arguments;
  fs::path m_scratch;
  fs::path m_log;
};

}  // namespace ablab::llama
