#include "base/embedded.hpp"
#include "base/hash.hpp"
#include "cli/commands.hpp"
#include "git/repository.hpp"
#include "platform/lock.hpp"

namespace ablab::cli {

int demo_command(const Arguments& arguments, Terminal& terminal) {
  auto files = embedded_files();
  std::erase_if(files, [](const auto& file) { return !has_text(file.first, "/"); });
  Strings contents;
  for (const auto& [path, content] : files) {
    append(contents, {path, std::string(content)});
  }
  const Cache cache;
  const fs::path folder = cache.root() / "demo" / hash_parts(contents).substr(0, 12);
  {
    const CacheLock lock(cache.root(), terminal);
    Cache::provide(folder, [&] {
      for (const auto& [path, content] : files) {
        // The predictions name the feature that converts half-precision numbers.
        const bool is_for_arm = path.ends_with(".yaml") && kernel().architecture == "aarch64";
        write_file(folder / path,
                   is_for_arm ? replace_all(std::string(content), "F16C", "FP16_VECTOR_ARITHMETIC")
                              : content);
      }
      git::Repository::create_from(folder / "experiments/demo", "Add the demo");
    });
  }
  Arguments demo = arguments;
  demo.file = (folder / "experiments/demo/demo.yaml").string();
  return run_command(demo, terminal);
}

}  // namespace ablab::cli
