#pragma once

#include "bench/inspection.hpp"
#include "bench/subject.hpp"
#include "bench/trial.hpp"
#include "experiment/kind.hpp"
#include "platform/machine.hpp"
#include "store/cache.hpp"

namespace ablab {

/// The inputs for preparing a benchmark. Its variants are the built arms of one matrix entry.
struct BenchmarkSetup {
  Experiment experiment;
  /// By arm.
  std::vector<Variant> variants;
  std::vector<Tier> tiers;
  std::shared_ptr<const Stager> stager;
  CpuPool cpus;
  Cache& cache;
  Observer& observer;
  /// The folder and the log file for launches that only find out what a program loads or can do.
  fs::path scratch;
  fs::path log;
  /// If the program prints several named cases and one has this name, only that one is measured.
  std::string only_metric;
};

struct PreparedArm {
  /// The experiment's arguments for this arm, which checks get as {args}.
  Strings arguments;
  /// Everything apart from code that can make this arm's launches differ from another arm's.
  Strings settings;
  /// The description of its GPU or other device, if it has one.
  std::string device;
  /// For each tier, the files that a launch loads. If two arms have equal files and settings, any
  /// measured difference between them is an error of measurement.
  std::map<std::string, NamedFiles> loaded_files;
  /// The GPUs that the arm uses, each identified by its PCI id if known, or else by its name.
  Strings gpus;
};

/// What ablab has learned from trial launches of the built programs.
struct Findings {
  /// The tiers of the BenchmarkSetup. Any that failed to load are marked as skipped.
  std::vector<Tier> tiers;
  /// The tier that the program picks by itself when all tiers are available.
  std::string picked_tier;
  /// The cells to measure in each tier, completed with what the trial launches showed.
  std::vector<Cell> cells;
  /// The metrics to measure. Peak memory is not listed, because every benchmark gets it anyway.
  std::vector<Metric> metrics;

  std::vector<PreparedArm> arms;
  std::vector<Model> models;
  /// All files of the models. Checks get the first as {model}.
  std::vector<fs::path> model_files;
  /// Whether launches read the variants' source folders.
  bool reads_sources = false;

  /// The default explanation to report if the arms' outputs were not compared.
  std::string output_remark;
  Warnings warnings;
};

/// A benchmark that is ready to launch. The constructor of each subclass runs the programs to fill
/// in findings().
class PreparedBenchmark {
public:
  explicit PreparedBenchmark(const BenchmarkSetup& setup)
      : m_setup(setup),
        m_findings{.tiers = setup.tiers, .metrics = setup.experiment.bench.metrics} {}
  PreparedBenchmark(const PreparedBenchmark&) = delete;
  PreparedBenchmark& operator=(const PreparedBenchmark&) = delete;
  virtual ~PreparedBenchmark() = default;

  const BenchmarkSetup& setup() const { return m_setup; }
  const Findings& findings() const { return m_findings; }

  /// Splits the pair's metrics into groups. Each arm is launched once for each group.
  virtual std::vector<std::vector<size_t>> split(const PairPlan& plan) const {
    return {plan.metrics};
  }
  virtual Trial make_trial(const TrialRequest& request) = 0;
  /// Runs the commands, given in the plan's order, in lockstep: each pauses itself to let the
  /// others run. If one fails, the others are killed and get empty, ok() results.
  virtual std::vector<TimedLaunch> run_in_lockstep(
      const Cell& /*cell*/, const PairPlan& /*plan*/,
      const std::vector<TimeSlicedCommand>& /*commands*/) {
    throw std::logic_error("this kind of benchmark has no lockstep");
  }
  /// Returns one inspection for each arm.
  virtual std::vector<ArmInspection> inspect(const InspectionRequest& request) {
    return profile_launches(request);
  }

  /// Measures bench.perplexity. Returns a Quality for each arm that differs from the baseline. The
  /// caller must set Quality::cell.
  virtual std::vector<Quality> measure_quality(const Cell& /*cell*/, const fs::path& /*log*/) {
    return {};
  }

  /// Why the cell's arms must not run at the same time; empty if they may. It may launch the arms
  /// to find out.
  virtual std::string find_conflict_in(const Cell& /*cell*/) { return {}; }

protected:
  /// `no_turns` says why the arms cannot be interleaved, and is empty if they can.
  void set_cells(std::vector<Cell> cells, const std::string& no_turns);

  const BenchmarkSetup m_setup;
  Findings m_findings;
};

/// One value of bench.kind. pipeline/kinds.cpp lists them.
struct BenchmarkKind {
  KindSyntax syntax;
  /// The cells of one tier, as far as they are known before anything is built.
  std::vector<Cell> (*cells)(const Experiment&) = nullptr;
  std::unique_ptr<PreparedBenchmark> (*prepare)(const BenchmarkSetup&) = nullptr;
};

template <typename Benchmark>
std::unique_ptr<PreparedBenchmark> prepare_as(const BenchmarkSetup& setup) {
  return std::make_unique<Benchmark>(setup);
}

constexpr const char* k_gpu_keeps_running = "a GPU works on while its process is paused";

/// Whether any arm loads a file whose name fits the pattern.
bool loads_file(const std::vector<PreparedArm>& arms, const std::string& pattern);

/// An arm's arguments and variables, for PreparedArm::settings.
Strings declared_settings(const Strings& arguments, const ArmSpec& arm);

/// Runs an untimed command while the benchmark is being prepared, and logs its output.
ProcessResult run_probe(const BenchmarkSetup& setup, Command command, double timeout_s);

}  // namespace ablab
