#pragma once

#include "bench/variant.hpp"

// Redirects paths to each arm's own files. The user's command names files in their checkout and
// their own build, and with those files every arm would run the same code.

namespace ablab {

/// Resolves a program path under {build}. A program of the checkout's Python virtual environment is
/// used from there. If the build made nothing at the path, the variant's tree and build products
/// are searched.
std::string with_own_program(const std::string& program, const Variant& variant,
                             const fs::path& checkout);

/// Resolves a relative path in an argument, for a built variant that starts in `start`. It leads to
/// the variant's own copy of a program or tracked file, or else to data in `users_folder` (empty
/// for none). Any other word is returned unchanged.
std::string with_own_path(const std::string& word, const Variant& variant, const fs::path& start,
                          const fs::path& users_folder);

/// For each search path of the user's, such as PYTHONPATH, gives the variant's equivalents of the
/// entries that lie in the checkout or in a CMake build folder.
Environment own_search_paths(const Variant& variant, const fs::path& checkout);

/// The folders of a built arm from which Python should import the project. Otherwise both arms
/// would get the copy that the user has installed.
Strings python_roots(const Variant& variant, const std::vector<Variant>& all);

}  // namespace ablab
