#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "experiment/changes.hpp"
#include "platform/system.hpp"

namespace ablab::cli {
namespace {

constexpr const char* k_template =
    R"(# Check this file with 'ablab plan', then measure with 'ablab run'.
upstream:
  url: {url}
  {ref}
change:
  {direction}: {change}  # a patch file, a commit, A..B or pr/N
bench:
  model: {model}  # a GGUF path, or synthetic/<shape>-<quant>
  tests: [pp512, tg128]
  # threads: [8]  # default: one for each physical core
# For another CMake project, replace the section above:
# bench: {{kind: command, run: ["{{build}}/my-benchmark"]}}
# tiers: [sse42, haswell]  # default: every CPU variant that runs here
# predict:  # say what you expect before you see the numbers
#   - {{features: [AVX2], effect: gain}}
#   - {{lacks: [AVX2], effect: none}}
measure:
  margin: 1%  # smaller differences count as "same"
  budget: 20m  # the most time to spend on measuring
)";

/// A path typed in the current folder must still be right from the file's folder.
std::string value_for(const std::string& typed, const fs::path& folder) {
  std::error_code not_a_path;
  const bool moves = fs::exists(typed, not_a_path) && folder != fs::current_path();
  return write_document(
      Node::of_text(moves ? fs::absolute(typed).lexically_normal().string() : typed));
}

}  // namespace

int init_command(const Arguments& arguments, Terminal& terminal) {
  if (arguments.apply.empty() == arguments.revert.empty()) {
    throw InputError("name one change to measure, as in --apply pr/123 or --revert COMMIT.");
  }
  const fs::path file = arguments.file.empty() ? "experiment.yaml" : arguments.file;
  if (fs::exists(file)) {
    throw InputError(
        fmt::format("{} exists already. Name another file, or remove it.", file.string()));
  }
  const fs::path folder = fs::weakly_canonical(fs::absolute(file)).parent_path();
  std::string url = arguments.url.empty() ? repository_of_pull(arguments.apply + arguments.revert)
                                          : arguments.url;
  url = url.empty() ? k_llama_url : url;
  const std::string text =
      fmt::format(fmt::runtime(k_template), fmt::arg("url", value_for(url, folder)),
                  fmt::arg("ref", arguments.ref.empty()
                                      ? "# ref: master  # default: HEAD; for pr/N, where it applies"
                                      : "ref: " + write_document(Node::of_text(arguments.ref))),
                  fmt::arg("direction", arguments.apply.empty() ? "revert" : "apply"),
                  fmt::arg("change", value_for(arguments.apply + arguments.revert, folder)),
                  fmt::arg("model", value_for(arguments.model, folder)));
  experiment_format().parse({text, file, {folder, environment_value("HOME").value_or("/")}, {}});
  write_file(file, text);
  terminal.note(fmt::format("wrote {}. Next: {}", file.string(),
                            shell_words({"ablab", "plan", file.string()})));
  return k_finished;
}

}  // namespace ablab::cli
