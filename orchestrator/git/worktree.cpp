#include "git/worktree.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "git/plumbing.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

/// Where the clone keeps the worktree's HEAD and index.
fs::path records_of(const Repository& clone, const fs::path& folder) {
  return clone.git_folder() / "worktrees" / ("ablab-" + short_id(hash_parts({folder.string()})));
}

/// Patterns for a sparse checkout, which lets git work without the content of the excluded paths.
std::string sparse_patterns(const Strings& excluded) {
  std::string patterns = "/*\n";
  for (const std::string& path : excluded) {
    patterns += fmt::format("!/{}\n", replace_pattern(path, R"([\[\]?*\\ ])", R"(\\$&)"));
  }
  return patterns;
}

/// Removes .git last, so that a half-removed worktree is still recognised as ablab's.
void remove_worktree(const fs::path& folder) {
  for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename() != ".git") {
      fs::remove_all(entry.path());
    }
  }
  fs::remove_all(folder);
}

void expect_blobs(const Repository& clone, const std::string& tree) {
  const Strings missing = transformed(missing_blobs(clone, tree), &Entries::value_type::first);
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
  if (!can_hold_worktree(folder)) {
    throw OperationError(fmt::format(
        "{} is in the way, and ablab did not make it. Move it, or use another --workdir.",
        folder.string()));
  }
  // Set up the worktree by hand. ablab recognises its worktrees by an "ablab-" name, which `git
  // worktree add` cannot assign.
  const fs::path records = records_of(clone, folder);
  const std::map<fs::path, std::string> files{
      {folder / ".git", fmt::format("gitdir: {}\n", records.string())},
      {records / "gitdir", fmt::format("{}/.git\n", folder.string())},
      {records / "commondir", "../..\n"},
      {records / "HEAD", commit + "\n"},
      {records / "info/sparse-checkout", sparse_patterns(excluded)}};
  const auto git = [&](const std::string& words) {
    return git_command(records, split_words("-c core.sparseCheckout=true " + words), folder);
  };
  if (std::ranges::all_of(files,
                          [](auto& file) { return try_read_file(file.first) == file.second; })) {
    const ProcessResult status = run(git("status --porcelain --ignored --ignore-submodules"));
    if (status.ok() && status.out.empty()) {
      return;
    }
  }
  expect_blobs(clone, without_paths(clone, clone.commit(commit).tree, excluded));
  remove_worktree(folder);
  fs::remove_all(records);
  run(git_command(clone.git_folder(), {"worktree", "prune"}, clone.git_folder()));
  for (const auto& [file, content] : files) {
    write_file(file, content);
  }
  if (const ProcessResult done = run(git("read-tree --reset -u HEAD")); !done.ok()) {
    expect_room(folder);
    expect_room(records);
    throw OperationError(
        fmt::format("cannot check out {}:\n{}", folder.string(), indented_tail(done.err, 5)));
  }
}

void unpack(const Repository& clone, const std::string& commit, const Strings& excluded,
            const fs::path& folder) {
  check_out(clone, commit, excluded, folder);
  fs::remove(folder / ".git");
  fs::remove_all(records_of(clone, folder));
}

void hand_to_user(const fs::path& folder) {
  constexpr int64_t k_start_of_2020_s = 1577836800;
  set_file_times(folder, k_start_of_2020_s);
}

bool has_users_work(const fs::path& folder) {
  if (!is_ablab_worktree(folder)) {
    return false;
  }
  // The checkout and hand_to_user() both give .git about the same date as the other files. So a
  // file with a different date was edited or added by the user.
  const auto made = fs::last_write_time(folder / ".git");
  return std::ranges::any_of(files_below(folder, ""), [&](const auto& file) {
    return !fs::is_symlink(file.second) &&
           std::chrono::abs(fs::last_write_time(file.second) - made) > std::chrono::minutes(1);
  });
}

bool can_hold_worktree(const fs::path& folder) {
  const fs::file_status status = fs::symlink_status(folder);
  return !fs::exists(status) || is_ablab_worktree(folder) ||
         (fs::is_directory(status) && fs::is_empty(folder));
}

bool is_ablab_worktree(const fs::path& folder) {
  const std::string link = try_read_file(folder / ".git").value_or("");
  return !fs::is_symlink(folder) &&
         !search(link, R"(\Agitdir: .*/worktrees/ablab-[0-9a-f]{12}/?$)").empty();
}

}  // namespace ablab::git
