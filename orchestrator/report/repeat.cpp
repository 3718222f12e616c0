// The shell script that repeats a run on another machine.
#include <fmt/format.h>

#include "report/content.hpp"

namespace ablab {
namespace {

std::string reproducing_command(const Run& run) {
  Strings words{"ablab", run.bisection ? "bisect" : "run", "experiment.yaml"};
  if (const auto& bisection = run.bisection) {
    append(words, {"--good", bisection->history.front().commit, "--bad",
                   bisection->history.back().commit});
    for (const std::string& path : bisection->paths) {
      append(words, {"--paths", path});
    }
    append(words, bisection->timeout_is_slow ? Strings{"--timeout-is-slow"} : Strings{});
  }
  append(words, run.is_reproducible() ? Strings{} : Strings{"--allow-unpublished"});
  return shell_words(words);
}

std::string writing_command(const std::string& path, std::string text) {
  std::string end = "EOF";
  while (has_text(text, end)) {
    end += "_";
  }
  text += text.ends_with('\n') ? "" : "\n";
  return fmt::format("cat > {} <<'{}'\n{}{}\n", shell_words({path}), end, text, end);
}

/// Replaces local folders with /path/to/. System folders such as /usr stay, as everyone has them.
std::string without_local_paths(const std::string& yaml) {
  constexpr const char* k_start = R"((?:~|(?!/(?:usr|s?bin|dev|etc|proc|sys)/))/)";
  const std::string quoted = replace_pattern(
      yaml, fmt::format(R"re("{}(?:[^"\n]*/)?([^"/\n]+)")re", k_start), R"("/path/to/$1")");
  return replace_pattern(
      quoted, fmt::format(R"((?<=[\s\[=]){}(?:[^\s,\]]*/)?([^\s/,\]]+))", k_start), "/path/to/$1");
}

}  // namespace

std::string repeating_script(const Run& run) {
  if (run.experiment.empty()) {
    return fmt::format("# In the result's folder:\n{}\n", reproducing_command(run));
  }
  const std::string yaml = without_local_paths(run.experiment);
  std::string script =
      has_text(yaml, "/path/to/") ? "# Put your own files in the place of /path/to/.\n" : "";
  script += "cd \"$(mktemp -d)\"\n";
  for (const auto& [path, text] : run.patch_files) {
    script += shell_words({"mkdir", "-p", path.substr(0, path.rfind('/'))}) + "\n";
    script += text.empty()
                  ? fmt::format("# Copy {} here from the result's folder.\n", printable(path))
                  : writing_command(path, text);
  }
  return script + writing_command("experiment.yaml", yaml) + reproducing_command(run) + "\n";
}

}  // namespace ablab
