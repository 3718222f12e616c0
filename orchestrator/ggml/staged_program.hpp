#pragma once

#include "ggml/tiers.hpp"

namespace ablab::ggml {

/// One of an arm's programs, set up to load only the chosen backend modules.
///
/// ggml loads the best module that it finds beside the program or in the current folder, so a
/// launch runs a copy of the program in a folder that holds nothing else. Fresh copies also keep
/// one lucky placement in physical memory from favouring an arm for a whole run. A prebuilt program
/// without CPU modules runs where it is. The Variant must outlive this object.
class StagedProgram {
public:
  /// Throws OperationError if a library is missing, and Refusal if libggml or libllama would come
  /// from outside the arm.
  StagedProgram(const Variant& variant, fs::path program, const std::vector<fs::path>& modules);

  /// Fills the empty `folder`, in which the command then runs.
  Command set_up(const fs::path& folder, const Strings& arguments) const;

  /// Throws Refusal unless the launch in `folder` loaded the arm's own libraries and no CPU
  /// module but the staged one.
  void verify(const fs::path& folder, const std::string& stderr_text) const;

  /// Returns the files that the launch in `folder` loaded: the originals, not the staged copies.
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
  /// Libraries that must be the arm's own are copied. Its package's other libraries are symlinked.
  NamedFiles m_own;
  NamedFiles m_linked;
};

/// The file that the program says it took its CPU backend from.
std::optional<fs::path> announced_module(const std::string& stderr_text);

}  // namespace ablab::ggml
