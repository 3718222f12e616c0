#pragma once

// Helpers for using libgit2 (handles and errors) and for running the git program. Only files in
// this folder include this header.

#include <git2.h>

#include "exec/process.hpp"
#include "git/repository.hpp"

namespace ablab::git {

struct Free {
  void operator()(git_blob* blob) const { git_blob_free(blob); }
  void operator()(git_commit* commit) const { git_commit_free(commit); }
  void operator()(git_diff* diff) const { git_diff_free(diff); }
  void operator()(git_index* index) const { git_index_free(index); }
  void operator()(git_index_conflict_iterator* it) const { git_index_conflict_iterator_free(it); }
  void operator()(git_odb* database) const { git_odb_free(database); }
  void operator()(git_packbuilder* builder) const { git_packbuilder_free(builder); }
  void operator()(git_patch* patch) const { git_patch_free(patch); }
  void operator()(git_reference* reference) const { git_reference_free(reference); }
  void operator()(git_tree* tree) const { git_tree_free(tree); }
  void operator()(git_tree_entry* entry) const { git_tree_entry_free(entry); }
};

template <typename Object>
using Handle = std::unique_ptr<Object, Free>;

void start_library();
std::string last_error();
/// Throws an OperationError, "cannot <action>: <libgit2's reason>", for a negative code.
void check(int code, const std::string& action);

/// Calls a libgit2 function that returns its object through the first parameter.
/// Gives an empty handle if it fails.
template <typename Object, typename... Parameters, typename... Arguments>
Handle<Object> try_get(int (*function)(Object**, Parameters...), Arguments... arguments) {
  Object* object = nullptr;
  return Handle<Object>(function(&object, arguments...) < 0 ? nullptr : object);
}

template <typename Object, typename... Parameters, typename... Arguments>
Handle<Object> get(const std::string& action, int (*function)(Object**, Parameters...),
                   Arguments... arguments) {
  auto handle = try_get(function, arguments...);
  check(handle ? 0 : -1, action);
  return handle;
}

git_oid to_oid(const std::string& id);
std::string to_id(const git_oid* oid);
/// Returns the buffer's text, and frees the buffer.
std::string take_text(git_buf& buffer);
std::string updated(const Repository& repository, const std::string& tree,
                    const git_tree_update& update);
Handle<git_tree> load_tree(const Repository& repository, const std::string& id);

/// Makes a command that runs the git program. git's system-wide config file is ignored, unless
/// `environment` sets GIT_CONFIG_NOSYSTEM=0.
Command git_command(const fs::path& git_folder, Strings arguments, const fs::path& folder,
                    Environment environment = {});

}  // namespace ablab::git
