#pragma once

#include "ggml/tiers.hpp"

namespace ablab::ggml {

/// One of an arm's programs with chosen CPU modules.
///
/// ggml loads the best module that it finds beside the program or in the current folder, so a
/// launch runs a copy of the program in a folder that holds nothing else. Fresh copies also keep
/// one lucky placement in physical memory from favouring an arm for a whole run.
/// A prebuilt program without variants runs where it is.
/// The variant must outlive it.
class StagedProgram {
public:
  /// Throws OperationError if a library is missing, and Refusal if ggml's own come from elsewhere.
  StagedProgram(const Variant& variant, fs::path program, const std::vector<fs::path>& modules);

  /// Fills the empty `folder`, in which the command then runs.
  Command set_up(const fs::path& folder, const Strings& arguments) const;

  /// Throws Refusal unless the launch in `folder` loaded the arm's own libraries and no CPU
  /// module but the staged one.
  void verify(const fs::path& folder, const std::string& stderr_text) const;

  /// The originals of what the launch in `folder` loaded.
  NamedFiles loaded_files(const fs::path& folder) const;

private:
  /// The variant's command, with `folder` first in its library path.
  Command with_library_folder(const fs::path& folder) const;
  void add_libraries_of(const fs::path& file);
  [[noreturn]] void refuse(const std::string& finding) const;

  const Variant& m_variant;
  fs::path m_program;
  Strings m_modules;
  bool m_in_place;
  /// What must be the arm's own is copied; other libraries of its package are linked to.
  NamedFiles m_own;
  NamedFiles m_linked;
};

/// The file that the program says it took its CPU backend from.
std::optional<fs::path> announced_module(const std::string& stderr_text);

}  // namespace ablab::ggml
