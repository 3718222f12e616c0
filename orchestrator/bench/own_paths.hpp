#pragma once

#include "bench/variant.hpp"

// Redirects paths to each arm's own files. The user's command names files in the user's checkout
// and build folder. Without redirection, every arm would run those same files.

namespace ablab {

/// Finds the program that a path under {build} means. If the build made nothing at that path, the
/// variant's sources and other build products are searched. A program in a Python virtual
/// environment, such as .venv/bin/python, is taken from the user's checkout.
std::string with_own_program(const std::string& program, const Variant& variant,
                             const fs::path& checkout);

/// If the argument `word` is a relative path, points it at the variant's own copy of the file.
/// Data that the variant lacks is taken from `users_folder`, unless that is empty.
/// `start` is the launch's working folder.
std::string with_own_path(const std::string& word, const Variant& variant, const fs::path& start,
                          const fs::path& users_folder);

/// Translates the user's search paths, such as PYTHONPATH, for the variant: <checkout>/lib becomes
/// {source}/lib. Only entries in the checkout or in a CMake build folder are kept.
Environment own_search_paths(const Variant& variant, const fs::path& checkout);

/// The folders of a built arm from which Python should import the project. Otherwise both arms
/// would get the copy that the user has installed.
Strings python_roots(const Variant& variant, const std::vector<Variant>& all);

}  // namespace ablab
