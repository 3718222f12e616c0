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

void settle_sandbox(Experiment& experiment, const Arguments& arguments) {
  bool& is_enabled = experiment.sandbox.is_enabled;
  is_enabled = arguments.sandbox.value_or(is_enabled);
  experiment.sandbox.is_chosen |= arguments.sandbox.has_value();
  // For --ssh and --slurm, the remote machines check their own sandbox.
  if (!is_enabled || !arguments.hosts.empty() || !arguments.constraints.empty()) {
    return;
  }
  if (const std::string obstacle = sandbox_obstacle(); !obstacle.empty()) {
    throw Refusal(fmt::format("{}\nOr, if you trust this code with all your files:\n  {}", obstacle,
                              command_without_sandbox(arguments.words)));
  }
}

}  // namespace ablab::cli
