#pragma once

// Ownership and errors for libgit2. Only this folder includes it.

#include <git2.h>

#include <memory>
#include <string>

#include "git/repository.hpp"

namespace ablab::git {

struct Free {
  void operator()(git_blob* blob) const { git_blob_free(blob); }
  void operator()(git_commit* commit) const { git_commit_free(commit); }
  void operator()(git_config* config) const { git_config_free(config); }
  void operator()(git_diff* diff) const { git_diff_free(diff); }
  void operator()(git_index* index) const { git_index_free(index); }
  void operator()(git_index_conflict_iterator* it) const { git_index_conflict_iterator_free(it); }
  void operator()(git_object* object) const { git_object_free(object); }
  void operator()(git_odb* database) const { git_odb_free(database); }
  void operator()(git_odb_object* object) const { git_odb_object_free(object); }
  void operator()(git_packbuilder* builder) const { git_packbuilder_free(builder); }
  void operator()(git_patch* patch) const { git_patch_free(patch); }
  void operator()(git_reference* reference) const { git_reference_free(reference); }
  void operator()(git_remote* remote) const { git_remote_free(remote); }
  void operator()(git_signature* signature) const { git_signature_free(signature); }
  void operator()(git_status_list* list) const { git_status_list_free(list); }
  void operator()(git_tree* tree) const { git_tree_free(tree); }
  void operator()(git_tree_entry* entry) const { git_tree_entry_free(entry); }
  void operator()(git_worktree* worktree) const { git_worktree_free(worktree); }
};

template <typename Object>
using Handle = std::unique_ptr<Object, Free>;

void start_library();
std::string last_error();
/// Throws a OperationError, "cannot <action>: <libgit2's reason>", for a negative code.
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
/// Frees the buffer.
std::string take_text(git_buf& buffer);
std::string updated(const Repository& repository, const std::string& tree,
                    const git_tree_update& update);
Handle<git_tree> load_tree(const Repository& repository, const std::string& id);

}  // namespace ablab::git
