#include "pipeline/sandboxing.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "pipeline/inputs.hpp"

namespace ablab {
namespace {

/// The experiment's string values that may contain file paths.
Strings declared_texts(const Experiment& resolved) {
  Experiment experiment = portable(resolved);
  const BenchSpec& bench = experiment.bench;
  Strings texts = bench.models;
  for_each_launch_text(experiment, [&](const std::string& text) { texts.push_back(text); });
  for (const Axis& axis : bench.params) {
    append(texts, axis.values);
  }
  std::vector<Options> settings{experiment.build.cmake};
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

/// The checkouts that the arms come from, which hold the user's untracked files.
std::vector<fs::path> checkouts_of(Experiment experiment) {
  std::vector<fs::path> checkouts;
  for_each_url(experiment, [&](const std::string& url) {
    if (url.starts_with('/')) {
      checkouts.emplace_back(url);
    }
  });
  return checkouts;
}

/// The folders in which the user's programs keep their keys and data.
std::vector<fs::path> private_folders(const fs::path& home) {
  std::vector<fs::path> folders{home / ".local/share", home / ".local/state", home / ".config"};
  for (const auto& variable : inherit({"XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"})) {
    folders.emplace_back(variable.second);
  }
  return folders;
}

/// Lets the sandbox read the toolchain: the folders named in PATH and the other build variables. In
/// a folder that also holds private data, it exposes just the programs, libraries and headers. The
/// user's `checkouts` stay hidden, apart from any Python environment inside them.
void show_toolchain(SandboxRules& rules, const std::vector<fs::path>& checkouts) {
  std::vector<fs::path> guarded = private_folders(environment_value("HOME").value_or("/"));
  append(guarded, rules.hidden);
  std::vector<fs::path> paths;
  for (const auto& [name, value] : cmake::build_environment()) {
    append(paths, paths_in(name == "HOME" ? "" : value));
  }
  // pipx and uv put only symbolic links on the PATH, so add the folders that those point to.
  for (const char* tool : {"cmake", "ninja", "meson"}) {
    if (const auto program = find_program(tool)) {
      paths.push_back(fs::canonical(*program).parent_path());
    }
  }
  for (const fs::path& named : paths) {
    const fs::path path = fs::canonical(named);
    const fs::path prefix = named.parent_path();
    const bool is_environment =
        fs::exists(prefix / "pyvenv.cfg") || fs::exists(prefix / "conda-meta");
    if (!is_environment && std::ranges::any_of(checkouts, std::bind_front(is_inside, path))) {
      continue;
    }
    const auto is_below = [&](const fs::path& folder) {
      return is_inside(fs::weakly_canonical(folder), path);
    };
    if (std::error_code unreadable;
        fs::exists(path / ".git", unreadable) || std::ranges::any_of(guarded, is_below)) {
      rules.show_programs(named / "bin");
    } else {
      rules.show_with_package(named);
    }
  }
  if (const auto cargo = environment_value("CARGO_HOME")) {
    append(rules.hidden, {*cargo + "/credentials", *cargo + "/credentials.toml"});
  }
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
  for (const fs::path& path : named_paths(experiment)) {
    rules.show_with_package(path);
  }
  const std::vector<fs::path> checkouts = checkouts_of(experiment);
  // Hide the checkouts explicitly, since one may lie in a readable system folder such as /opt. A
  // checkout that the experiment asks to read stays visible.
  std::ranges::copy_if(checkouts, std::back_inserter(rules.hidden), [&](const fs::path& checkout) {
    return !rules.readable.contains(checkout);
  });
  show_toolchain(rules, checkouts);
  // ablab itself runs in the sandbox to trace launches. A release build of ablab also needs its
  // bundled libraries in lib/ablab.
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

void confine_foreign_code(SandboxSpec& sandbox, const std::string& foreign_code,
                          Observer& observer) {
  if (foreign_code.empty() || sandbox.is_enabled) {
    return;
  }
  if (sandbox.is_chosen) {
    observer.warn(fmt::format("outside the sandbox, {} runs with your rights.", foreign_code));
    return;
  }
  sandbox.is_enabled = true;
  observer.note(fmt::format(
      "{} may not be your own work, so it runs in the sandbox, without your variables and files. "
      "If you trust it, add --no-sandbox",
      foreign_code));
}

std::vector<fs::path> named_paths(const Experiment& experiment) {
  std::vector<fs::path> paths;
  for (const std::string& text : declared_texts(experiment)) {
    append(paths, paths_in(text));
  }
  return paths;
}

void refuse_projects_paths(const Experiment& experiment) {
  for (const fs::path& path : experiment.paths_named_by_project) {
    const fs::path real = fs::weakly_canonical(path);
    const auto holds_it = [&](const fs::path& folder) {
      return is_inside(real, fs::weakly_canonical(folder));
    };
    if (experiment.sandbox.is_enabled && !holds_it("/usr") && !holds_it("/bin") &&
        real != "/dev/null" && std::ranges::none_of(experiment.sandbox.read, holds_it)) {
      throw Refusal(printable(fmt::format(
          ".ablab.yaml names {}, which the sandbox hides, and a project cannot widen that. If this "
          "code may read it, add --set {}.",
          path.string(), shell_words({"sandbox.read=" + path.string()}))));
    }
  }
}

std::optional<SandboxRules> rules_for_builds(const Experiment& experiment,
                                             const PipelineContext& context) {
  if (!experiment.sandbox.is_enabled) {
    return std::nullopt;
  }
  if (const std::string obstacle = sandbox_obstacle(); !obstacle.empty()) {
    throw Refusal(obstacle + "\nOr, if you trust this code with all your files, add --no-sandbox.");
  }
  SandboxRules rules = common_rules(experiment, context);
  // Only builds can be given the network. Launches never are.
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
  // An arm's launches share one home folder, because GPU drivers cache compiled kernels there.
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
