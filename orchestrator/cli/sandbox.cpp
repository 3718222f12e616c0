#include <fmt/format.h>

#include "cli/commands.hpp"
#include "pipeline/sandboxing.hpp"

namespace ablab::cli {
namespace {

std::string command_without_sandbox(Strings words) {
  const auto dashes = std::ranges::find(words, "--");
  words.insert(words.erase(std::remove(words.begin(), dashes, "--sandbox"), dashes),
               "--no-sandbox");
  return shell_words(words);
}

}  // namespace

bool has_pull_request(Experiment experiment) {
  const auto is_pull = [](const std::string& ref) {
    return !search(ref, R"(\A(pr|(refs/)?pull)/\d)").empty();
  };
  bool found = is_pull(experiment.upstream.ref) ||
               std::ranges::any_of(experiment.arms, is_pull, &ArmSpec::ref);
  for_each_change(experiment, [&](const Change& change) { found |= is_pull(change.target); });
  return found;
}

void settle_sandbox(Experiment& experiment, const Arguments& arguments, Terminal& terminal) {
  bool& is_enabled = experiment.sandbox.is_enabled;
  is_enabled = arguments.sandbox.value_or(is_enabled);
  if (!is_enabled && has_pull_request(experiment)) {
    terminal.warn(
        arguments.sandbox
            ? "with --no-sandbox, the pull request's code runs with your rights."
            : "the pull request's code runs with your rights. Add --sandbox to confine it.");
  }
  // Other machines check for themselves.
  if (!is_enabled || !arguments.hosts.empty() || !arguments.constraints.empty()) {
    return;
  }
  if (const std::string obstacle = sandbox_obstacle(); !obstacle.empty()) {
    throw Refusal(fmt::format("{}\nOr, if you trust this code with all your files:\n  {}", obstacle,
                              command_without_sandbox(arguments.words)));
  }
}

}  // namespace ablab::cli
