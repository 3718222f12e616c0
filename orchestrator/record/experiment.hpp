#pragma once

#include <any>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

using Options = std::map<std::string, std::string>;

/// Each command is a program and its arguments.
using Commands = std::vector<Strings>;

enum class Direction { apply, revert };

struct Change {
  Direction direction = Direction::apply;
  /// A commit, A..B or pr/N; for a patch, its file name.
  std::string target;
  /// Empty unless the change is a patch file.
  std::filesystem::path patch;
};

struct UpstreamSpec {
  /// An absolute path for a local repository.
  std::string url;
  std::string ref;
  std::string commit;
  std::vector<Change> patches;
  Strings exclude;
  /// Fixes that every arm must have.
  std::vector<Change> contains;
};

/// A backend other than the CPU, and the devices to use. Either field may be empty.
struct DeviceSpec {
  std::string backend;
  /// Each name is a PCI id, or part of a device's description. The model is split among them.
  Strings names;

  bool is_set() const { return !backend.empty() || !names.empty(); }
  bool operator==(const DeviceSpec&) const = default;
};

struct ArmSpec {
  std::string name;
  /// Empty if the arm uses the upstream repository.
  std::string url;
  std::string ref;
  std::vector<Change> changes;
  Options cmake;
  Strings args;
  Options env;
  std::filesystem::path prebuilt;
  /// If the arm is a published release, its tag.
  std::string release;
  DeviceSpec device;
  /// If set, these replace the benchmark's commands in this arm.
  Strings run;
  Commands prepare;
  Commands conclude;
  /// False if the experiment builds nothing and only times existing commands.
  bool has_sources = true;
};

struct BuildSpec {
  Options cmake;
  Strings targets;
  Strings allow;
  /// The time limit for configuring or building one arm.
  double timeout_s = 6 * 3600;
  /// Where the build file is, inside the repository.
  std::string directory;
  /// Custom build commands; empty for a CMake build.
  Commands run;
};

/// One of the settings under which the whole comparison is repeated.
struct MatrixEntry {
  std::string name;
  Options cmake;
};

struct Axis {
  std::string name;
  Strings values;
};

enum class Better { higher, lower };

enum class Match { first, last };

struct Metric {
  std::string name;
  std::string unit;
  Better better = Better::higher;
  /// A side metric, such as memory, is just reported. It does not affect when measuring stops, and
  /// is ignored by predictions and controls.
  bool side = false;
  /// A regex or a JSON pointer finds the value in a command's output.
  std::string regex;
  std::string json;
  /// Which of the regex's matches counts; the first by default.
  std::optional<Match> match;
};

/// One explicitly chosen case. If none is chosen, all combinations of the settings are measured.
struct CellSpec {
  /// Empty for every tier.
  std::string tier;
  std::string model;
  std::string test;
  Options params;
  /// A quick cell only checks for a regression, and stops early if it shows none.
  bool is_quick = false;
  /// 0 means one cell for each value of bench.threads.
  size_t threads = 0;

  bool operator==(const CellSpec&) const = default;
};

/// The hooks, input and environment for the launches of `kind: command`.
struct CommandSpec {
  /// In this order: commands to run before the first launch, before each launch, after each launch,
  /// and after the last.
  Commands setup;
  Commands prepare;
  Commands conclude;
  Commands cleanup;
  std::string input;
  std::string directory;
  std::vector<int> exit_codes{0};
  /// Whether unsandboxed launches inherit the user's environment variables. The default is true.
  std::optional<bool> inherits_environment;
};

struct BenchSpec {
  std::string kind;
  /// Each combination of these axes is one cell. An axis is empty if `kind` does not use it.
  Strings models;
  Strings tests;
  std::vector<int> threads;
  std::vector<Axis> params;
  /// The program and its first arguments. Empty for a kind that runs a fixed program.
  Strings run;
  Strings args;
  Options env;
  /// How closely the arms' output must agree: close, identical, any, or the largest allowed error.
  std::string output = "close";
  DeviceSpec device;
  /// The metrics that are known before the benchmark has run.
  std::vector<Metric> metrics;
  /// The settings that are specific to this `kind` of benchmark. See settings_of().
  std::any settings;
  /// Explicitly chosen cells. If there are any, `models` and `tests` list what these cells use.
  std::vector<CellSpec> cells;
  CommandSpec command;
  /// The path of a text for llama-perplexity, if that is asked for.
  std::string perplexity;
  /// The user's own llama-server or llama-bench command line. The fields above are filled from it.
  Strings line;

  void set_cells(std::vector<CellSpec> chosen) {
    cells = std::move(chosen);
    models.clear();
    tests.clear();
    for (const CellSpec& cell : cells) {
      add_unique(models, cell.model);
      add_unique(tests, cell.test);
    }
  }
};

enum class Effect { none, gain, loss };

/// An effect that the user expects in certain rows, such as those of one tier. A later prediction
/// overrides an earlier one.
struct Prediction {
  Strings arms;
  Strings tiers;
  Strings features;
  Strings lacks;
  Strings tests;
  Effect effect = Effect::none;
  std::optional<double> at_least;
  /// Another tier. This prediction's effect must be smaller than the effect in that tier.
  std::string less_than;
  std::string why;
  /// Further filters on the rows.
  Strings metrics;
  Options params;
};

enum class Schedule { automatic, lockstep, turns, launches };

struct MeasureSpec {
  double margin = 0.01;
  double budget_s = 20 * 60;
  std::optional<double> precision;
  /// If set, unpaused launches are added until the possible bias of interleaving is below this.
  std::optional<double> cross_check;
  size_t min_pairs = 6;
  size_t max_pairs = 2048;
  double timeout_s = 30 * 60;
  std::vector<int> cpus;
  uint64_t seed = 1;
  Schedule schedule = Schedule::automatic;
  /// How many link layouts to measure. If unset, as many are measured as a verdict needs.
  std::optional<size_t> layouts;
};

struct Tolerance {
  double amount = 0;
  bool is_relative = false;
};

struct CheckSpec {
  std::string name;
  /// Patches that are applied to a scratch copy of each arm before the check runs.
  std::vector<Change> patches;
  Strings run;
  /// The arms in which the check must fail. It must pass in the others.
  Strings fails_in;
  bool per_tier = false;
  bool same_output = false;
  /// Extracts a number from the output. By default, the number must be equal in all arms.
  std::string regex;
  std::optional<Tolerance> tolerance;
  std::optional<double> at_least;
  std::optional<double> at_most;
};

struct SandboxSpec {
  bool is_enabled = false;
  /// Whether the user set `is_enabled`. By default, the sandbox is on for other people's code.
  bool is_chosen = false;
  /// Extra readable files and folders. Paths that the experiment names elsewhere are readable too.
  Strings read;
  /// Whether builds may use the network. This does not apply to launches.
  bool has_network = false;
};

/// Set when the experiment runs as a batch job.
struct BatchJob {
  std::string name;
  std::string node;
  /// The folder with the sources, as they were pinned when the job was submitted.
  std::filesystem::path folder;
};

/// What `review` was asked to judge. In a review, upstream.ref holds the value of --base.
enum class Reviewed { nothing, checkout, named_change };

/// A validated experiment file, with `change` expanded into two arms and every path absolute.
struct Experiment {
  std::string name;
  std::filesystem::path folder;
  UpstreamSpec upstream;
  /// The URL or path of a release's archive or folder, with {tag} in it.
  std::string releases;
  /// The first is the baseline.
  std::vector<ArmSpec> arms;
  BuildSpec build;
  BenchSpec bench;
  Strings tiers;
  std::vector<Prediction> predictions;
  MeasureSpec measure;
  std::vector<CheckSpec> checks;
  std::vector<MatrixEntry> matrix;
  SandboxSpec sandbox;

  // From the command line.
  bool allow_unpublished = false;
  Reviewed reviewed = Reviewed::nothing;
  /// If set, measuring may stop early: for example after this many seconds, if a difference has
  /// been found by then.
  std::optional<double> patience_s;
  /// All the backends that this review covers. Each backend gets a separate result.
  Strings reviewed_backends;
  /// The local files and folders that the project's own .ablab.yaml names.
  std::vector<std::filesystem::path> paths_named_by_project;
  /// The repository that the upstream may be a fork of. Missing pull requests are fetched from it.
  std::string parent_url;
  /// The experiment file and ablab's output, which do not count as uncommitted changes.
  std::vector<std::filesystem::path> own_paths;
  BatchJob job;
};

inline bool is_built(const ArmSpec& arm) {
  return arm.has_sources && arm.prebuilt.empty() && arm.release.empty();
}

inline bool needs_upstream(const ArmSpec& arm) {
  return is_built(arm) && arm.url.empty();
}

inline bool starts_at_upstream_ref(const ArmSpec& arm) {
  return needs_upstream(arm) && arm.ref.empty();
}

template <typename Visit>
void for_each_change(Experiment& experiment, const Visit& visit) {
  std::ranges::for_each(experiment.upstream.patches, visit);
  for (ArmSpec& arm : experiment.arms) {
    std::ranges::for_each(arm.changes, visit);
  }
  std::ranges::for_each(experiment.upstream.contains, visit);
  for (CheckSpec& check : experiment.checks) {
    std::ranges::for_each(check.patches, visit);
  }
}

/// Visits every list of arguments that the experiment gives to a program.
template <typename AnyExperiment, typename Visit>
void for_each_argument_list(AnyExperiment& experiment, const Visit& visit) {
  auto& command = experiment.bench.command;
  visit(experiment.bench.run);
  visit(experiment.bench.args);
  for (auto* commands : {&command.setup, &command.prepare, &command.conclude, &command.cleanup,
                         &experiment.build.run}) {
    std::ranges::for_each(*commands, visit);
  }
  for (auto& arm : experiment.arms) {
    visit(arm.run);
    visit(arm.args);
    std::ranges::for_each(arm.prepare, visit);
    std::ranges::for_each(arm.conclude, visit);
  }
  for (auto& check : experiment.checks) {
    visit(check.run);
  }
}

template <typename Visit>
void for_each_url(Experiment& experiment, const Visit& visit) {
  visit(experiment.upstream.url);
  for (ArmSpec& arm : experiment.arms) {
    visit(arm.url);
  }
}

}  // namespace ablab
