// The sections that say what is built: upstream, change, arms and build.
#include <fmt/format.h>

#include <functional>

#include "experiment/experiment.hpp"
#include "experiment/sections.hpp"

namespace ablab {
namespace {

namespace fs = std::filesystem;

constexpr size_t k_max_arms = 32;

std::string read_url(const Node& node, const Folders& folders) {
  std::string text = read_name(node);
  if (!search(text, R"(\A([a-z+]+://|[^/]+@[^/]+:))").empty()) {
    return text;
  }
  const fs::path path = read_path(node, folders);
  if (!fs::is_directory(path)) {
    node.fail(
        fmt::format("is not a URL, and there is no folder {}. Give a repository's URL or path.",
                    path.string()));
  }
  return path.string();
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
  const fs::path path = read_path(node, folders);
  if (fs::is_regular_file(path)) {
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

Options read_options(const Node& node) {
  Options options;
  for (const Node& entry : node.entries()) {
    if (search(entry.key, R"(\A[A-Za-z_][\w.+-]*\z)").empty()) {
      entry.fail("is not a variable's name. Write 'NAME: value', without -D, = or a type.");
    }
    options[entry.key] = entry.kind == Node::Kind::list ? join(entry.texts(), ";") : entry.text();
  }
  return options;
}

std::string read_cmake_value(const Node& node, const std::string& text) {
  const std::string word = node.quoted ? "" : lower(node.scalar);
  if (word == "on" || word == "yes" || word == "true") {
    return "ON";
  }
  return word == "off" || word == "no" || word == "false" ? "OFF" : text;
}

Options read_cmake_options(const Node& node) {
  Options options = read_options(node);
  for (const Node& entry : node.entries()) {
    if (entry.key == "CMAKE_PROJECT_INCLUDE_BEFORE") {
      entry.fail("is set by ablab itself. Use CMAKE_PROJECT_INCLUDE.");
    }
    options[entry.key] = read_cmake_value(entry, options[entry.key]);
  }
  return options;
}

Strings read_excluded_paths(const Node& node) {
  Strings paths;
  for (const Node& item : node.list()) {
    const fs::path path = (fs::path(read_name(item)) / "").lexically_normal().parent_path();
    if (path.empty() || path.is_absolute() || *path.begin() == ".." || path == "." ||
        has_text(path.string(), "*")) {
      item.fail("must be a file or folder inside the repository, such as 'media', with no *.");
    }
    paths.push_back(path.string());
  }
  return paths;
}

ArmSpec read_arm(const Node& node, const Folders& folders, BenchKind kind) {
  node.expect_keys({"name", "url", "ref", "apply", "revert", "cmake", "args", "env", "prebuilt",
                    "backend", "device"});
  ArmSpec arm{.name = read_name(node.require("name", "stock"))};
  read_optional(node, "url", arm.url, [&](const Node& url) { return read_url(url, folders); });
  read_optional(node, "ref", arm.ref, read_name);
  arm.device = read_device(node, kind);
  read_optional(node, "cmake", arm.cmake, read_cmake_options);
  read_optional(node, "env", arm.env, read_options);
  read_optional(node, "args", arm.args,
                [&](const Node& args) { return read_bench_arguments(args, kind); });
  for (const Direction direction : {Direction::revert, Direction::apply}) {
    if (const Node* changes = node.find(name_of(direction))) {
      append(arm.changes, read_changes(*changes, direction, folders));
    }
  }

  if (const Node* prebuilt = node.find("prebuilt")) {
    arm.prebuilt = read_path(*prebuilt, folders);
    if (!fs::is_directory(arm.prebuilt)) {
      prebuilt->fail(fmt::format("must be the folder that holds the program; {} is not a folder.",
                                 arm.prebuilt.string()));
    }
    for (const char* key : {"url", "ref", "apply", "revert", "cmake"}) {
      if (const Node* needless = node.find(key)) {
        needless->fail("cannot go with 'prebuilt', as nothing is built. Remove one of them.");
      }
    }
  }
  return arm;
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

UpstreamSpec read_upstream(const Node& node, const Folders& folders) {
  node.expect_keys({"url", "ref", "commit", "contains", "patches", "exclude"});
  UpstreamSpec upstream{
      .url = read_url(node.require("url", "https://github.com/ggml-org/llama.cpp"), folders)};
  read_optional(node, "ref", upstream.ref, read_name);
  read_optional(node, "exclude", upstream.exclude, read_excluded_paths);
  if (const Node* commit = node.find("commit")) {
    upstream.commit = lower(read_name(*commit));
    if (search(upstream.commit, R"(\A[0-9a-f]{7,40}\z)").empty()) {
      commit->fail("must be 7 to 40 hex digits. A tag or branch goes in 'ref'.");
    }
  }
  if (const Node* patches = node.find("patches"); patches != nullptr && !patches->list().empty()) {
    upstream.patches = read_changes(*patches, Direction::apply, folders);
  }
  if (const Node* fixes = node.find("contains"); fixes != nullptr && !fixes->list().empty()) {
    upstream.contains = read_changes(*fixes, Direction::apply, folders);
  }
  return upstream;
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

std::vector<ArmSpec> read_change_as_arms(const Node& node, const Folders& folders) {
  node.expect_keys({"apply", "revert"});
  if (node.entries().size() != 1) {
    node.fail("needs either 'apply' or 'revert', with a patch file, a commit, A..B or pr/N.");
  }
  const Node& entry = node.entries()[0];
  const Direction direction = entry.key == "apply" ? Direction::apply : Direction::revert;
  std::vector<ArmSpec> arms{{.name = "without"}, {.name = "with"}};
  arms[direction == Direction::apply ? 1 : 0].changes = read_changes(entry, direction, folders);
  return arms;
}

std::vector<ArmSpec> read_arms(const Node& node, const Folders& folders, BenchKind kind) {
  if (node.kind != Node::Kind::list || node.items.size() < 2 || node.items.size() > k_max_arms) {
    node.fail(fmt::format("must list 2 to {} arms. The first is the baseline.", k_max_arms));
  }
  std::vector<ArmSpec> arms;
  for (const Node& item : node.items) {
    ArmSpec arm = read_arm(item, folders, kind);
    if (std::ranges::count(arms, arm.name, &ArmSpec::name) != 0) {
      item.fail(fmt::format("repeats the name '{}'. Give each arm its own.", arm.name));
    }
    arms.push_back(std::move(arm));
  }
  return arms;
}

std::vector<MatrixEntry> read_matrix(const Node& node) {
  std::vector<MatrixEntry> entries;
  if (node.kind == Node::Kind::map && node.find("name") == nullptr) {
    read_cmake_options(node);
    std::vector<Axis> axes;
    for (const Node& option : node.entries()) {
      read_names(option);
      axes.push_back({option.key, {}});
      for (const Node& value : option.list()) {
        add_unique(axes.back().values, read_cmake_value(value, value.text()));
      }
    }
    for (const Options& options :
         count_combinations(axes) <= k_max_arms ? combinations(axes) : std::vector<Options>{}) {
      entries.push_back({settings_text(options), options});
    }
  } else {
    for (const Node& item : node.list()) {
      item.expect_keys({"name", "cmake"});
      MatrixEntry entry{read_name(item.require("name", "clang")), {}};
      read_optional(item, "cmake", entry.cmake, read_cmake_options);
      if (std::ranges::count(entries, entry.name, &MatrixEntry::name) != 0) {
        item.fail(fmt::format("repeats the name '{}'. Give each entry its own.", entry.name));
      }
      entries.push_back(std::move(entry));
    }
  }
  if (entries.empty() || entries[0].name.empty() || entries.size() > k_max_arms) {
    node.fail(
        fmt::format("must have 1 to {} entries, as in [{{name: gcc}}, {{name: clang, cmake: "
                    "{{...}}}}] or {{GGML_OPENMP: [ON, OFF]}}.",
                    k_max_arms));
  }
  return entries;
}

BuildSpec read_build(const Node& node) {
  node.expect_keys({"cmake", "targets", "allow", "timeout"});
  BuildSpec build;
  read_optional(node, "cmake", build.cmake, read_cmake_options);
  read_optional(node, "targets", build.targets, read_names);
  read_optional(node, "timeout", build.timeout_s, read_duration);
  read_optional(node, "allow", build.allow, std::mem_fn(&Node::texts));
  return build;
}

}  // namespace ablab
