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
/// Maps each path to its object id.
using Entries = std::map<std::string, std::string>;
Entries list_blobs(const Repository& repository, const std::string& tree);
/// The tree's files whose content the clone lacks.
Entries missing_blobs(const Repository& repository, const std::string& tree);
Entries list_submodules(const Repository& repository, const std::string& tree);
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

/// Applies the change to `base` with a three-way merge. On a conflict, throws an OperationError
/// that names `action` and the conflicting lines. Excluded paths never conflict.
std::string merge_change(const Repository& repository, const std::string& base,
                         const TreeChange& change, const Strings& excluded,
                         const std::string& action);

/// Copies just enough of a commit into `to` for check_out() to work. The history is left out, and
/// so are files that are not in `visible_tree`.
void copy_commit(const Repository& from, const std::string& commit, const std::string& visible_tree,
                 const Repository& to);

}  // namespace ablab::git
