// The sections that say what is built: upstream, change, arms, build, sandbox and matrix.
#include <fmt/format.h>

#include "experiment/changes.hpp"
#include "experiment/sections.hpp"

namespace ablab {
namespace {

namespace fs = std::filesystem;

constexpr const char* k_change_help = "A patch file, a commit, A..B, pr/N or a pull request's URL";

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

std::string read_cmake_value(const Node& node, const std::string& text) {
  const std::string word = node.quoted ? "" : lower(node.scalar);
  if (word == "on" || word == "yes" || word == "true") {
    return "ON";
  }
  return word == "off" || word == "no" || word == "false" ? "OFF" : text;
}

Options read_cmake_options(const Node& node) {
  Options options = read_variables(node);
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

Strings read_existing_paths(const Node& node, const Folders& folders) {
  Strings paths;
  for (const Node& item : node.list()) {
    paths.push_back(read_path(item, folders).string());
    if (!fs::exists(paths.back())) {
      item.fail(fmt::format("names no file or folder: {}. Correct it.", paths.back()));
    }
  }
  return paths;
}

std::string read_build_directory(const Node& node) {
  const fs::path path = (fs::path(read_name(node)) / "").lexically_normal().parent_path();
  if (path.is_absolute() || (!path.empty() && *path.begin() == "..")) {
    node.fail("must be a folder inside the repository, such as build/cmake.");
  }
  return path == "." ? "" : path.string();
}

/// A relative path to the program is kept relative, as it names a file in the source tree.
Strings read_build_command(const Node& node, const Folders& /*folders*/) {
  Strings words = node.texts();
  if (words.empty() || words[0].empty()) {
    node.fail("must be a command, such as [make, -j4], or a list of commands.");
  }
  return words;
}

std::string read_commit_id(const Node& node) {
  std::string id = lower(read_name(node));
  if (search(id, R"(\A[0-9a-f]{7,40}\z)").empty()) {
    node.fail("must be 7 to 40 hex digits. A tag or branch goes in 'ref'.");
  }
  return id;
}

/// Like codec::changes(), but accepts an empty list. Used for the keys of `upstream`.
Codec<std::vector<Change>> optional_changes() {
  Codec<std::vector<Change>> changes = codec::changes(Direction::apply);
  changes.read = [](const Node& node, const Folders& folders) {
    return node.list().empty() ? std::vector<Change>{}
                               : read_changes(node, Direction::apply, folders);
  };
  return changes;
}

/// The keys `revert` and `apply` both add to ArmSpec::changes. The fingerprint omits them, because
/// it already includes the git tree that they produce.
Key<ArmSpec> changes_key(Direction direction) {
  Key<ArmSpec> changes =
      key(name_of(direction).c_str(), &ArmSpec::changes, codec::changes(direction),
          {.help = k_change_help, .in_fingerprint = false});
  changes.read = [direction](const Node& node, const Folders& folders, ArmSpec& arm) {
    append(arm.changes, read_changes(node, direction, folders));
  };
  return changes;
}

Codec<fs::path> prebuilt_folder() {
  return {
      codec::name().schema,
      [](const Node& node, const Folders& folders) {
        fs::path folder = read_path(node, folders);
        if (!fs::is_directory(folder)) {
          node.fail(fmt::format("must be the folder that holds the program; {} is not a folder.",
                                folder.string()));
        }
        return folder;
      },
      [](const fs::path& folder, Purpose /*purpose*/) { return Node::of_text(folder.string()); }};
}

void finish_arm(const Node& node, const ReadContext& context, ArmSpec& arm) {
  const std::string origin = arm.prebuilt.empty() ? "release" : "prebuilt";
  for (const char* name : {"url", "ref", "apply", "revert", "cmake", "release"}) {
    if (const Node* needless = node.find(name);
        needless != nullptr && !is_built(arm) && name != origin) {
      needless->fail(
          fmt::format("cannot go with '{}', as nothing is built. Remove one of them.", origin));
    }
  }
  if (!arm.release.empty() && context.parsed.releases.empty()) {
    node.at("release").fail("needs the key 'releases', which says where releases are.");
  }
}

/// Reads the short form of a matrix, such as {GGML_OPENMP: [ON, OFF]}. Gives nothing if it has too
/// many combinations.
std::vector<MatrixEntry> read_combinations(const Node& node) {
  read_cmake_options(node);
  std::vector<Axis> axes;
  for (const Node& option : node.entries()) {
    read_names(option);
    axes.push_back({option.key, {}});
    for (const Node& value : option.list()) {
      add_unique(axes.back().values, read_cmake_value(value, value.text()));
    }
  }
  std::vector<MatrixEntry> entries;
  if (count_combinations(axes) <= k_max_arms) {
    for (const Options& options : combinations(axes)) {
      entries.push_back({settings_text(options), options});
    }
  }
  return entries;
}

}  // namespace

Options read_variables(const Node& node) {
  Options options;
  for (const Node& entry : node.entries()) {
    if (search(entry.key, R"(\A[A-Za-z_][\w.+-]*\z)").empty()) {
      entry.fail("is not a variable's name. Write 'NAME: value', without -D, = or a type.");
    }
    options[entry.key] = entry.kind == Node::Kind::list ? join(entry.texts(), ";") : entry.text();
  }
  return options;
}

Codec<UpstreamSpec> upstream_section() {
  using Spec = UpstreamSpec;
  return map_of<Spec>(
      "upstream",
      {
          key("url", &Spec::url, codec::text(read_url),
              {"A git URL or a local repository", "https://github.com/ggml-org/llama.cpp"}),
          key("ref", &Spec::ref, codec::name(), {"A tag, branch or commit"}),
          key("commit", &Spec::commit, codec::text(read_commit_id), {"ref must resolve to this"}),
          key("contains", &Spec::contains, optional_changes(), {"Fixes that every side must have"}),
          key("patches", &Spec::patches, optional_changes(),
              {.help = "Changes for every side", .in_fingerprint = false}),
          key("exclude", &Spec::exclude, codec::texts(read_excluded_paths),
              {"Paths that are not checked out"}),
      });
}

std::string read_release_pattern(const Node& node, const Folders& folders) {
  const std::string text = read_name(node);
  if (!has_text(text, "{tag}")) {
    node.fail("must be a URL or a path with {tag} in it, such as builds/{tag}.tar.gz.");
  }
  return has_text(text, "://") ? text : read_path(node, folders).string();
}

Key<Experiment> change_key() {
  const Keys<ArmSpec> keys{changes_key(Direction::apply), changes_key(Direction::revert)};
  Schema schema = map_schema(describe(keys));
  schema.json.insert(1, R"("minProperties": 1, "maxProperties": 1,)");
  return {
      {"change", define("change", schema)},
      [keys](const Node& node, const ReadContext& context, Experiment& experiment) {
        check_key_names(node, describe(keys));
        if (node.entries().size() != 1) {
          node.fail("needs either 'apply' or 'revert', with a patch file, a commit, A..B or pr/N.");
        }
        // `apply` adds the change to the arm "with". `revert` removes it from the arm "without". In
        // both cases the baseline is "without".
        experiment.arms = {{.name = "without"}, {.name = "with"}};
        read_keys(node, keys, context, experiment.arms[node.find("apply") != nullptr ? 1 : 0]);
      }};
}

Codec<std::vector<ArmSpec>> arms_section() {
  Keys<ArmSpec> keys{
      key("name", &ArmSpec::name, codec::name(), {.required_as = "stock"}),
      key("url", &ArmSpec::url, codec::text(read_url), {"Another repository"}),
      key("ref", &ArmSpec::ref, codec::name(), {"Another starting point"}),
      changes_key(Direction::revert),
      changes_key(Direction::apply),
      key("cmake", &ArmSpec::cmake, codec::options(read_cmake_options),
          {"Options that add to or replace build.cmake"}),
      key("args", &ArmSpec::args, codec::texts(read_arguments), {"Arguments after bench.args"}),
      key("env", &ArmSpec::env, codec::options(read_variables), {"Variables for the launches"}),
      key("prebuilt", &ArmSpec::prebuilt, prebuilt_folder(), {"A folder that holds the program"}),
      key("release", &ArmSpec::release, codec::name(), {"The tag of a release"}),
      key("run", &ArmSpec::run, codec::texts(read_command), {"In place of bench.run"}),
      key("prepare", &ArmSpec::prepare, codec::commands(read_command),
          {"In place of bench.prepare"}),
      key("conclude", &ArmSpec::conclude, codec::commands(read_command),
          {"In place of bench.conclude"}),
  };
  append(keys, keys_of_part(
                   +[](ArmSpec& arm) -> DeviceSpec& { return arm.device; }, device_keys()));
  const Codec<ArmSpec> arm = map_of("arm", keys, finish_arm);
  const auto list = list_of(arm, "arm");
  return {
      {fmt::format(R"({{"type": "array", "minItems": 2, "maxItems": {}, "items": {}}})", k_max_arms,
                   arm.schema.json),
       arm.schema.definitions},
      [list](const Node& node, const ReadContext& context) {
        if (!context.parsed.arms.empty()) {
          node.fail("cannot go with 'change', which is shorthand for two sides. Keep one of them.");
        }
        if (node.kind != Node::Kind::list || node.items.size() < 2 ||
            node.items.size() > k_max_arms) {
          node.fail(fmt::format("must list 2 to {} sides. The first is the baseline.", k_max_arms));
        }
        return list.read(node, context);
      },
      list.write};
}

Codec<BuildSpec> build_section() {
  return map_of<BuildSpec>(
      "build", {
                   key("cmake", &BuildSpec::cmake, codec::options(read_cmake_options),
                       {"Options for all sides"}),
                   key("directory", &BuildSpec::directory, codec::text(read_build_directory),
                       {"Where the build file is, inside the repository"}),
                   key("run", &BuildSpec::run, codec::commands(read_build_command),
                       {"Build commands, in place of CMake"}),
                   key("targets", &BuildSpec::targets, codec::names()),
                   key("allow", &BuildSpec::allow,
                       codec::texts([](const Node& node) { return node.texts(); }),
                       {.help = "Options that may differ between sides", .in_fingerprint = false}),
                   key("timeout", &BuildSpec::timeout_s, codec::duration(),
                       {.help = "For configuring or building one side; 6h by default",
                        .in_fingerprint = false}),
               });
}

Codec<SandboxSpec> sandbox_section() {
  Key<SandboxSpec> enabled =
      key("enabled", &SandboxSpec::is_enabled, codec::boolean(), {"As --sandbox"});
  enabled.read = [](const Node& node, const ReadContext& /*context*/, SandboxSpec& spec) {
    spec.is_enabled = read_switch(node);
    spec.is_chosen = true;
  };
  return map_of<SandboxSpec>(
      "sandbox", {enabled,
                  key("read", &SandboxSpec::read, codec::texts(read_existing_paths),
                      {.help = "More files and folders that it may read", .in_fingerprint = false}),
                  key("network", &SandboxSpec::has_network, codec::boolean(),
                      {.help = "Lets builds download", .in_fingerprint = false})});
}

/// A matrix repeats the comparison under several CMake settings. For example, an effect may appear
/// with only one compiler.
Codec<std::vector<MatrixEntry>> matrix_section() {
  const Codec<Options> options = codec::options(read_cmake_options);
  const auto list = list_of(
      map_of<MatrixEntry>("entry",
                          {key("name", &MatrixEntry::name, codec::name(), {.required_as = "clang"}),
                           key("cmake", &MatrixEntry::cmake, options)}),
      "entry");
  return {any_of({list.schema, options.schema}),
          [list](const Node& node, const ReadContext& context) {
            const bool is_short = node.kind == Node::Kind::map && node.find("name") == nullptr;
            auto entries = is_short ? read_combinations(node) : list.read(node, context);
            if (entries.empty() || entries[0].name.empty() || entries.size() > k_max_arms) {
              node.fail(
                  fmt::format("must have 1 to {} entries, as in [{{name: gcc}}, {{name: clang, "
                              "cmake: {{...}}}}] or {{GGML_OPENMP: [ON, OFF]}}.",
                              k_max_arms));
            }
            return entries;
          },
          list.write};
}

}  // namespace ablab
