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

/// The tier of a build without variant modules.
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
  /// The arm's own commit and tree, and the upstream commit it starts from. Empty if prebuilt.
  std::string commit;
  std::string tree;
  std::string base;
  /// What makes this arm, such as "revert 2dd84169d" or "GGML_OPENMP=OFF".
  Strings recipe;
  std::string compiler;
  Options cmake;
  /// From the baseline to this arm.
  std::string diff;
  /// The description of its GPU or other device, if it has one.
  std::string device;
  /// As Launch::placement, from its latest launch in the first cell.
  Options placement;
};

struct Tier {
  std::string name;
  Strings features;
  /// Why it has no rows; empty if it runs.
  std::string skipped;
  /// False for a prebuilt module, whose features no tree tells.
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
  /// Of every file that it loads.
  std::string code;
  /// Of its arguments and environment.
  std::string settings;

  bool operator==(const Identity&) const = default;
};

/// What is known of a launch's first repetition before any launch.
enum class FirstRepetition {
  /// It may be cold, and so may all of the cell's first launch.
  unknown,
  /// The benchmark warms itself up.
  warm,
  /// Only stored results have it. It means the same.
  cold,
};

struct Cell {
  std::string tier;
  /// Empty, and no threads, for a command.
  std::string model;
  std::string test;
  int threads = 0;
  /// By arm.
  std::vector<Identity> identities;
  /// Why its arms cannot be interleaved; empty if they can.
  std::string no_turns;
  /// Whether a launch can be asked for several repetitions.
  bool repeats = false;
  /// Those of bench.params, and the matrix entry.
  Options params;
  /// By arm; the baseline's is blank. Empty if the cell was not inspected.
  std::vector<Inspection> inspections;
  FirstRepetition first_repetition = FirstRepetition::unknown;
  /// As CellSpec::is_quick.
  bool is_quick = false;
  /// Whether its inspection is still to come. Until then, `inspections` hold only what the timed
  /// launches show.
  bool awaits_inspection = false;
  double inspection_s = 0;
  /// How many pairs each link layout gets.
  size_t pairs_in_layout = 1;
  /// Whether its arms are interleaved by lockstep, and not by turns.
  bool has_lockstep = false;
  /// What a launch needs so that a cost which recurs every few tokens has its share.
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
  /// Those of `cpus` that are E-cores.
  size_t efficiency_cpus = 0;
  /// The CPUs' worth of time that a control group allows.
  std::optional<double> cpu_quota;
  /// Nothing in results that were stored without it.
  std::optional<size_t> numa_nodes;
};

struct FunctionChange {
  std::string name;
  /// 0 where the function does not exist.
  uint64_t baseline_bytes = 0;
  uint64_t bytes = 0;
  /// Its largest share of a cell's time; nothing if no profile saw it.
  std::optional<double> share;
  /// The functions that it jumps to in the place of a call, which leaves it off their stacks.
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
  /// Whether it is a program or a shared library.
  bool is_linked = false;
  /// Whether it may differ in more than `functions`: in data, or in code that has no symbols.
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

/// The start of samples.jsonl, as it was when run.json was last written.
struct SamplesSeal {
  size_t lines = 0;
  std::string sha256;
};

enum class Status { complete, partial, invalid };

// The parts of a Run, in the order of the stages that find them.

/// What was asked for, and on which machine.
struct RunRequest {
  std::string name;
  std::string started;
  std::string version;
  Machine machine;
  std::vector<Prediction> predictions;
  MeasureSpec measure;
  /// bench.kind. The first results were stored without it.
  std::string kind = "llama-bench";
  std::vector<MatrixEntry> matrix;
  /// The name of the Slurm job that made it, if one did.
  std::string job;
  /// Whether it only times commands that were already there.
  bool builds_nothing = false;
  bool is_sandboxed = false;
  /// bench.line, after its variables.
  Strings line;
  /// Never stored, and taken out of all that is.
  Strings secrets;
};

/// Where the arms' commits came from.
struct RunSources {
  std::string upstream;
  std::vector<Pin> pins;
  /// Those that another arm has and the baseline lacks, newest first. Nothing in results that were
  /// stored without them.
  std::optional<std::vector<ChangeCommit>> commits;
  /// The branch that the change was cut from, if that is not the default branch.
  std::string base_branch;
  /// The files of a local upstream that were built as they lay in its checkout.
  Strings uncommitted;
  /// Those of upstream.contains.
  Strings fixes;
  /// Of the commit or patch by which two arms differ, if there is just one.
  std::string subject;

  bool is_reproducible() const {
    return uncommitted.empty() &&
           std::ranges::count(pins, PublicationStatus::unpublished, &Pin::standing) == 0;
  }
};

/// What is measured, and which code differs there.
struct RunScope {
  std::vector<Tier> tiers;
  /// Which of the measured tiers the benchmark loads when it has them all.
  std::string picked_tier;
  std::vector<Model> models;
  std::vector<Metric> metrics;
  std::vector<Cell> cells;
  std::vector<FileChange> file_changes;
};

/// What a reader needs in order to run it again.
struct RunInputs {
  /// The text of experiment.yaml, as readers can run it.
  std::string experiment;
  /// The patch files that `experiment` names, by path. One that reports may not show is empty.
  Options patch_files;
};

/// The state of its result folder.
struct RunStorage {
  std::string id;
  /// `invalid` is never stored: the analysis derives it.
  Status status = Status::partial;
  /// The digests of the files that arguments name and launches only read, by a digest of the path.
  Options argument_files;

  /// The id of the finished result whose samples it began with, if it did.
  std::string continues;
  /// Set when the run is loaded.
  std::optional<SamplesSeal> samples_seal;
  /// Each stored in a file of its own.
  std::optional<Bisection> bisection;
  std::vector<Correction> corrections;
};

/// What every stage has to tell.
struct RunJournal {
  std::vector<StageTime> stage_times;
  Warnings warnings;
};

/// All that is known of a run besides its samples. Stored before the first sample, with the fields
/// of all parts side by side.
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
