#include "build/objects_by_source.hpp"

namespace ablab::cmake {

void add_objects_by_source(const Build& build, ObjectsBySource& objects_by_source) {
  const auto add = [&](std::string_view path, const std::string& object) {
    const fs::path file = (build.folder() / path).lexically_normal();
    if (is_inside(file, build.source())) {
      auto& objects = objects_by_source[file.lexically_relative(build.source()).string()];
      if (!object.empty()) {
        objects.insert(object);
      }
    }
  };
  for (const auto& [path, objects] : build.read_dependencies()) {
    for (const std::string& object : objects) {
      add(path, object);
    }
  }
  for (const std::string& path : build.project().own_inputs) {
    add((build.source() / build.request().directory / path).string(), "");
  }
  for (const fs::path& path : build.project().outside_inputs) {
    add(path.string(), "");
  }
  // Add the inputs that Ninja knows. Before Ninja 1.11, `-t inputs` fails and adds nothing.
  Command listing = build.ninja({"-t", "inputs"});
  append(listing.argv, build.stamp().built_targets);
  run(listing, [&](Stream /*stream*/, std::string_view line) {
    add(replace_pattern(std::string(line), R"(\A'(.*)'\z)", "$1"), "");
  });
}

}  // namespace ablab::cmake
