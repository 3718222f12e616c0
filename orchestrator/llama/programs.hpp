#pragma once

#include "ggml/probe.hpp"
#include "llama/models.hpp"
#include "llama/offload.hpp"

namespace ablab::llama {

constexpr const char* k_unnamed_gpu = "it may use a GPU that the experiment does not name";

/// Returns one cell for each thread count.
std::vector<Cell> cells_for(const Experiment& experiment, const CellSpec& spec);
/// Returns the cells of bench.cells, or else one for each combination of model, thread count,
/// parameters and test.
std::vector<Cell> model_cells(const Experiment& experiment);

/// What probing has shown of one arm's llama-bench or llama-server.
struct ProbedArm {
  ggml::ProbedProgram program;
  /// The arm's arguments, with the paths of generated models filled in.
  Strings arguments;
  /// The devices to which the model's layers are offloaded.
  Devices devices;
  std::string help;
  /// The arguments that make the program log where it put the layers.
  Strings logging;
};

/// How to probe llama-bench or llama-server, which differ in these respects.
struct ProgramHabits {
  /// Arguments that make the program load its backends and exit.
  Strings idle_arguments;
  /// Sets of arguments that may make the program log where it puts the layers. The first set that
  /// works is used.
  std::vector<Strings> logging;
  /// Runs the command until it has loaded its model.
  std::function<ProcessResult(Command&)> load_model;
};

/// What llama-bench and llama-server share: each arm's program, and the models. The constructor
/// starts each program in every tier, to check that it loads.
class Programs : public PreparedBenchmark {
public:
  const ModelGenerator& models() const { return m_models; }
  const std::vector<ProbedArm>& arms() const { return m_arms; }
  /// Whether any arm offloads layers to a device.
  bool has_device() const {
    return std::ranges::any_of(m_arms, [](const ProbedArm& arm) { return !arm.devices.empty(); });
  }
  /// The arguments that the experiment asks for in this cell, except the model, threads and test.
  Strings cell_arguments(const Cell& cell, const ProbedArm& arm) const;
  fs::path model_file(const Cell& cell) const;

protected:
  Programs(const BenchmarkSetup& setup, ProgramHabits habits);

  bool has_line() const { return !m_setup.experiment.bench.line.empty(); }
  /// Returns the command for the staged program: the cell's model and threads, then
  /// `own_arguments`, then cell_arguments().
  Command command_for(const TrialRequest& request, const Strings& own_arguments) const;
  /// Throws Refusal if the launch loaded the wrong libraries or used the wrong device.
  void verify(const TrialRequest& request, const ProcessResult& finished) const;
  /// Explains why the arms cannot share the device's memory, judging by the log of `finished`.
  /// Returns an empty string if they can, or if they are already running together in lockstep.
  std::string why_devices_are_too_small(const PairPlan& plan, const ProcessResult& finished) const;

private:
  void provide_models();
  void probe_arm(const Variant& variant);
  void expect_gpu_for_line();
  void respell(ProbedArm& arm, const std::string& name) const;
  /// Lists the arm's devices, with those that the program prefers first.
  Devices find_devices(ProbedArm& arm, const ggml::StagedProgram& staged) const;

  ProgramHabits m_habits;
  ModelGenerator m_models{m_setup};
  std::vector<ProbedArm> m_arms;
  /// Each model's file, by the name that reports use.
  std::map<std::string, fs::path> m_model_files;
};

}  // namespace ablab::llama
