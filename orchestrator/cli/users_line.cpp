// Turns a llama-server or llama-bench command line, and --releases, into the keys of an experiment.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "ggml/backends.hpp"
#include "git/working_copy.hpp"
#include "llama/line.hpp"
#include "llama/offload.hpp"

namespace ablab::cli {
namespace {

bool is_build_tag(const std::string& ref) {
  return !search(ref, R"(\Ab\d{1,6}\z)").empty();
}

/// The LLAMA_ARG_* and GGML_* environment variables. They act like flags of the user's command, so
/// they are stored with the result.
Options variables_of_line() {
  Options variables;
  for (const auto& [name, value] : own_environment()) {
    if (!search(name, R"(\A(LLAMA_ARG|GGML)_(?!HOST\z|PORT\z|.*(KEY|TOKEN\z|VISIBLE_DEVICES)))")
             .empty()) {
      // Older llama.cpp builds read "on" as false, so pass "1".
      variables[name] = name == "LLAMA_ARG_FLASH_ATTN" && value == "on"
                            ? "1"
                            : llama::with_full_path(value, folders_here());
    }
  }
  return variables;
}

bool may_use_gpu(const Arguments& arguments) {
  return ggml::has_gpu() && !llama::rules_out_gpus(arguments.command);
}

std::string backend_for_line(const Arguments& arguments) {
  if (llama::rules_out_gpus(arguments.command)) {
    return {};
  }
  const Options own = options_of_own_build(arguments);
  for (const auto& [backend, option] : Options{{"cuda", "GGML_CUDA"},
                                               {"hip", "GGML_HIP"},
                                               {"vulkan", "GGML_VULKAN"},
                                               {"sycl", "GGML_SYCL"},
                                               {"blas", "GGML_BLAS"}}) {
    if (own.contains(option) && (backend != "blas" || ggml::backend_of_machine().empty())) {
      return backend;
    }
  }
  return ggml::backend_of_machine();
}

/// Which of llama.cpp's prebuilt packages to download. For a GPU this is the Vulkan package, the
/// only one that works for every vendor and is offered across the release history.
std::string target_for_machine(const Arguments& arguments) {
  return fmt::format("ubuntu-{}{}", may_use_gpu(arguments) ? "vulkan-" : "",
                     kernel().architecture == "aarch64"
                         ? "arm64"
                         : replace_all(kernel().architecture, "x86_64", "x64"));
}

}  // namespace

bool is_llama_line(const Arguments& arguments) {
  const bool is_timed_as_command =
      !search(join(arguments.overrides, "\n"), R"(^bench\.(kind=command|metrics))").empty();
  const Strings& words = arguments.command;
  const auto program = std::ranges::find_if(words, [](const std::string& word) {
    return contains(Strings{"llama-server", "llama-bench"}, fs::path(word).filename().string());
  });
  if (is_timed_as_command || program == words.end()) {
    return false;
  }
  if (program != words.begin() &&
      !search(words[0], R"((\A|/)(env|nice|chrt|numactl|taskset|sudo|time|\w+=.*)\z)").empty()) {
    throw InputError(fmt::format(
        "the line must start with {}. Put '{}' before 'ablab', and the program will inherit it.",
        *program, shell_words({words.begin(), program})));
  }
  return program == words.begin();
}

void describe_line(const Arguments& arguments, Node& root, Terminal& terminal) {
  const bool is_built = root.find("releases") == nullptr;
  if (!arguments.models.empty()) {
    throw InputError("--model cannot go with a line of your own. Put -m on the line.");
  }
  const std::string kind = fs::path(arguments.command[0]).filename();
  const std::string backend = is_built ? backend_for_line(arguments) : "";
  Node bench = map_with({{"kind", kind}, {"backend", backend}});
  bench.add("line", list_with(arguments.command));
  if (const Node variables = map_with(variables_of_line()); !variables.items.empty()) {
    bench.add("env", variables);
  }
  if (!arguments.requests.empty()) {
    bench.add("workloads",
              Node::of_list(transformed(arguments.requests, [](const std::string& file) {
                return map_with({{"name", fs::path(file).stem()}, {"body_file", file}});
              })));
  }
  terminal.note(kind == "llama-server"
                    ? "your line runs as it is, but on a free port of 127.0.0.1; a server that "
                      "hides where its layers go is asked to log that"
                    : "your line runs one row at a time; ablab sets only the repetitions, the "
                      "output and the threads' CPUs");
  if (is_built && (!backend.empty() || may_use_gpu(arguments))) {
    terminal.note(
        backend.empty()
            ? "no compiler for this machine's GPU was found, so the builds use only the CPU"
            : fmt::format("the builds use {}; --set bench.backend=NAME takes another", backend));
  }
  if (!arguments.perplexity.empty()) {
    bench.add("perplexity", Node::of_quoted(arguments.perplexity));
  }
  root.add("bench", bench);
  if (is_built) {
    root.add("tiers", Node::of_text("best"));
  }
}

std::optional<git::LocalRepository> find_own_checkout(const Arguments& arguments,
                                                      const std::string& tag) {
  auto checkout = arguments.url.empty() ? git::find_checkout(fs::current_path()) : std::nullopt;
  // The current checkout may be unrelated to llama.cpp, such as a folder of models or scripts.
  const bool is_unrelated = checkout && is_build_tag(tag) && !checkout->resolve(tag) &&
                            !fs::exists(checkout->work_folder() / "include/llama.h");
  return is_unrelated ? std::nullopt : checkout;
}

bool describe_releases(const Strings& refs, const std::optional<git::LocalRepository>& checkout,
                       const Arguments& arguments, Node& root, Terminal& terminal) {
  if (arguments.releases.empty() &&
      (checkout || !arguments.url.empty() || !std::ranges::all_of(refs, is_build_tag))) {
    return false;
  }
  std::string pattern = arguments.releases.empty() ? "auto" : arguments.releases;
  std::string url = checkout ? checkout->work_folder().string() : arguments.url;
  if (pattern == "auto") {
    pattern = target_for_machine(arguments);
    terminal.note(
        fmt::format("taking the releases for {}; --releases TARGET takes others, and --url {} "
                    "builds from source",
                    pattern, k_llama_url));
  }
  if (!search(pattern, R"(\A[\w.-]+\z)").empty()) {
    const std::string site = has_text(arguments.url, "://")
                                 ? replace_pattern(arguments.url, R"((\.git)?/*\z)", "")
                                 : k_llama_url;
    pattern =
        fmt::format("{}/releases/download/{{tag}}/llama-{{tag}}-bin-{}.tar.gz", site, pattern);
    url = url.empty() ? site : url;
  }
  root.add("releases", Node::of_quoted(pattern));
  if (!url.empty()) {
    root.add("upstream", map_with({{"url", url}}));
  }
  return true;
}

}  // namespace ablab::cli
