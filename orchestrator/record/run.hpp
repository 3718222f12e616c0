#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "record/bisection.hpp"
#include "record/evidence.hpp"
#include "record/experiment.hpp"
#include "record/inspection.hpp"

namespace ablab {

/// The version of result.json, of --format json and of the stored files.
constexpr int k_format_version = 1;

/// The tier name used when a build has no separate modules for different CPUs.
constexpr const char* k_only_tier = "default";

/// The parameter that holds a cell's matrix entry.
constexpr const char* k_matrix_parameter = "matrix";
constexpr const char* k_peak_memory = "peak_memory";

struct Warning {
  std::string code;
  std::string message;

  bool operator==(const Warning&) const = default;
};
using Warnings = std::vector<Warning>;

struct ArmRecord {
  std::string name;
  /// `base` is the upstream commit that the arm starts from. All three are empty in a prebuilt arm.
  std::string commit;
  std::string tree;
  std::string base;
  /// What defines this arm, such as "revert 2dd84169d" or "GGML_OPENMP=OFF".
  Strings recipe;
  std::string compiler;
  Options cmake;
  /// The diff from the baseline to this arm.
  std::string diff;
  /// The description of its GPU or other device, if it has one.
  std::string device;
  /// Where the program put the model. Copied from the arm's latest launch in the first cell.
  Options placement;
};

struct Tier {
  std::string name;
  Strings features;
  /// Why the tier has no rows; empty if it runs.
  std::string skipped;
  /// False for a prebuilt module, as there is no source tree to read its features from.
  bool features_known = true;
};

struct Model {
  std::string name;
  bool synthetic = false;
  uint64_t bytes = 0;
  std::string sha256;
};

/// Digests of what one arm runs in one cell.
struct Identity {
  /// A digest of every file that the arm loads.
  std::string code;
  /// A digest of the arm's arguments and environment.
  std::string settings;

  bool operator==(const Identity&) const = default;
};

/// Whether the first repetition in a launch can be expected to run at full speed.
enum class FirstRepetition {
  /// Cold caches may slow the first repetition, or even the whole first launch.
  unknown,
  /// The benchmark warms itself up.
  warm,
  /// Occurs only in stored results, and is treated like `warm`.
  cold,
};

/// One tier, model, test and set of parameters, in which all arms are measured.
struct Cell {
  std::string tier;
  /// A command has no model, and its `threads` is 0.
  std::string model;
  std::string test;
  int threads = 0;
  /// By arm.
  std::vector<Identity> identities;
  /// Why its arms cannot be interleaved; empty if they can.
  std::string no_turns;
  /// Whether a launch can be asked for several repetitions.
  bool repeats = false;
  /// The cell's values of bench.params, and its matrix entry.
  Options params;
  /// One per arm; the baseline's entry is blank. Empty if the cell was not inspected.
  std::vector<Inspection> inspections;
  FirstRepetition first_repetition = FirstRepetition::unknown;
  /// See CellSpec::is_quick.
  bool is_quick = false;
  /// Whether the cell's untimed inspection launches have yet to run. Until they do, `inspections`
  /// holds only what the timed launches showed.
  bool awaits_inspection = false;
  double inspection_s = 0;
  /// How many pairs each link layout gets.
  size_t pairs_in_layout = 1;
  /// Whether the arms are interleaved by lockstep instead of by turns.
  bool has_lockstep = false;
  /// Some costs occur only every few tokens. A launch needs this many repetitions to include them.
  size_t min_repetitions = 1;

  bool is_control(size_t arm) const { return identities[arm] == identities[0]; }
  bool is_all_controls() const {
    return std::ranges::count(identities, identities[0]) == std::ssize(identities);
  }
  bool same_code(size_t arm) const { return identities[arm].code == identities[0].code; }
};

struct Machine {
  std::string cpu;
  std::string architecture;
  std::string kernel;
  size_t cpus = 0;
  uint64_t memory_bytes = 0;
  uint64_t available_bytes = 0;
  /// Empty where the kernel does not tell.
  std::string governor;
  std::string turbo;
  /// How many of the `cpus` are E-cores.
  size_t efficiency_cpus = 0;
  /// The control group's limit on CPU time, as a number of CPUs.
  std::optional<double> cpu_quota;
  /// Empty in older results, which did not record it.
  std::optional<size_t> numa_nodes;
};

struct FunctionChange {
  std::string name;
  /// 0 where the function does not exist.
  uint64_t baseline_bytes = 0;
  uint64_t bytes = 0;
  /// The function's largest share of any cell's time; nothing if no profile saw it.
  std::optional<double> share;
  /// The functions that this one tail-calls. While they run, this function is not on the stack.
  Strings tail_calls;
};

/// A loaded file that differs between an arm and the baseline.
struct FileChange {
  std::string arm;
  Strings tiers;
  std::string file;
  std::vector<FunctionChange> functions;
  /// Why no function is listed.
  std::string remark;
  /// Empty where the file does not exist.
  std::string baseline_sha256;
  std::string sha256;
  /// Whether the file is linked code (a program or a shared library) rather than data.
  bool is_linked = false;
  /// Whether the file may differ outside `functions`: in data, or in code that has no symbols.
  bool has_unseen_changes = true;
  /// The GPU kernels and shaders that differ.
  Strings kernels;
};

/// A difference between the configuration of an arm and the baseline's.
struct BuildDifference {
  std::string arm;
  /// Such as "option GGML_OPENMP" or "compile flags of ggml-cpu-haswell".
  std::string subject;
  std::string baseline;
  std::string value;
};

struct StageTime {
  std::string stage;
  double seconds = 0;
};

/// The line count and digest of samples.jsonl when run.json was last written.
struct SamplesSeal {
  size_t lines = 0;
  std::string sha256;
};

enum class Status { complete, partial, invalid };

// The parts of a Run, in the order of the stages that fill them in.

/// What was asked for, and on which machine.
struct RunRequest {
  std::string name;
  std::string started;
  std::string version;
  Machine machine;
  std::vector<Prediction> predictions;
  MeasureSpec measure;
  /// bench.kind. Older results do not record it, and get this default.
  std::string kind = "llama-bench";
  std::vector<MatrixEntry> matrix;
  /// The name of the Slurm job that made the run, if there was one.
  std::string job;
  /// Whether the run only times existing commands.
  bool builds_nothing = false;
  bool is_sandboxed = false;
  /// bench.line, preceded by its environment variables as NAME=VALUE.
  Strings line;
  /// Secret values. This list is never stored, and the values are removed from all stored text.
  Strings secrets;
};

/// Where the arms' commits came from.
struct RunSources {
  std::string upstream;
  std::vector<Pin> pins;
  /// The commits that another arm has and the baseline lacks, newest first. Older results lack it.
  std::optional<std::vector<ChangeCommit>> commits;
  /// The branch that the change was cut from, if that is not the default branch.
  std::string base_branch;
  /// The files of a local upstream that were built with their uncommitted changes.
  Strings uncommitted;
  /// The fixes that upstream.contains requires.
  Strings fixes;
  /// The subject of the commit or patch by which two arms differ, if there is just one.
  std::string subject;

  bool is_reproducible() const {
    return uncommitted.empty() &&
           std::ranges::count(pins, PublicationStatus::unpublished, &Pin::standing) == 0;
  }
};

/// What is measured, and which code differs there.
struct RunScope {
  std::vector<Tier> tiers;
  /// Of the measured tiers, the one that the benchmark program would pick on this machine.
  std::string picked_tier;
  std::vector<Model> models;
  std::vector<Metric> metrics;
  std::vector<Cell> cells;
  std::vector<FileChange> file_changes;
};

/// What a reader needs in order to repeat the run.
struct RunInputs {
  /// The text of experiment.yaml, in a form that other people can run.
  std::string experiment;
  /// The text of each patch file in `experiment`, by path; empty if reports may not show it.
  Options patch_files;
};

/// The state of the run's result folder.
struct RunStorage {
  std::string id;
  /// `invalid` is never stored: the analysis derives it.
  Status status = Status::partial;
  /// The digests of the input files that arguments name. Each key is a digest of the file's path.
  Options argument_files;

  /// If the run began with the samples of a finished result, that result's id.
  std::string continues;
  /// Set when the run is loaded.
  std::optional<SamplesSeal> samples_seal;
  /// `bisection` and `corrections` are stored in files of their own.
  std::optional<Bisection> bisection;
  std::vector<Correction> corrections;
};

/// The timings and warnings that any stage can add to.
struct RunJournal {
  std::vector<StageTime> stage_times;
  Warnings warnings;
};

/// Everything about a run except its samples. It is stored before the first sample, as one flat
/// JSON object with the fields of all its parts.
struct Run : RunRequest, RunSources, RunScope, RunInputs, RunStorage, RunJournal {
  /// A digest of the resolved experiment, by which --resume finds its run.
  std::string fingerprint;
  std::vector<ArmRecord> arms;
  std::vector<BuildDifference> build_differences;
  std::optional<Survey> survey;
  std::vector<CheckRecord> checks;
  std::vector<Quality> quality;

  template <typename Part>
  void set_part(Part part) {
    static_cast<Part&>(*this) = std::move(part);
  }
};

}  // namespace ablab
