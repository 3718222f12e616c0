#include "experiment/changes.hpp"

#include <fmt/format.h>

namespace ablab {
namespace {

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
  if (std::filesystem::is_regular_file(path)) {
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
    changes.push_back(read_change(item, direction, folders));
  }
  return changes;
}

void check_pull_urls(const Node& node, std::string url) {
  if (const Node* own = node.find("url"); own != nullptr && own->kind == Node::Kind::scalar) {
    url = own->scalar;
  }
  const std::string named = repository_of_pull(node.scalar);
  const auto identify = [](const std::string& text) {
    // llama.cpp has moved, and its old addresses still lead there.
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
