#include "git/working_copy.hpp"

#include "git/libgit2.hpp"
#include "git/trees.hpp"

namespace ablab::git {
namespace {

/// libgit2 takes what a sparse checkout left out for deleted.
bool is_left_out(git_index* index, const char* path) {
  const git_index_entry* entry = git_index_get_bypath(index, path, 0);
  return entry != nullptr && (entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) != 0;
}

bool is_changed_submodule(const Repository& checkout, const git_index_entry& entry) {
  constexpr unsigned k_changed =
      GIT_SUBMODULE_STATUS_INDEX_ADDED | GIT_SUBMODULE_STATUS_INDEX_MODIFIED |
      GIT_SUBMODULE_STATUS_WD_MODIFIED | GIT_SUBMODULE_STATUS_WD_INDEX_MODIFIED |
      GIT_SUBMODULE_STATUS_WD_WD_MODIFIED;
  unsigned status = 0;
  return entry.mode == GIT_FILEMODE_COMMIT &&
         git_submodule_status(&status, checkout.handle(), entry.path,
                              GIT_SUBMODULE_IGNORE_UNTRACKED) == 0 &&
         (status & k_changed) != 0;
}

git_filemode_t mode_of(const fs::file_status& status) {
  if (fs::is_symlink(status)) {
    return GIT_FILEMODE_LINK;
  }
  return (status.permissions() & fs::perms::owner_exec) != fs::perms::none
             ? GIT_FILEMODE_BLOB_EXECUTABLE
             : GIT_FILEMODE_BLOB;
}

}  // namespace

Uncommitted list_uncommitted(const Repository& checkout, const std::vector<fs::path>& passed_over) {
  Uncommitted found;
  const fs::path top = checkout.work_folder();
  if (top.empty()) {
    return found;
  }
  git_status_options options = GIT_STATUS_OPTIONS_INIT;
  options.flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED | GIT_STATUS_OPT_RECURSE_UNTRACKED_DIRS |
                  GIT_STATUS_OPT_EXCLUDE_SUBMODULES;
  const auto list =
      get("look for uncommitted files", git_status_list_new, checkout.handle(), &options);
  const auto index = get("open the index", git_repository_index, checkout.handle());
  // A clone that was never checked out has an empty index, and has not deleted every file.
  if (git_index_entrycount(index.get()) == 0) {
    return found;
  }
  const auto is_passed_over = [&](const char* path) {
    return std::ranges::any_of(
        passed_over, [&](const fs::path& other) { return is_inside(top / path, top / other); });
  };
  for (size_t i = 0; i < git_index_entrycount(index.get()); ++i) {
    const git_index_entry& entry = *git_index_get_byindex(index.get(), i);
    if (is_changed_submodule(checkout, entry) && !is_passed_over(entry.path)) {
      found.submodules.emplace_back(entry.path);
    }
  }
  for (size_t i = 0; i < git_status_list_entrycount(list.get()); ++i) {
    const git_status_entry* entry = git_status_byindex(list.get(), i);
    const char* path =
        (entry->index_to_workdir != nullptr ? entry->index_to_workdir : entry->head_to_index)
            ->new_file.path;
    // A path that ends in a slash is another repository.
    if (!is_passed_over(path) && !is_left_out(index.get(), path) &&
        !std::string_view(path).ends_with('/')) {
      (entry->status == GIT_STATUS_WT_NEW ? found.untracked : found.edited).emplace_back(path);
    }
  }
  return found;
}

std::string snapshot(const Repository& checkout, const Strings& files, const Repository& clone,
                     const std::string& tree) {
  // Removing comes first, as a file may have given way to a folder.
  std::string result = without_paths(clone, tree, files);
  for (const std::string& path : files) {
    const fs::path file = checkout.work_folder() / path;
    const fs::file_status status = fs::symlink_status(file);
    if (fs::is_regular_file(status) || fs::is_symlink(status)) {
      git_tree_update update{GIT_TREE_UPDATE_UPSERT, {}, mode_of(status), path.c_str()};
      check(git_blob_create_from_disk(&update.id, clone.handle(), file.c_str()), "read " + path);
      result = updated(clone, result, update);
    }
  }
  return result;
}

std::optional<std::vector<fs::path>> tracked_files(const fs::path& folder) {
  fs::path top = fs::canonical(folder);
  while (!fs::exists(top / ".git") && top.has_relative_path()) {
    top = top.parent_path();
  }
  const auto checkout = Repository::open(top);
  if (!checkout) {
    return std::nullopt;
  }
  const auto index = get("open the index", git_repository_index, checkout->handle());
  const fs::path inside = fs::canonical(folder);
  std::vector<fs::path> files;
  for (size_t i = 0; i < git_index_entrycount(index.get()); ++i) {
    const fs::path file = top / git_index_get_byindex(index.get(), i)->path;
    if (is_inside(file, inside) && (files.empty() || files.back() != file)) {
      files.push_back(file);
    }
  }
  return files;
}

}  // namespace ablab::git
