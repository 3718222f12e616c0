#pragma once

#include "ggml/probe.hpp"
#include "llama/models.hpp"
#include "llama/offload.hpp"

namespace ablab::llama {

constexpr const char* k_unnamed_gpu = "it may use a GPU that the experiment does not name";

/// One for each thread count.
std::vector<Cell> cells_for(const Experiment& experiment, const CellSpec& spec);
/// Those of bench.cells, or else one for each model, thread count, combination of parameters and
/// test.
std::vector<Cell> model_cells(const Experiment& experiment);

/// What probing has shown of one arm's llama-bench or llama-server.
struct ProbedArm {
  ggml::ProbedProgram program;
  /// With the paths of generated models filled in.
  Strings arguments;
  /// Those that the model's layers move to.
  Devices devices;
  std::string help;
  /// The arguments that make it log where the layers went.
  Strings logging;
};

/// How a kind's program is asked about itself.
struct ProgramHabits {
  /// They make it load its backends and exit.
  Strings idle_arguments;
  /// Each may make it log where a model's layers go. The first that does is used.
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
  /// Whether any arm moves layers to one.
  bool has_device() const {
    return std::ranges::any_of(m_arms, [](const ProbedArm& arm) { return !arm.devices.empty(); });
  }
  /// All that the experiment asks for in this cell, but for the model, the threads and the test.
  Strings cell_arguments(const Cell& cell, const ProbedArm& arm) const;
  fs::path model_file(const Cell& cell) const;

protected:
  Programs(const BenchmarkSetup& setup, ProgramHabits habits);

  bool has_line() const { return !m_setup.experiment.bench.line.empty(); }
  /// The staged program with the cell's model and threads, then `own_arguments`, then all that the
  /// experiment asks for.
  Command command_for(const TrialRequest& request, const Strings& own_arguments) const;
  /// Throws Refusal if the launch ran other code, or on another device, than was asked for.
  void verify(const TrialRequest& request, const ProcessResult& finished) const;
  /// What the log of a launch that ran alone says against loading all arms together.
  std::string why_devices_are_too_small(const PairPlan& plan, const ProcessResult& finished) const;

private:
  void provide_models();
  void probe_arm(const Variant& variant);
  void respell(ProbedArm& arm, const std::string& name) const;
  /// Those that the program prefers come first.
  Devices find_devices(ProbedArm& arm, const ggml::StagedProgram& staged) const;

  ProgramHabits m_habits;
  ModelGenerator m_models{m_setup};
  std::vector<ProbedArm> m_arms;
  /// By the name that reports use.
  std::map<std::string, fs::path> m_model_files;
};

}  // namespace ablab::llama
