#include "git/working_copy.hpp"

#include "git/plumbing.hpp"
#include "git/trees.hpp"

namespace ablab::git {
namespace {

git_filemode_t mode_of(const fs::file_status& status) {
  if (fs::is_symlink(status)) {
    return GIT_FILEMODE_LINK;
  }
  return (status.permissions() & fs::perms::owner_exec) != fs::perms::none
             ? GIT_FILEMODE_BLOB_EXECUTABLE
             : GIT_FILEMODE_BLOB;
}

/// Finds the `hidden_edits` and `absolute_links`, which `git status` does not report.
void add_unreported(const LocalRepository& checkout, Uncommitted& found) {
  const fs::path& top = checkout.work_folder();
  const Strings entries = checkout.list({"ls-files", "-z", "-v", "--stage"});
  for (const std::string& entry : entries) {
    if (entry.starts_with("H 10")) {
      continue;
    }
    const Strings fields = search(entry, R"((?s)\A(.) \d+ (\w+) \d\t(.*))");
    const fs::path file = top / fields.at(3);
    if (fs::is_symlink(file)) {
      const fs::path target = fs::read_symlink(file);
      const std::string inside = "\t" + target.lexically_relative(top).string();
      if (target.is_absolute() && std::ranges::any_of(entries, [&](const std::string& other) {
            return has_text(other + "/", inside + "/");
          })) {
        found.absolute_links.push_back(fields[3]);
      }
    } else if (git_oid id{}; fields[1] != "M" && fs::is_regular_file(file) &&
                             git_odb_hashfile(&id, file.c_str(), GIT_OBJECT_BLOB) == 0 &&
                             git_oid_streq(&id, fields[2].c_str()) != 0) {
      found.hidden_edits.push_back(fields[3]);
    }
  }
}

}  // namespace

Uncommitted list_uncommitted(const LocalRepository& checkout,
                             const std::vector<fs::path>& passed_over) {
  Uncommitted found;
  const fs::path& top = checkout.work_folder();
  // A clone that was never checked out has no index, and git would report every file as deleted.
  if (top.empty() || !fs::exists(checkout.git_folder() / "index")) {
    return found;
  }
  for (const std::string& entry :
       checkout.list({"status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames",
                      "--ignore-submodules=untracked", "--ignored=matching"})) {
    const Strings fields =
        search(entry, R"((?s)\A(?:[?!] |1 .. (.)(?:\S+ ){6}|u .. (.)(?:\S+ ){8})(.*))");
    // Skip submodules that are not checked out ("1 .D S"). Also skip nested repositories and
    // ignored folders, whose paths end in a slash.
    if (fields.empty() || entry.starts_with("1 .D S") || entry.ends_with('/') ||
        std::ranges::any_of(passed_over, [&](const fs::path& other) {
          return is_inside(top / fields[3], top / other);
        })) {
      continue;
    }
    Strings& changed = fields[1] + fields[2] == "S" ? found.submodules : found.edited;
    Strings& unknown = entry.starts_with('!') ? found.ignored : found.untracked;
    (entry.starts_with('?') || entry.starts_with('!') ? unknown : changed).push_back(fields[3]);
    found.is_merging |= entry.starts_with('u');
  }
  found.is_merging |= fs::exists(checkout.git_folder() / "MERGE_HEAD");
  add_unreported(checkout, found);
  return found;
}

std::string snapshot(const LocalRepository& checkout, const Strings& files, const Repository& clone,
                     const std::string& tree) {
  // Remove the old entries first, since a folder may have replaced a file.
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

std::optional<LocalRepository> find_checkout(const fs::path& folder) {
  fs::path top = fs::canonical(folder);
  while (!fs::exists(top / ".git") && top.has_relative_path()) {
    top = top.parent_path();
  }
  return LocalRepository::open(top);
}

std::optional<std::vector<fs::path>> tracked_files(const fs::path& folder) {
  const auto checkout = find_checkout(folder);
  if (!checkout) {
    return std::nullopt;
  }
  const std::string inside = ":(literal)" + fs::canonical(folder).string();
  return transformed(checkout->list({"ls-files", "-z", "--deduplicate", "--", inside}),
                     [&](const std::string& path) { return checkout->work_folder() / path; });
}

}  // namespace ablab::git
