#pragma once

#include "bench/variant.hpp"

// The user names files as they lie in the checkout and in the build that was made by hand. If the
// launches used those, every side would run the same code.

namespace ablab {

/// For a path in {build} at which the build has left nothing: the program of that name in the
/// variant's tree or among its products, or else in a Python environment of the checkout.
std::string with_own_program(const std::string& program, const Variant& variant,
                             const fs::path& checkout);

/// Where an argument leads for a built variant that starts in the folder `start`: to its
/// own copy of a program or a tracked file, or else to data that only `users_folder` has. That may
/// be empty. Any other word stays as it is.
std::string with_own_path(const std::string& word, const Variant& variant, const fs::path& start,
                          const fs::path& users_folder);

/// The variant's own folders in the place of those that the user's search paths name in the
/// checkout, or in a build folder of CMake.
Environment own_search_paths(const Variant& variant, const fs::path& checkout);

/// The folders of a built arm from which Python should import the project. Otherwise both arms
/// would get the copy that the user has installed.
Strings python_roots(const Variant& variant, const std::vector<Variant>& all);

}  // namespace ablab
