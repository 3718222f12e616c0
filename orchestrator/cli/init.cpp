#include <fmt/format.h>

#include "base/error.hpp"
#include "build/build_system.hpp"
#include "cli/commands.hpp"
#include "experiment/changes.hpp"
#include "git/working_copy.hpp"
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
{subject}measure:
  margin: 1%  # smaller differences count as "same"
  budget: 20m  # the most time to spend on measuring
)";

constexpr const char* k_llama_part = R"(bench:
  model: {0}  # a GGUF path, or synthetic/<shape>-<quant>
  tests: [pp512, tg128]
  # threads: [8]  # default: one for each physical core
# tiers: best  # or names from 'ablab plan'; default: every CPU backend that runs here
# predict:  # say what you expect before you see the numbers
#   - {{features: [{1}], effect: gain}}
#   - {{lacks: [{1}], effect: none}}
)";

constexpr const char* k_command_part = R"({}bench:
  kind: command
  run: {}  # {{build}} is each side's own build folder
{})";

using Local = std::optional<git::LocalRepository>;

std::optional<BuildSystem> build_system_at_head(const Local& local) {
  return local && local->resolve("HEAD")
             ? detect_build_system(local->list({"ls-tree", "-r", "-z", "--name-only", "HEAD"}), "")
             : std::nullopt;
}

bool is_llama(const std::string& url) {
  const Local local = git::LocalRepository::open(url);
  const std::string clue =
      local ? try_read_file(local->work_folder() / "CMakeLists.txt").value_or("") : "";
  return !search(fs::path(url).filename().string() + clue, "(?i)llama|ggml").empty();
}

std::string upstream_url(const Arguments& arguments) {
  const std::string change = arguments.apply + arguments.revert;
  std::string url = arguments.url.empty() ? repository_of_pull(change) : arguments.url;
  if (!url.empty()) {
    return url;
  }
  // Use the current checkout as the upstream if it has a build file, and otherwise use llama.cpp. A
  // change such as pr/123 with no benchmark command always refers to llama.cpp.
  const Local checkout = git::find_checkout(fs::current_path());
  const bool is_project = build_system_at_head(checkout) &&
                          !is_llama(checkout.value().work_folder()) &&
                          (!change.starts_with("pr/") || !arguments.command.empty());
  return is_project ? checkout.value().work_folder().string() : k_llama_url;
}

std::string command_part(const std::string& url, const Arguments& arguments) {
  const BuildSystem system =
      build_system_at_head(git::LocalRepository::open(url)).value_or(BuildSystem{});
  std::string build =
      system.directory.empty()
          ? ""
          : fmt::format("  directory: {}\n", write_document(Node::of_text(system.directory)));
  build += system.commands.empty() ? "" : "  run:\n";
  for (const Strings& words : system.commands) {
    build += fmt::format("    - {}\n", write_document(Node::of_texts(words)));
  }
  const Strings run = benchmark_command(arguments);
  const std::string directory = run.empty() ? "" : benchmark_directory(arguments);
  return fmt::format(fmt::runtime(k_command_part), build.empty() ? "" : "build:\n" + build,
                     write_document(list_with(run.empty() ? Strings{"{build}/my-benchmark"} : run)),
                     directory.empty() ? ""
                                       : fmt::format("  directory: {}\n",
                                                     write_document(Node::of_quoted(directory))));
}

/// Formats `typed` for a YAML file in `folder`. A path becomes absolute if `folder` is elsewhere.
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
  const std::string url = upstream_url(arguments);
  const bool has_model = arguments.command.empty() && (!arguments.model.empty() || is_llama(url));
  const std::string subject =
      has_model
          ? fmt::format(fmt::runtime(k_llama_part),
                        value_for(arguments.model.empty() ? "synthetic/135m-q4_0" : arguments.model,
                                  folder),
                        kernel().architecture == "aarch64" ? "MATMUL_INT8" : "AVX2")
          : command_part(url, arguments);
  const std::string text =
      fmt::format(fmt::runtime(k_template), fmt::arg("url", value_for(url, folder)),
                  fmt::arg("ref", arguments.ref.empty()
                                      ? "# ref: master  # default: HEAD; for pr/N, where it applies"
                                      : "ref: " + write_document(Node::of_text(arguments.ref))),
                  fmt::arg("direction", arguments.apply.empty() ? "revert" : "apply"),
                  fmt::arg("change", value_for(arguments.apply + arguments.revert, folder)),
                  fmt::arg("subject", subject));
  experiment_format().parse({text, file, {folder, environment_value("HOME").value_or("/")}, {}});
  write_file(file, text);
  terminal.note(fmt::format(
      "wrote {}. Next: {}{}", file.string(),
      has_model || !arguments.command.empty() ? "" : "name your benchmark in bench.run, then ",
      shell_words({"ablab", "plan", file.string()})));
  return k_finished;
}

}  // namespace ablab::cli
