#pragma once

#include "ggml/tiers.hpp"

namespace ablab::ggml {

/// One of an arm's programs, set up to load only the chosen backend modules.
///
/// ggml loads the best module in the program's folder, so each launch copies the program and the
/// chosen modules into an empty folder. New copies also land in new physical memory, so no arm
/// keeps a lucky placement. A prebuilt program without CPU modules is not copied.
/// The Variant must outlive this object.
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
  /// m_own has the libraries to copy. m_linked has the package's other libraries, to symlink.
  NamedFiles m_own;
  NamedFiles m_linked;
};

/// The file that the program says it took its CPU backend from.
std::optional<fs::path> announced_module(const std::string& stderr_text);

}  // namespace ablab::ggml
