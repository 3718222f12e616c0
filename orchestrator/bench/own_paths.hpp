#pragma once

#include "bench/variant.hpp"

// Redirects paths to each arm's own files. The user's command names files in the user's checkout
// and build folder. Without redirection, every arm would run those same files.

namespace ablab {

/// Resolves the path of a program under {build}. If the build has no such file, looks in the
/// variant's sources and then elsewhere in the build. A program in a Python virtual environment,
/// such as .venv/bin/python, always comes from the user's checkout.
std::string with_own_program(const std::string& program, const Variant& variant,
                             const fs::path& checkout);

/// If the argument `word` is a relative path, points it at the variant's own copy of the file. A
/// data file that the variant lacks is taken from `users_folder`; pass "" to prevent that. `start`
/// is the launch's working folder.
std::string with_own_path(const std::string& word, const Variant& variant, const fs::path& start,
                          const fs::path& users_folder);

/// Translates the user's search paths, such as PYTHONPATH, for the variant: <checkout>/lib becomes
/// {source}/lib. Only entries in the checkout or in a CMake build folder are kept.
Environment own_search_paths(const Variant& variant, const fs::path& checkout);

/// The folders from which Python should import this arm's copy of the project. Without them, every
/// arm would import the copy that the user has installed.
Strings python_roots(const Variant& variant, const std::vector<Variant>& all);

}  // namespace ablab
