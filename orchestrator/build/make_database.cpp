#include "build/make_database.hpp"

#include "exec/process.hpp"

namespace ablab::cmake {

std::optional<std::vector<fs::path>> files_made_by(Command command) {
  const std::string line = join(command.argv, " ");
  if (search(line, R"((\A|[\s/;&])g?make(\s|\z))").empty()) {
    return std::nullopt;
  }
  // Other programs would ignore make's dry-run flag. If the command has any, run plain `make`.
  if (search(line, R"(\A(sh -c )?(cd \S+ && )?(\w+=\S* )*(\S*/)?g?make\b[^;&|\n]*\z)").empty()) {
    command.argv = {"sh", "-c", "make"};
  }
  command.environment["MAKEFLAGS"] =
      "--dry-run --keep-going --print-data-base --output-sync=recurse";
  command.keeps_all_output = true;
  std::vector<fs::path> files;
  fs::path folder = command.folder;
  std::string target;
  bool is_wanted = false;
  for (const std::string& entry : split(run(command).out, '\n')) {
    if (entry.starts_with("CURDIR := ")) {
      folder = entry.substr(entry.find('=') + 2);
    } else if (entry == "#  File has been updated.") {
      is_wanted = !target.empty();
    } else if (entry.starts_with("#  Phony target")) {
      target.clear();
    } else if (entry.starts_with("#  recipe to execute") && std::exchange(is_wanted, false)) {
      files.push_back((folder / target).lexically_normal());
    } else if (!entry.starts_with('#')) {
      const Strings rule = search(entry, R"(\A([^\s:=][^:=]*)::? [^\s|])");
      target = rule.empty() ? "" : rule[1];
      is_wanted = false;
    }
  }
  return files;
}

}  // namespace ablab::cmake
