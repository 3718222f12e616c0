#pragma once

#include "bench/inspection.hpp"
#include "bench/subject.hpp"
#include "bench/trial.hpp"
#include "experiment/kind.hpp"
#include "platform/machine.hpp"
#include "store/cache.hpp"

namespace ablab {

/// What a benchmark is prepared from: the built variants of one matrix entry.
struct BenchmarkSetup {
  Experiment experiment;
  /// By arm.
  std::vector<Variant> variants;
  std::vector<Tier> tiers;
  std::shared_ptr<const Stager> stager;
  CpuPool cpus;
  Cache& cache;
  Observer& observer;
  /// For launches that only find out what a program loads or can do, and for their log.
  fs::path scratch;
  fs::path log;
};

struct PreparedArm {
  /// The experiment's arguments for this arm, which checks get as {args}.
  Strings arguments;
  /// All but its code by which its launches may differ from another arm's.
  Strings settings;
  /// The description of its GPU or other device, if it has one.
  std::string device;
  /// By tier, the files that a launch loads. Arms with equal files and settings are controls.
  std::map<std::string, NamedFiles> loaded_files;
  /// The GPUs that it computes on, each by its PCI id if that is known, or else by its name.
  Strings gpus;
};

/// A benchmark that is ready to launch.
struct PreparedBenchmark {
  /// The setup's, with those marked that turned out not to load.
  std::vector<Tier> tiers;
  /// Without peak memory, which every kind gets.
  std::vector<Metric> metrics;
  std::vector<PreparedArm> arms;
  /// Why turns cannot be used; empty if they can.
  std::string no_turns;
  std::vector<Model> models;
  /// Those that launches read besides their code, such as models.
  std::vector<fs::path> input_files;
  /// Which of the tiers the program loads when it has them all.
  std::string picked_tier;
  /// For checks, beyond those that every variant has.
  Options placeholders;
  /// Whether launches read the variants' source folders.
  bool reads_sources = false;
  Warnings warnings;
  MakeTrial make_trial;
  /// Null if nothing is known of any cell's.
  FirstRepetition (*first_repetition)(const Cell&) = nullptr;
  /// By arm.
  std::function<std::vector<ArmInspection>(const InspectionRequest&)> inspect = profile_launches;
  /// Why outputs cannot be compared, if neither `inspect` nor the launches give them.
  std::string output_remark;
  /// Those of one tier, if only the built program can list them.
  std::vector<Cell> cells;
  /// For `review`, if it can choose this kind's cells: the profiles of one launch of each arm with
  /// so many repetitions, and the types that generated models can have.
  std::function<std::vector<Profile>(const InspectionRequest&, size_t)> profile_once;
  std::function<Strings()> weight_types;
};

/// One value of bench.kind. pipeline/kinds.cpp lists them.
struct BenchmarkKind {
  KindSyntax syntax;
  /// The cells of one tier, which is filled in later. They are known before anything is built,
  /// or stand for those that PreparedBenchmark::cells will list.
  std::vector<Cell> (*cells)(const Experiment&) = nullptr;
  PreparedBenchmark (*prepare)(const BenchmarkSetup&) = nullptr;
};

constexpr const char* k_gpu_keeps_running = "a GPU works on while its process is paused";

/// Whether any arm loads a file whose name fits the pattern.
bool loads_file(const std::vector<PreparedArm>& arms, const std::string& pattern);

/// An arm's arguments and variables, for PreparedArm::settings.
Strings declared_settings(const Strings& arguments, const ArmSpec& arm);

/// Runs a command of the setup that measures nothing, and logs its output.
ProcessResult run_probe(const BenchmarkSetup& setup, Command command, double timeout_s);

}  // namespace ablab
