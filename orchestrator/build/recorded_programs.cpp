#include "build/recorded_programs.hpp"

#include "build/in_tree.hpp"

namespace ablab::cmake {
namespace {

/// Saves a program and its arguments. It drops the hash that Cargo appends to the program's name,
/// since that hash may differ between arms.
constexpr const char* k_record_script = R"sh(#!/bin/sh
set -e
copy="$PWD/.ablab/$(basename "$1" | sed 's/-[0-9a-f]\{16\}$//')"
while [ -e "$copy" ]; do copy="$copy+"; done
mkdir -p .ablab
cp "$1" "$copy"
shift
printf '%s\0' "$CARGO_MANIFEST_DIR" "$LD_LIBRARY_PATH" "$copy" "$@" > "$ABLAB_BUILD/programs/$$"
)sh";

constexpr const char* k_go_tool_script = R"sh(#!/bin/sh
case "$* " in
  *"/link -o "*)
    "$1" -V | sed 's/ go/ /' > "$ABLAB_BUILD/compilers/Go"
    printf '%s\0' "$PWD" env "GOROOT=$GOROOT" "GOROOT_FINAL=$GOROOT_FINAL" "$@" > "$ABLAB_BUILD/links/$$" ;;
esac
exec "$@"
)sh";

}  // namespace

Strings recording_command(Strings benchmark) {
  const Strings tool =
      search(join(benchmark, " "),
             R"(\A(?:\S*/)?(?:(go) (?:-C[= ]\S+ )?test (?=(?:.* )?--?(?:test\.)?bench[= ])|)"
             R"(cargo (?:[-+]\S+ )*bench(?: |\z)))");
  if (tool.empty()) {
    return {};
  }
  // Go's flags drop paths and build ids, so that equal code gives equal bytes. -s=false keeps the
  // function names. -work keeps the object files, for relinking.
  const Strings flags = tool[1].empty()
                            ? Strings{"--config", "target.'cfg(all())'.runner='ablab-record'"}
                            : Strings{"-exec=ablab-record", "-toolexec=ablab-go-tool", "-trimpath",
                                      "-ldflags=-buildid= -s=false", "-work"};
  auto place = std::ranges::find(benchmark, tool[1].empty() ? "bench" : "test") + 1;
  // Go takes -C only as its first flag.
  if (!tool[1].empty() && place->starts_with("-C")) {
    place += *place == "-C" ? 2 : 1;
  }
  benchmark.insert(place, flags.begin(), flags.end());
  return benchmark;
}

void set_up_recording(const fs::path& root, Environment& environment) {
  fs::remove_all(root / "programs");
  for (const char* folder : {"programs", "go-work"}) {
    fs::create_directories(root / folder);
  }
  write_script(root / "bin/ablab-record", k_record_script);
  write_script(root / "bin/ablab-go-tool", k_go_tool_script);
  environment["GOTMPDIR"] = (root / "go-work").string();
}

std::vector<RecordedProgram> recorded_programs(const fs::path& root) {
  std::vector<RecordedProgram> programs;
  for (const auto& note :
       fs::exists(root / "programs") ? files_below(root / "programs", "") : NamedFiles{}) {
    const Strings words = split(read_file(note.second), '\0');
    const fs::path copy =
        fs::weakly_canonical(words.at(2)).lexically_relative(fs::canonical(root / "source"));
    // The build may be untrusted, so ignore a recorded program outside the build's own sources.
    if (copy.empty() || *copy.begin() == "..") {
      continue;
    }
    const fs::path folder = copy.parent_path().parent_path();
    RecordedProgram& program = programs.emplace_back(
        RecordedProgram{(folder / copy.filename()).string(),
                        {words.begin() + 2, words.end()},
                        root / "source" / folder,
                        {{"CARGO_MANIFEST_DIR", words[0]}, {"LD_LIBRARY_PATH", words[1]}}});
    program.argv[0] = (root / "source" / copy).string();
    std::erase_if(program.environment, [&](const auto& /*one*/) { return words[0].empty(); });
  }
  std::ranges::sort(programs, {}, &RecordedProgram::name);
  return programs;
}

}  // namespace ablab::cmake
