#include "build/project.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"

namespace ablab::cmake {
namespace {

constexpr const char* k_api = ".cmake/api/v1";

/// CMake's file API omits empty lists, so a missing key gives an empty list.
const Json& list_at(const Json& object, const char* key) {
  static const Json k_none = Json::array();
  return object.contains(key) ? object.at(key) : k_none;
}

Strings texts_at(const Json& object, const char* list, const char* field) {
  return transformed(list_at(object, list),
                     [&](const Json& item) -> std::string { return item.at(field); });
}

Target read_target(const Json& json, const fs::path& build_folder) {
  Target target{.name = json.at("name"), .type = json.at("type")};
  if (const Strings artifacts = texts_at(json, "artifacts", "path"); !artifacts.empty()) {
    target.artifact = build_folder / artifacts[0];
  }
  for (const std::string& id : texts_at(json, "dependencies", "id")) {
    target.dependencies.push_back(id.substr(0, id.rfind("::@")));
  }
  for (const Json& group : list_at(json, "compileGroups")) {
    Strings& flags = target.compile_flags[group.at("language")];
    append(flags, split_words(join(texts_at(group, "compileCommandFragments", "fragment"), " ")));
    for (const std::string& definition : texts_at(group, "defines", "define")) {
      add_unique(target.definitions, definition);
      flags.push_back("-D" + definition);
    }
    for (const std::string& folder : texts_at(group, "includes", "path")) {
      flags.push_back("-I" + folder);
    }
    target.compiled_sources += list_at(group, "sourceIndexes").size();
  }
  if (json.contains("link")) {
    target.link_flags =
        split_words(join(texts_at(json.at("link"), "commandFragments", "fragment"), " "));
  }
  target.sources = texts_at(json, "sources", "path");
  return target;
}

void read_cache(const Json& json, Project& project) {
  for (const Json& entry : list_at(json, "entries")) {
    if (entry.at("type") != "INTERNAL" && entry.at("type") != "STATIC") {
      project.cache[entry.at("name")] = {
          entry.at("value"), entry.at("type"),
          contains(texts_at(entry, "properties", "name"), "ADVANCED")};
    }
  }
}

void read_compilers(const Json& json, Project& project) {
  for (const Json& toolchain : list_at(json, "toolchains")) {
    const Json& compiler = toolchain.at("compiler");
    if (compiler.contains("path")) {
      project.compilers[toolchain.at("language")] = {
          compiler.at("path").get<std::string>(),
          trim(fmt::format("{} {}", compiler.value("id", ""), compiler.value("version", "")))};
    }
  }
}

}  // namespace

const Target* Project::find(const std::string& name) const {
  const auto found = std::ranges::find(targets, name, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

std::vector<const Target*> Project::needed_by(const Strings& names) const {
  std::vector<const Target*> needed;
  for (const Target& target : targets) {
    if (names.empty() || contains(names, "all") || contains(names, target.name)) {
      needed.push_back(&target);
    }
  }
  for (size_t next = 0; next < needed.size(); ++next) {
    for (const std::string& name : needed[next]->dependencies) {
      if (const Target* dependency = find(name)) {
        add_unique(needed, dependency);
      }
    }
  }
  return needed;
}

void request_description(const fs::path& build_folder) {
  for (const char* kind : {"codemodel-v2", "cache-v2", "toolchains-v1", "cmakeFiles-v1"}) {
    write_file(build_folder / k_api / "query" / kind, "");
  }
}

Project read_project(const fs::path& build_folder) {
  const fs::path replies = build_folder / k_api / "reply";
  fs::path newest;
  for (const auto& entry : fs::directory_iterator(replies)) {
    if (entry.path().filename().string().starts_with("index-")) {
      newest = std::max(newest, entry.path());
    }
  }
  const Json index = Json::parse(read_file(newest));
  const auto follow = [&](const Json& reference) {
    if (!reference.contains("jsonFile")) {
      throw OperationError("CMake did not describe the project. ablab needs CMake 3.20 or later.");
    }
    return Json::parse(read_file(replies / reference.at("jsonFile").get<std::string>()));
  };
  const auto reply = [&](const char* kind) { return follow(index.at("reply").at(kind)); };

  Project project;
  const Json model = reply("codemodel-v2");
  for (const Json& target : list_at(model.at("configurations").at(0), "targets")) {
    project.targets.push_back(read_target(follow(target), build_folder));
  }
  read_cache(reply("cache-v2"), project);
  read_compilers(reply("toolchains-v1"), project);
  const Json files = reply("cmakeFiles-v1");
  for (const Json& input : list_at(files, "inputs")) {
    if (input.value("isExternal", false)) {
      add_unique(project.outside_inputs, fs::path(input.at("path").get<std::string>()));
    } else if (!input.value("isGenerated", false)) {
      project.own_inputs.push_back(input.at("path"));
    }
  }
  return project;
}

}  // namespace ablab::cmake
