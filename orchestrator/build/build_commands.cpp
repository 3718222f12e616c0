// Builds inside the source tree, with the project's own commands instead of CMake.
#include "build/build.hpp"
#include "build/in_tree.hpp"
#include "build/make_database.hpp"
#include "platform/machine.hpp"

namespace ablab::cmake {

/// Builds the tree, and forces make to regenerate any generated files that are committed in git. A
/// checkout has no meaningful file dates, so make cannot tell by itself which ones are stale.
void Build::build_in_tree() {
  const std::vector<fs::path> generated = find_generated_files();
  try {
    run_commands(generated);
  } catch (const BuildError& error) {
    // If regenerating a file failed, the generator may be missing. Retry with the committed files.
    const auto failed = std::ranges::find_if(generated, [&](const fs::path& file) {
      return has_text(error.what(), file.filename().string() + "] Error");
    });
    if (failed == generated.end()) {
      throw;
    }
    m_stamp.unrenewed = failed->lexically_relative(source()).string();
    unpack();
    run_commands({});
  }
}

std::vector<fs::path> Build::find_generated_files() const {
  std::vector<fs::path> generated;
  for (const Strings& words : m_request.commands) {
    if (const auto files = files_made_by(in_tree_command(words))) {
      // Restore the sources: `make --dry-run` still runs lines with $(MAKE), which may write files.
      unpack();
      for (const fs::path& file : *files) {
        expect_own_product(file);
        const fs::path own = source() / file.lexically_relative(fs::canonical(source()));
        if (fs::exists(own) && !is_compiled(own)) {
          generated.push_back(own);
        }
      }
    }
  }
  return generated;
}

void Build::run_commands(const std::vector<fs::path>& generated) const {
  Environment environment = working_command({}).environment;
  set_up_in_tree_build(m_root, source(), generated, environment);
  for (const Strings& words : m_request.commands) {
    Command command = in_tree_command(words);
    command.environment = environment;
    expect_success("building", command, run(command, logger(command)));
  }
}

Command Build::in_tree_command(Strings words) const {
  for (std::string& word : words) {
    word =
        replace_all(replace_all(word, "{source}", source().string()), "{build}", source().string());
    word = replace_all(word, "{jobs}", std::to_string(allowed_cpus().size()));
  }
  Command command = working_command(std::move(words));
  command.folder = source() / m_request.directory;
  return command;
}

}  // namespace ablab::cmake
