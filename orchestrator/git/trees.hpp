#pragma once

#include "git/repository.hpp"

// Trees are named by id. Nothing here reads a blob under an excluded path.

namespace ablab::git {

std::string without_paths(const Repository& repository, const std::string& tree,
                          const Strings& excluded);
/// Every file's path.
Strings list_files(const Repository& repository, const std::string& tree);
Strings list_submodules(const Repository& repository, const std::string& tree);
Strings changed_files(const Repository& repository, const std::string& from, const std::string& to);
/// As `git diff --binary` prints it.
std::string diff_text(const Repository& repository, const std::string& from, const std::string& to);

/// What leads from one tree to another.
struct TreeChange {
  std::string from;
  std::string to;
};

/// Makes the same change to `base`, by a three-way merge. Throws a StepError that starts with
/// `action` and names each conflict's file and lines. Excluded paths never conflict.
std::string merge_change(const Repository& repository, const std::string& base,
                         const TreeChange& change, const Strings& excluded,
                         const std::string& action);

}  // namespace ablab::git
