#include "jobs/doctor.hpp"

#include "analysis/analyse.hpp"
#include "judge/evidence.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/sandboxing.hpp"
#include "platform/lock.hpp"

namespace ablab {
namespace {

ScheduleNoise noise_of(Schedule schedule, Pairs pairs) {
  Summary ratios = log_ratios(pairs, {1, 0});
  ratios.count = std::max<size_t>(static_cast<size_t>(60 / mean_wall_s(pairs)), 2);
  return {schedule, pairs.size(), ratios.sd, ratios.of_mean().half_width(0.05)};
}

}  // namespace

std::vector<ToolCheck> check_tools() {
  std::vector<ToolCheck> tools{{"git", "", true, "applies patch files"},
                               {"cmake", "", true, "configures the sides"},
                               {"ninja", "", true, "builds the sides"},
                               {"cc", "", true, "compiles C"},
                               {"c++", "", true, "compiles C++"},
                               {"ldd", "", true, "finds a side's libraries"},
                               {"ccache", "", false, "shares objects between builds"},
                               {"objdump", "", false, "lists the changed functions"},
                               {"bwrap", "", false, "keeps strangers' code in a sandbox"}};
  for (ToolCheck& tool : tools) {
    if (find_program(tool.name)) {
      tool.version = trim(split(tool_output({tool.name, "--version"}) + " ", '\n')[0]);
    }
  }
  return tools;
}

Diagnosis diagnose(const Strings& workload, double seconds, const Workspace& workspace) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  Observer silent;
  PipelineContext context(workspace.cache, silent);
  const ScratchFolder empty(context.scratch.path());
  const Experiment experiment{
      .name = "doctor",
      .arms = {{.name = "a", .prebuilt = empty.path()}, {.name = "b", .prebuilt = empty.path()}},
      .bench = {.kind = "command", .run = workload}};
  const fs::path& logs = context.scratch.path();
  PreparedExperiment prepared = make_ready(pin(experiment, context), context, logs);
  Run& run = prepared.run;
  run.warnings.clear();

  Launcher launcher(prepared, context.scratch.path(), logs / "launches.log");
  Samples samples(1);
  CellSamples& cell = samples[0];
  const double start_s = now_s();
  const auto take = [&](PairKind kind) {
    Pair pair = launcher.take_pair(plan_pair(run, 0, cell, kind), run.warnings);
    pair.start_s = now_s() - start_s - pair.wall_s;
    cell.add(std::move(pair));
  };
  take(PairKind::warm_up);
  while (cell.interleaved.size() < run.measure.min_pairs || now_s() < start_s + seconds) {
    workspace.observer.progress("timing one program against itself",
                                std::max(start_s + seconds - now_s(), 0.0));
    take(PairKind::launches);
    take(PairKind::turns);
  }

  const Analysis analysis = analyse(run, samples);
  return {
      check_tools(),
      run.machine,
      {noise_of(Schedule::launches, cell.launches), noise_of(Schedule::turns, cell.interleaved)},
      analysis.other_cpus,
      analysis.steal,
      analysis.warnings,
      sandbox_obstacle()};
}

}  // namespace ablab
