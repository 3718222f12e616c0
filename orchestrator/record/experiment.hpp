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

/// Each is a program and its arguments.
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

/// A backend besides the CPU's, and its devices. Either may be empty.
struct DeviceSpec {
  std::string backend;
  /// Each is a part of a description, or a PCI id. The model is split across several.
  Strings names;

  bool is_set() const { return !backend.empty() || !names.empty(); }
  bool operator==(const DeviceSpec&) const = default;
};

struct ArmSpec {
  std::string name;
  /// Empty for the upstream's.
  std::string url;
  std::string ref;
  std::vector<Change> changes;
  Options cmake;
  Strings args;
  Options env;
  std::filesystem::path prebuilt;
  /// The tag of the release that it is taken from.
  std::string release;
  DeviceSpec device;
  /// These replace the benchmark's.
  Strings run;
  Commands prepare;
  Commands conclude;
  /// False in an experiment that only times commands which are already there.
  bool has_sources = true;
};

struct BuildSpec {
  Options cmake;
  Strings targets;
  Strings allow;
  /// For configuring or building one arm.
  double timeout_s = 6 * 3600;
  /// Where the build file is, inside the repository.
  std::string directory;
  /// Empty for CMake.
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
  /// Reported beside the speed metrics; predictions, controls and stopping ignore it.
  bool side = false;
  /// One of these finds the value in a command's output. The second is a JSON pointer.
  std::string regex;
  std::string json;
  /// Which of the regex's matches counts. If it is not set, the first does.
  std::optional<Match> match;
};

/// One case that is measured, in place of all combinations of the axes.
struct CellSpec {
  /// Empty for every tier.
  std::string tier;
  std::string model;
  std::string test;
  Options params;
  /// Only a check for harm, which stops early if it shows none.
  bool is_quick = false;
  /// 0 for each of bench.threads.
  size_t threads = 0;

  bool operator==(const CellSpec&) const = default;
};

/// What surrounds the launches of `kind: command`.
struct CommandSpec {
  /// Before the first launch, before each, after each, and after the last.
  Commands setup;
  Commands prepare;
  Commands conclude;
  Commands cleanup;
  std::string input;
  std::string directory;
  std::vector<int> exit_codes{0};
  /// Unless it is false, launches outside the sandbox get the user's variables.
  std::optional<bool> inherits_environment;
};

struct BenchSpec {
  std::string kind;
  /// The axes of a tier's cells. A kind leaves empty those that it does not have.
  Strings models;
  Strings tests;
  std::vector<int> threads;
  std::vector<Axis> params;
  /// The program and its first arguments, unless the kind has a program of its own.
  Strings run;
  Strings args;
  Options env;
  /// close, identical, any, or the largest error as a number.
  std::string output = "close";
  DeviceSpec device;
  /// Those that are known before the benchmark has run.
  std::vector<Metric> metrics;
  /// The values of the keys that only this kind has. See settings_of().
  std::any settings;
  /// If there are any, `models` and `tests` hold those that they name.
  std::vector<CellSpec> cells;
  CommandSpec command;
  /// The path of a text for llama-perplexity, if that is asked for.
  std::string perplexity;
  /// The user's own line for llama-server or llama-bench, from which the fields above are filled.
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

/// Covers the rows that pass every filter that is given. A later prediction overrides an earlier.
struct Prediction {
  Strings arms;
  Strings tiers;
  Strings features;
  Strings lacks;
  Strings tests;
  Effect effect = Effect::none;
  std::optional<double> at_least;
  /// The tier whose effect is predicted to be larger.
  std::string less_than;
  std::string why;
  /// More filters.
  Strings metrics;
  Options params;
};

enum class Schedule { automatic, lockstep, turns, launches };

struct MeasureSpec {
  double margin = 0.01;
  double budget_s = 20 * 60;
  std::optional<double> precision;
  /// Whole launches go on until the interval for the bias of turns lies within this of zero.
  std::optional<double> cross_check;
  size_t min_pairs = 6;
  size_t max_pairs = 2048;
  double timeout_s = 30 * 60;
  std::vector<int> cpus;
  uint64_t seed = 1;
  Schedule schedule = Schedule::automatic;
  /// How many link layouts to measure; nothing for as many as a verdict needs.
  std::optional<size_t> layouts;
};

struct Tolerance {
  double amount = 0;
  bool is_relative = false;
};

struct CheckSpec {
  std::string name;
  /// For a scratch copy of each arm.
  std::vector<Change> patches;
  Strings run;
  /// The arms in which it must fail. It must pass in the others.
  Strings fails_in;
  bool per_tier = false;
  bool same_output = false;
  /// Finds a number. With no bound and no tolerance, it must be the same in every arm.
  std::string regex;
  std::optional<Tolerance> tolerance;
  std::optional<double> at_least;
  std::optional<double> at_most;
};

struct SandboxSpec {
  bool is_enabled = false;
  /// Whether the user has said so. If not, somebody else's code enables it.
  bool is_chosen = false;
  /// Files and folders that may be read besides those that the experiment names elsewhere.
  Strings read;
  /// For builds alone.
  bool has_network = false;
};

/// Set where a batch job runs the experiment.
struct BatchJob {
  std::string name;
  std::string node;
  /// Holds the sources as they were pinned on submission.
  std::filesystem::path folder;
};

/// What `review` was asked to judge. Its upstream.ref is --base.
enum class Reviewed { nothing, checkout, named_change };

/// A checked experiment file, with `change` spelt out as two arms and every path absolute.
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
  /// If set, a loss ends the measuring after this long, and identical programs end it at once.
  std::optional<double> patience_s;
  /// The backends that the same review judges, each in a result of its own.
  Strings reviewed_backends;
  /// The files and folders of this machine that the project's own .ablab.yaml names.
  std::vector<std::filesystem::path> paths_named_by_project;
  /// The project that the upstream may be a fork of, which has the pull requests that it lacks.
  std::string parent_url;
  /// The file itself, and where ablab writes. They are no uncommitted part of a local upstream.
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
