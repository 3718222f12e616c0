#pragma once

#include "llama/tiers.hpp"

namespace ablab::llama {

/// One of an arm's programs with chosen CPU modules.
///
/// ggml loads the best module that it finds beside the program or in the current folder, so a
/// launch runs a copy of the program in a folder that holds nothing else. Fresh copies also keep
/// one lucky placement in physical memory from favouring an arm for a whole run.
/// A prebuilt program without variants runs where it is.
class Stage {
public:
  /// Throws OperationError if a library is missing, and Refusal if ggml's own come from elsewhere.
  Stage(const Arm& arm, fs::path program, const std::vector<fs::path>& modules);

  /// Fills the empty `folder`. The command has no arguments yet.
  Command set_up(const fs::path& folder) const;

  /// Throws Refusal unless the launch in `folder` loaded the arm's own libraries and no CPU
  /// module but the staged one.
  void verify(const fs::path& folder, const std::string& stderr_text) const;

  /// The originals of what the launch in `folder` loaded.
  LoadedFiles loaded_files(const fs::path& folder) const;

private:
  void add_libraries_of(const fs::path& file, const Environment& environment);
  [[noreturn]] void refuse(const std::string& finding) const;

  const Arm& m_arm;
  fs::path m_program;
  Strings m_modules;
  bool m_in_place;
  /// What must be the arm's own is copied; other libraries of its package are linked to.
  LoadedFiles m_own;
  LoadedFiles m_linked;
};

/// A command whose program is one of the arm's, staged with this tier's module alone.
StagedCommand stage_with_module(const Arm& arm, const Strings& argv, const std::string& tier,
                                const fs::path& folder);

/// The file that the program says it took its CPU backend from.
std::optional<fs::path> announced_module(const std::string& stderr_text);

}  // namespace ablab::llama
