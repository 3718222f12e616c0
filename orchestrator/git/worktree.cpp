#include "git/worktree.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "git/libgit2.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

/// The first release left the link under this name if it was killed during a build.
constexpr const char* k_hidden_link = ".git-hidden";
constexpr const char* k_empty_tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

bool is_excluded(const std::string& path, const Strings& excluded) {
  return std::ranges::any_of(excluded,
                             [&](const std::string& top) { return is_inside(path, top); });
}

bool is_pristine(const fs::path& folder, const std::string& commit, const Strings& excluded) {
  const auto worktree = Repository::open(folder);
  if (!worktree || worktree->resolve("HEAD") != commit ||
      try_read_file(worktree->git_folder() / "ablab-excluded") != join(excluded, "\n")) {
    return false;
  }
  git_status_options options = GIT_STATUS_OPTIONS_INIT;
  options.flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED | GIT_STATUS_OPT_INCLUDE_IGNORED |
                  GIT_STATUS_OPT_EXCLUDE_SUBMODULES | GIT_STATUS_OPT_UPDATE_INDEX;
  const auto changes = try_get(git_status_list_new, worktree->handle(), &options);
  for (size_t i = 0; changes && i < git_status_list_entrycount(changes.get()); ++i) {
    const git_status_entry* entry = git_status_byindex(changes.get(), i);
    if (entry->status != GIT_STATUS_WT_DELETED ||
        !is_excluded(entry->index_to_workdir->old_file.path, excluded)) {
      return false;
    }
  }
  return changes != nullptr;
}

void forget_removed_worktrees(const Repository& clone) {
  fs::create_directories(clone.git_folder() / "worktrees");
  for (const auto& records : fs::directory_iterator(clone.git_folder() / "worktrees")) {
    const fs::path link = trim(try_read_file(records.path() / "gitdir").value_or(""));
    if (!is_ablab_worktree(link.parent_path())) {
      fs::remove_all(records.path());
    }
  }
}

/// The link goes last, so that what a kill leaves is still known as ablab's.
void remove_worktree(const fs::path& folder) {
  for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename() != ".git" && entry.path().filename() != k_hidden_link) {
      fs::remove_all(entry.path());
    }
  }
  fs::remove_all(folder);
}

/// libgit2 can only add a worktree on a branch, and checks all of it out. An empty commit on a
/// passing branch gets round both.
Repository add_empty_worktree(const Repository& clone, const fs::path& folder) {
  const std::string name = "ablab-" + short_id(hash_parts({folder.string()}));
  const std::string branch = "refs/heads/" + name;
  const std::string empty = clone.make_commit(k_empty_tree, {}, "Empty");
  forget_removed_worktrees(clone);
  fs::remove_all(clone.git_folder() / "worktrees" / name);
  fs::create_directories(folder.parent_path());
  clone.set_ref(branch, empty);
  const auto reference =
      get("read " + branch, git_reference_lookup, clone.handle(), branch.c_str());

  git_worktree_add_options options = GIT_WORKTREE_ADD_OPTIONS_INIT;
  options.ref = reference.get();
  get("add the worktree " + folder.string(), git_worktree_add, clone.handle(), name.c_str(),
      folder.c_str(), &options);
  Repository worktree = Repository::open(folder).value();
  worktree.set_ref("HEAD", empty);
  check(git_reference_delete(reference.get()), "delete " + branch);
  return worktree;
}

/// As a sparse checkout does, so that `git status` there shows nothing.
void index_as_skipped(const Repository& worktree, const std::string& tree,
                      const Strings& excluded) {
  const auto whole = get("make an index", git_index_new);
  check(git_index_read_tree(whole.get(), load_tree(worktree, tree).get()), "read a tree");
  const auto index = get("open the index", git_repository_index, worktree.handle());
  for (size_t i = 0; i < git_index_entrycount(whole.get()); ++i) {
    git_index_entry entry = *git_index_get_byindex(whole.get(), i);
    if (is_excluded(entry.path, excluded)) {
      entry.flags |= GIT_INDEX_ENTRY_EXTENDED;
      entry.flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
      check(git_index_add(index.get(), &entry), "add to the index");
    }
  }
  check(git_index_write(index.get()), "write the index");
}

void expect_blobs(const Repository& clone, const std::string& tree) {
  const Strings missing = missing_files(clone, tree);
  if (!missing.empty()) {
    throw OperationError(fmt::format(
        "the clone lacks the content of {}. Fetch it there. If the build does not "
        "need it, list it in upstream.exclude, as with --set {}.",
        list_some(missing, 5), shell_words({fmt::format("upstream.exclude=[{}]", missing[0])})));
  }
}

}  // namespace

void check_out(const Repository& clone, const std::string& commit, const Strings& excluded,
               const fs::path& folder) {
  if (is_ablab_worktree(folder) && is_pristine(folder, commit, excluded)) {
    return;
  }
  if (!can_hold_worktree(folder)) {
    throw OperationError(
        fmt::format("{} is in the way, and ablab did not make it. Move it, or use "
                    "another --workdir.",
                    folder.string()));
  }
  const std::string tree = clone.commit(commit).tree;
  const std::string included = without_paths(clone, tree, excluded);
  expect_blobs(clone, included);
  remove_worktree(folder);

  const Repository worktree = add_empty_worktree(clone, folder);
  git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
  options.checkout_strategy = GIT_CHECKOUT_FORCE;
  const auto files = get("read a tree", git_revparse_single, worktree.handle(), included.c_str());
  check(git_checkout_tree(worktree.handle(), files.get(), &options),
        "check out " + folder.string());
  index_as_skipped(worktree, tree, excluded);
  write_file(worktree.git_folder() / "ablab-excluded", join(excluded, "\n"));
  worktree.set_ref("HEAD", commit);
}

void unpack(const Repository& clone, const std::string& commit, const Strings& excluded,
            const fs::path& folder) {
  check_out(clone, commit, excluded, folder);
  fs::remove(folder / ".git");
  forget_removed_worktrees(clone);
}

bool can_hold_worktree(const fs::path& folder) {
  const fs::file_status status = fs::symlink_status(folder);
  return !fs::exists(status) || is_ablab_worktree(folder) ||
         (fs::is_directory(status) && fs::is_empty(folder));
}

bool is_ablab_worktree(const fs::path& folder) {
  const std::string link = try_read_file(folder / ".git").value_or("") +
                           try_read_file(folder / k_hidden_link).value_or("");
  return !fs::is_symlink(folder) &&
         !search(link, R"(\Agitdir: .*/worktrees/ablab-[0-9a-f]{12}/?$)").empty();
}

}  // namespace ablab::git
