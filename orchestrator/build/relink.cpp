#include "build/relink.hpp"

#include <fmt/format.h>
#include "build/in_tree.hpp"

namespace ablab::cmake {
namespace {

bool have_same_bytes(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::file_size(a, absent) == fs::file_size(b, absent) && !absent &&
         read_file(a) == read_file(b);
}

/// Assembly source for an object file that holds only padding. Every section is padded, since the
/// linker places each one separately. The R flag stops --gc-sections from dropping the padding.
std::string padding_source(Layout layout) {
  std::string source = ".section .note.GNU-stack,\"\",%progbits\n";
  for (const char* section : {".text,\"axR\"", ".text.startup,\"axR\"", ".text.hot,\"axR\"",
                              ".rodata,\"aR\"", ".data,\"awR\"", ".bss,\"awR\",%nobits"}) {
    source += fmt::format(".section {}\n.balign 64\n.skip {}\n", section, layout.padding_bytes);
  }
  return source;
}

std::string with_padding(const std::string& link, Layout layout) {
  if (!has_text(link, " -importcfg ")) {
    return replace_pattern(
        link,
        R"((?<= )("[^"]*\.[oa]"|'[^']*\.([oac]|cc|cpp)'|[^\s"'-][^\s']*\.([oac]|cc|cpp))(?=\s|\z))",
        R"("$$padding.o" $1)");
  }
  // Go's own linker cannot link padding.o. Move the code with -randlayout (Go 1.23) instead, which
  // shuffles the functions. If that fails, have the system's linker link padding.o.
  const auto with_flags = [&](const std::string& flags) {
    return replace_all(link, " -importcfg ", " " + flags + " -importcfg ");
  };
  return fmt::format("{{ {} || {{ {}; }}; }}",
                     with_flags(fmt::format("-randlayout={}", layout.padding_bytes + 1)),
                     with_flags(R"(-linkmode=external -extldflags="'$padding.o'")"));
}

}  // namespace

Relinker::~Relinker() {
  try {
    restore();
    m_build.accept_touched(m_ever_replaced);
  } catch (const std::exception&) {
    // Failing is safe: the next run sees that the cached files have changed, and rebuilds them.
  }
}

ProcessResult Relinker::run_shell(const std::string& command) const {
  Command shell = m_build.working_command({"sh", "-c", command});
  shell.folder = m_build.folder();
  return run(shell);
}

const std::string& Relinker::link_command(const fs::path& file) {
  if (m_commands.contains(file)) {
    return m_commands[file];
  }
  std::string& command = m_commands[file];
  for (LinkStep& step : logged_links(m_build.root())) {
    if (command.empty() && have_same_bytes(step.folder / step.argv[step.output], file)) {
      step.argv[step.output] = output().string();
      command = fmt::format("{} && {}", shell_words({"cd", step.folder.string()}),
                            shell_words(step.argv));
    }
  }
  for (const Target& target : m_build.project().targets) {
    // Match by content, since `file` may be a copy that the build made of the target's output.
    if (command.empty() && !target.artifact.empty() && have_same_bytes(target.artifact, file)) {
      const fs::path artifact = target.artifact.lexically_normal();
      const std::string name =
          (is_inside(artifact, m_build.folder()) ? artifact.lexically_relative(m_build.folder())
                                                 : artifact)
              .string();
      // Extract the link command from a line of the form "pre-build && link && post-build".
      const Strings parts =
          search(run(m_build.ninja({"-t", "commands", "-s", name})).out,
                 fmt::format(R"((?:\A|&& )((?:(?!&& ).)* -o )["']?{}["']?( (?:(?!&& ).)*))",
                             literal_pattern(name)));
      command = parts.empty() ? "" : parts[1] + shell_words({output().string()}) + parts[2];
    }
  }
  return command;
}

std::string Relinker::obstacle(const fs::path& file) {
  if (!m_obstacles.contains(file)) {
    const std::string name = file.filename().string();
    std::string& reason = m_obstacles[file];
    fs::create_directories(folder());
    if (link_command(file).empty()) {
      reason = m_build.is_in_tree() ? "no command was seen to link " + name
                                    : name + " is not linked by a CMake target";
    } else if (!run_shell(link_command(file)).ok() || !have_same_bytes(output(), file)) {
      reason = fmt::format("linking {} again does not give the same bytes", name);
    } else {
      try {
        replace(file, {});
      } catch (const OperationError&) {
        reason = name + " cannot be linked with padding";
      }
      restore();
    }
  }
  return m_obstacles[file];
}

void Relinker::replace(const fs::path& file, Layout layout) {
  if (m_originals.contains(file)) {
    return;
  }
  write_file(folder() / "padding.s", padding_source(layout));
  const std::string command =
      R"(padding=$(cd ../relink && pwd)/padding && as -o "$padding.o" "$padding.s" && )" +
      with_padding(link_command(file), layout);
  if (const ProcessResult linked = run_shell(command); !linked.ok()) {
    throw child_error("linking " + file.filename().string() + " again", linked.failure,
                      {.argv = {command}}, linked, {});
  }
  const fs::path original = folder() / std::to_string(m_originals.size());
  fs::rename(file, original);
  m_originals[file] = original;
  add_unique(m_ever_replaced, file);
  fs::rename(output(), file);
}

void Relinker::restore() {
  for (const auto& [file, original] : std::exchange(m_originals, {})) {
    fs::rename(original, file);
  }
}

}  // namespace ablab::cmake
