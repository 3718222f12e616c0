#include "experiment/changes.hpp"

#include <fmt/format.h>

namespace ablab {
namespace {

/// The patch files in a folder, as `git format-patch -o` writes them, in the order in which they
/// must be applied or reverted.
std::vector<Change> patches_in(const std::filesystem::path& folder, Direction direction) {
  std::vector<Change> patches;
  for (std::error_code no_folder;
       const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    // Skip empty files, which git writes for empty commits.
    if ((entry.path().extension() == ".patch" || entry.path().extension() == ".diff") &&
        !std::filesystem::is_empty(entry.path())) {
      patches.push_back({direction, entry.path().filename().string(), entry.path()});
    }
  }
  std::ranges::sort(patches, {}, &Change::target);
  if (direction == Direction::revert) {
    std::ranges::reverse(patches);
  }
  return patches;
}

Change read_change(const Node& node, Direction direction, const Folders& folders) {
  const std::string text = read_name(node);
  const Strings pull =
      search(lower(text), R"(\A(?:pr[/ ]?#?|#|https?://\S+/pull/)(\d{1,9})(?:[/#?]\S*)?\z)");
  if (!pull.empty()) {
    return {direction, "pr/" + std::to_string(std::stoi(pull[1])), {}};
  }
  const Strings commit =
      search(lower(text), R"(\Ahttps?://\S+/commit/([0-9a-f]{7,40})(?:[/#?]\S*)?\z)");
  if (!commit.empty()) {
    return {direction, commit[1], {}};
  }
  const std::filesystem::path path = read_path(node, folders);
  // A word such as `bench` may name both a branch and a program in this folder. To let the branch
  // win, an executable file with no dot in its name is not treated as a patch.
  using std::filesystem::perms;
  if (std::filesystem::is_regular_file(path) &&
      (has_text(text, ".") ||
       (std::filesystem::status(path).permissions() & perms::owner_exec) == perms::none)) {
    return {direction, path.filename().string(), path};
  }
  if (!search(text, R"(\A[./~]|\.(patch|diff|mbox)\z)").empty()) {
    node.fail(
        fmt::format("names a patch, but there is no file {}. Relative paths start at the "
                    "experiment file's folder.",
                    path.string()));
  }
  return {direction, text, {}};
}

}  // namespace

std::vector<Change> read_changes(const Node& node, Direction direction, const Folders& folders) {
  if (node.list().empty()) {
    node.fail("has no value. Give a patch file, a commit, A..B or pr/N; # starts a comment.");
  }
  std::vector<Change> changes;
  for (const Node& item : node.list()) {
    const std::filesystem::path path = read_path(item, folders);
    const std::vector<Change> patches = patches_in(path, direction);
    if (!patches.empty() && std::filesystem::exists(path / "series")) {
      item.fail("has a 'series' file, whose order ablab does not read. List its patches instead.");
    }
    append(changes, patches.empty() ? std::vector{read_change(item, direction, folders)} : patches);
  }
  return changes;
}

void check_pull_urls(const Node& node, std::string url) {
  if (const Node* own = node.find("url"); own != nullptr && own->kind == Node::Kind::scalar) {
    url = own->scalar;
  }
  const std::string named = repository_of_pull(node.scalar);
  const auto identify = [](const std::string& text) {
    // llama.cpp moved from ggerganov to ggml-org, so both URLs name the same repository.
    return search(replace_all(lower(text), "/ggerganov/", "/ggml-org/"),
                  R"((?:://(?:[^/]*@)?|@)([^/:]+)[/:](.*?)(?:\.git)?/*\z)");
  };
  const Strings theirs = identify(named);
  const Strings ours = identify(url);
  if (!theirs.empty() && !ours.empty() && theirs[1] == ours[1] && theirs[2] != ours[2]) {
    node.fail(
        fmt::format("is a pull request of {}, and that number is another one in {}. Set 'url' to "
                    "the former, or write pr/N.",
                    theirs[2], ours[2]));
  }
  for (const Node& item : node.items) {
    if (item.key.empty() ||
        contains(split_words("upstream change arms apply revert patches contains"), item.key)) {
      check_pull_urls(item, url);
    }
  }
}

std::string repository_of_pull(const std::string& text) {
  const Strings parts = search(trim(text), R"(\A(https?://\S+)/pull/\d)");
  return parts.empty() ? "" : parts[1];
}

}  // namespace ablab
