#include "base/hash.hpp"
#include "cli/commands.hpp"
#include "cli/demo_files.hpp"
#include "git/repository.hpp"

namespace ablab::cli {

int demo_command(const Arguments& arguments, Terminal& terminal) {
  Strings contents;
  for (const auto& [path, content] : demo_files()) {
    append(contents, {path, content});
  }
  const Cache cache;
  const fs::path folder = cache.root() / "demo" / hash_parts(contents).substr(0, 12);
  if (!fs::exists(folder)) {
    const ScratchFolder scratch(cache.scratch());
    const fs::path unpacked = scratch.path() / "demo";
    for (const auto& [path, content] : demo_files()) {
      write_file(unpacked / path, content);
    }
    git::Repository::create_from(unpacked / "experiments/demo", "Add the demo");
    fs::create_directories(folder.parent_path());
    // It fails only if another ablab has just put the same files there.
    std::error_code ignored;
    fs::rename(unpacked, folder, ignored);
  }
  Arguments demo = arguments;
  demo.file = (folder / "experiments/demo/demo.yaml").string();
  return run_command(demo, terminal);
}

}  // namespace ablab::cli
