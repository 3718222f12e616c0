#pragma once

#include "git/repository.hpp"

// Trees are named by id. Nothing here reads a blob under an excluded path.

namespace ablab::git {

bool has_tree(const Repository& repository, const std::string& id);
/// The id of the file or folder at `path`; empty if there is none.
std::string id_at(const Repository& repository, const std::string& tree, const std::string& path);
/// Nothing if the id is empty, or the clone lacks the content.
std::optional<std::string> read_blob(const Repository& repository, const std::string& id);

std::string without_paths(const Repository& repository, const std::string& tree,
                          const Strings& excluded);
/// Object ids by path.
using Entries = std::map<std::string, std::string>;
Entries list_blobs(const Repository& repository, const std::string& tree);
/// The tree's files whose content the clone lacks.
Entries missing_blobs(const Repository& repository, const std::string& tree);
Entries list_submodules(const Repository& repository, const std::string& tree);
/// Every file's path.
Strings list_files(const Repository& repository, const std::string& tree);
Strings changed_files(const Repository& repository, const std::string& from, const std::string& to);
/// Maps the old path of each renamed file to its new path. It may miss a rename if the clone lacks
/// the file's content.
std::map<std::string, std::string> renamed_files(const Repository& repository,
                                                 const std::string& from, const std::string& to);
/// As `git diff --binary` prints it.
std::string diff_text(const Repository& repository, const std::string& from, const std::string& to);

/// A unified diff of two texts.
std::string diff_of_texts(const std::string& name, const std::string& from, const std::string& to);

/// A change, as the trees before and after it.
struct TreeChange {
  std::string from;
  std::string to;
};

/// Makes the same change to `base`, by a three-way merge. A conflict throws an OperationError that
/// names `action`, and each conflict's file and lines. Excluded paths never conflict.
std::string merge_change(const Repository& repository, const std::string& base,
                         const TreeChange& change, const Strings& excluded,
                         const std::string& action);

/// Copies what check_out() needs of a commit into `to`: no history, and no content outside
/// `visible_tree`.
void copy_commit(const Repository& from, const std::string& commit, const std::string& visible_tree,
                 const Repository& to);

}  // namespace ablab::git
