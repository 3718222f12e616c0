#include "pipeline/sandboxing.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "pipeline/inputs.hpp"

namespace ablab {
namespace {

/// The texts of the experiment, and of the build's variables, that may name files.
Strings declared_texts(const Experiment& resolved) {
  Experiment experiment = portable(resolved);
  const BenchSpec& bench = experiment.bench;
  Strings texts = bench.models;
  for_each_launch_text(experiment, [&](const std::string& text) { texts.push_back(text); });
  for (const Axis& axis : bench.params) {
    append(texts, axis.values);
  }
  std::vector<Options> settings{cmake::build_environment(), experiment.build.cmake};
  std::ranges::transform(experiment.arms, std::back_inserter(settings), &ArmSpec::cmake);
  std::ranges::transform(experiment.matrix, std::back_inserter(settings), &MatrixEntry::cmake);
  std::ranges::transform(bench.cells, std::back_inserter(settings), &CellSpec::params);
  for (const Options& options : settings) {
    for (const auto& option : options) {
      texts.push_back(option.second);
    }
  }
  return texts;
}

SandboxRules common_rules(const Experiment& experiment, const PipelineContext& context) {
  SandboxRules rules{.hidden = experiment.own_paths,
                     .cache = context.cache.root(),
                     .libraries = context.scratch.path() / "libraries"};
  std::erase_if(rules.hidden, [](const fs::path& path) { return !fs::is_directory(path); });
  append(rules.hidden, {context.cache.root(), environment_value("HOME").value_or("")});
  Strings wanted = experiment.sandbox.read;
  wanted.push_back(portable(experiment).bench.command.directory);
  for (const std::string& path : wanted) {
    if (std::error_code absent; fs::equivalent(path, rules.hidden.back(), absent)) {
      throw InputError(
          "the sandbox never shows the home folder itself. Name a folder inside it in sandbox.read "
          "or bench.directory.");
    }
    rules.show(path);
  }
  for (const std::string& text : declared_texts(experiment)) {
    for (const fs::path& path : paths_in(text)) {
      rules.show(path);
      if (path.filename() == "bin" || path.parent_path().filename() == "bin") {
        rules.show_programs(path.filename() == "bin" ? path : path.parent_path());
      }
    }
  }
  // ablab traces launches as their parent, and the archive has its libraries beside it.
  rules.show(own_program());
  rules.show(own_program().parent_path().parent_path() / "lib/ablab");
  return rules;
}

std::string remedy_for(const std::string& complaint) {
  const auto is_set = [](const char* setting, const char* value) {
    return trim(try_read_file(fs::path("/proc/sys") / setting).value_or("")) == value;
  };
  if (fs::exists("/.dockerenv") || fs::exists("/run/.containerenv")) {
    return "A container forbids that by default. Start it with --security-opt seccomp=unconfined "
           "--security-opt apparmor=unconfined --security-opt systempaths=unconfined.";
  }
  if (is_set("kernel/apparmor_restrict_unprivileged_userns", "1") ||
      has_text(complaint, "RTM_NEWADDR") || has_text(complaint, "uid map")) {
    return "Ubuntu's AppArmor rule forbids user namespaces. Lift it until the next boot with 'sudo "
           "sysctl kernel.apparmor_restrict_unprivileged_userns=0'.";
  }
  if (is_set("kernel/unprivileged_userns_clone", "0")) {
    return "User namespaces are off. Run 'sudo sysctl kernel.unprivileged_userns_clone=1'.";
  }
  return "It needs user namespaces. Allow them with 'sudo sysctl user.max_user_namespaces=10000', "
         "and in a container, lift its seccomp filter.";
}

}  // namespace

std::string sandbox_obstacle() {
  if (!find_program("bwrap")) {
    return "bubblewrap is not installed. Install it, as with 'sudo apt install bubblewrap'.";
  }
  try {
    output_of({.argv = {"/bin/sh", "-c", ":"}, .sandbox = SandboxRules{}});
    return {};
  } catch (const OperationError& error) {
    return fmt::format("{}\n{}", split(error.what(), '\n').at(0), remedy_for(error.what()));
  }
}

std::optional<SandboxRules> rules_for_builds(const Experiment& experiment,
                                             const PipelineContext& context) {
  if (!experiment.sandbox.is_enabled) {
    return std::nullopt;
  }
  SandboxRules rules = common_rules(experiment, context);
  rules.has_network = experiment.sandbox.has_network;
  return rules;
}

std::optional<SandboxRules> rules_for_launches(const Experiment& experiment, const ArmSpec& arm,
                                               const PipelineContext& context) {
  if (!experiment.sandbox.is_enabled) {
    return std::nullopt;
  }
  SandboxRules rules = common_rules(experiment, context);
  fs::create_directories(context.cache.models());
  rules.show(context.cache.models());
  // It outlasts a launch, as a GPU's driver keeps its compiled kernels there.
  rules.home = context.scratch.path() / ("home-" + hash_parts({arm.name}));
  fs::create_directories(rules.home);
  if (!arm.prebuilt.empty()) {
    rules.show_programs(arm.prebuilt);
  }
  return rules;
}

cmake::CompilerCache compiler_cache_for(const PinnedExperiment& pinned, const ArmRecord& arm,
                                        Cache& cache) {
  if (!pinned.experiment.sandbox.is_enabled) {
    return {cache.objects(), cache.objects_limit_bytes()};
  }
  const std::vector<Pin>& pins = pinned.run.pins;
  const auto base = std::ranges::find(pins, arm.base, &Pin::commit);
  const bool is_upstreams = base != pins.end() && arm.commit == arm.base &&
                            base->standing == PublicationStatus::default_branch;
  const fs::path folder = cache.sandboxed_objects(base != pins.end() ? base->source : "");
  fs::create_directories(folder);
  cache.use(folder);
  return {folder, cache.objects_limit_bytes(), !is_upstreams};
}

}  // namespace ablab
