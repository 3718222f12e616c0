#include "bench/rerun_script.hpp"

#include <fmt/format.h>

namespace ablab {

std::string rerun_commands(const Command& command, const fs::path& folder,
                           const NamedFiles& originals) {
  const auto quoted = [&](const std::string& word) {
    return has_text(word, folder.string())
               ? replace_all(fmt::format("'{}'", replace_all(word, "'", "'\\''")), folder.string(),
                             R"('"$folder"')")
               : shell_words({word});
  };
  std::string script = R"(folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
)";
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const auto original = std::ranges::find_if(originals, [&](const auto& file) {
      return file.first == name || file.second.filename() == name;
    });
    if (entry.is_symlink()) {
      script += shell_words({"ln", "-s", fs::read_symlink(entry).string(), "./" + name}) + "\n";
    } else if (original != originals.end()) {
      script += shell_words({"cp", original->second.string(), "./" + name}) + "\n";
    }
  }
  script += command.folder == folder ? "" : fmt::format("cd {}\n", quoted(command.folder));
  script += command.inherits_environment ? "env" : "env -i";
  for (const auto& [name, value] : command.environment) {
    script += name.starts_with("LD_DEBUG") ? "" : " " + quoted(fmt::format("{}={}", name, value));
  }
  script += " \\\n  \"$@\"";
  for (const std::string& word : command.argv) {
    script += " " + quoted(word);
  }
  return script + (command.input == "/dev/null" ? "" : " < " + quoted(command.input)) + "\n";
}

std::string rerun_script(const std::string& purpose, const std::string& commands) {
  return fmt::format(R"(#!/bin/sh
# {}
# It works for as long as the build is in ablab's cache. Put a tool after it:
#   sh THIS perf record -g -o /tmp/perf.data
#   sh THIS gdb --args
set -e
{})",
                     purpose, commands);
}

}  // namespace ablab
