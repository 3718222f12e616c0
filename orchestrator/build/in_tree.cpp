#include "build/in_tree.hpp"

#include <fmt/format.h>

#include "build/compiler_cache.hpp"
#include "build/recorded_programs.hpp"
#include "build/toolchain.hpp"

namespace ablab::cmake {
namespace {

/// The wrapper for C and C++ compilers. The script must be identical in every build, because some
/// build tools record which compiler they ran.
constexpr const char* k_compiler_script = R"sh(#!/bin/sh
compiler={0}
map="-ffile-prefix-map=$ABLAB_BUILD/source=."
case " $* " in
  *" -c "*)
    note="$ABLAB_BUILD/compilers/${{0##*/}}"
    [ -e "$note" ] || "$compiler" --version > "$note"
    exec {1} "$compiler" "$map" "$@" ;;
  *" -E "* | *" -S "*) ;;
  *" -o "*)
    case " $* " in *.c\ * | *.cc\ * | *.cpp\ *) "$compiler" --version > "$ABLAB_BUILD/compilers/${{0##*/}}" ;; esac
    printf '%s\0' "$PWD" "$compiler" "$map" "$@" > "$ABLAB_BUILD/links/$$" ;;
esac
exec "$compiler" "$map" "$@"
)sh";

/// The wrapper for rustc. Setting RUSTFLAGS instead would replace the project's own flags.
/// save-temps keeps the object files, so that the program can be relinked later.
constexpr const char* k_rust_script = R"sh(#!/bin/sh
[ -e "$ABLAB_BUILD/compilers/rustc" ] || "$1" --version > "$ABLAB_BUILD/compilers/rustc"
case " $* " in
  *" build_script_"* | *" --print"*) ;;
  *" --crate-type bin "* | *" --test "* | *" --cfg test "*) set -- "$@" -C save-temps ;;
esac
exec "$@" --remap-path-prefix "$ABLAB_BUILD/source=."
)sh";

/// Backdates compiled and generated files that are committed in the tree. With the same date as the
/// sources, they would look up to date and not be rebuilt.
void age_old_products(const NamedFiles& files, const std::vector<fs::path>& generated) {
  for (const auto& file : files) {
    if (!fs::is_symlink(file.second) &&
        (contains(generated, file.second) || is_compiled(file.second))) {
      fs::last_write_time(file.second, fs::last_write_time(file.second) - std::chrono::hours(1));
    }
  }
}

bool has_assembler_inputs(const NamedFiles& files) {
  ObjectsBySource sources;
  for (const auto& [name, path] : files) {
    if (!search(name, R"(\.(c|h|cc|hh|[ch]pp|cxx|inc|[sS])\z)").empty()) {
      sources[path.string()] = {name};
    }
  }
  return !objects_with_assembler_inputs(sources, "/").empty();
}

}  // namespace

void write_script(const fs::path& file, const std::string& text) {
  write_file(file, text);
  fs::permissions(file, fs::perms::owner_all);
}

void set_up_in_tree_build(const fs::path& root, const fs::path& source,
                          const std::vector<fs::path>& generated, Environment& environment) {
  NamedFiles files = files_below(source, "");
  std::erase_if(files, [&](const auto& file) {
    return !is_inside(fs::canonical(file.second), fs::canonical(source));
  });
  age_old_products(files, generated);
  if (has_assembler_inputs(files)) {
    environment["CCACHE_DISABLE"] = "1";
  }
  fs::create_directories(root / "compilers");
  fs::create_directories(root / "links");
  const auto ccache = find_program("ccache");
  for (const std::string& name : compiler_names()) {
    if (const auto compiler = find_program(name); compiler && name != "rustc") {
      write_script(root / "bin" / name,
                   fmt::format(fmt::runtime(k_compiler_script), shell_words({compiler->string()}),
                               ccache ? shell_words({ccache->string()}) : ""));
    }
  }
  write_script(root / "rustc-wrapper", k_rust_script);
  environment["RUSTC_WRAPPER"] = (root / "rustc-wrapper").string();
  set_up_recording(root, environment);
  environment["ABLAB_BUILD"] = root.string();
  environment["PATH"] = fmt::format("{}:{}", (root / "bin").string(), environment["PATH"]);
}

Strings used_compilers(const fs::path& root) {
  Strings versions;
  for (const auto& note :
       fs::exists(root / "compilers") ? files_below(root / "compilers", "") : NamedFiles{}) {
    const std::string text = read_file(note.second);
    const Strings number = search(text, R"(\A[^\n]*? (\d+\.\d+\.\d+)( |$))");
    const std::string family =
        has_text(text, "clang") ? "Clang" : (has_text(text, "Free Software") ? "GNU" : note.first);
    add_unique(versions, number.empty() ? family : fmt::format("{} {}", family, number[1]));
  }
  return versions;
}

std::vector<LinkStep> logged_links(const fs::path& root) {
  std::vector<LinkStep> steps;
  for (const auto& log :
       fs::exists(root / "links") ? files_below(root / "links", "") : NamedFiles{}) {
    const Strings words = split(read_file(log.second), '\0');
    const auto flag = std::ranges::find(words, "-o");
    if (words.end() - flag > 1) {
      steps.push_back(
          {words[0], {words.begin() + 1, words.end()}, static_cast<size_t>(flag - words.begin())});
    }
  }
  return steps;
}

}  // namespace ablab::cmake
