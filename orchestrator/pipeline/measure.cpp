#include "pipeline/measure.hpp"

#include <fmt/format.h>

#include "pipeline/inputs.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/resume.hpp"
#include "planner/planner.hpp"
#include "platform/signals.hpp"

namespace ablab {
namespace {

constexpr const char* k_launch_failed = "launch-failed";

void take_pairs(const OpenResult& result, PipelineContext& context, const StopEarly& stop_early) {
  const auto& [prepared, folder] = result;
  Run& run = prepared.run;
  Planner planner(run, folder.load_samples(run));
  Launcher launcher(prepared, context.scratch.path(), folder.logs() / "launches.log");
  context.log.note(fmt::format("measuring {}", count_of(run.cells.size(), "cell")));
  bool is_first = true;
  // File times come from a coarse clock.
  const double start_s = now_s() - 0.02;
  while (const auto plan = planner.next_pair()) {
    const std::string cell = cell_name(run, plan->cell);
    context.log.progress(fmt::format("measuring {}: {} of {} finished", cell,
                                     planner.finished_cells(), count_of(run.cells.size(), "cell")),
                         planner.seconds_left());
    Warnings warnings;
    Pair pair = launcher.take_pair(*plan, warnings);
    pair.start_s = planner.spent_s();
    const auto fallback = planner.add(pair);
    folder.append(pair, fallback);
    if (std::exchange(is_first, false) && run.argument_files.empty()) {
      run.argument_files =
          digest_argument_files(prepared.experiment, context.cache, now_s() - start_s);
      folder.save(run);
    }
    if (fallback) {
      context.log.note(fmt::format("{} uses whole launches: {}", cell, *fallback));
    }
    // Later launches could only repeat a warning, perhaps with other figures each time.
    if (plan->kind == PairKind::warm_up && !warnings.empty()) {
      prepared.warn(warnings, context.log);
      folder.save(run);
    }
    if (stop_early && stop_early(planner.samples(), plan->cell)) {
      return;
    }
  }
}

}  // namespace

OpenResult open_result(PreparedExperiment& prepared, const PipelineContext& context,
                       const ResultFolder& folder, const std::optional<ResultFolder>& earlier) {
  Run& run = prepared.run;
  if (earlier) {
    const Run before = earlier->load_run();
    refuse_other_conditions(before, prepared, context.cache);
    run.argument_files = before.argument_files;
    for (const Warning& warning : before.warnings) {
      if (warning.code != k_launch_failed) {
        add_unique(run.warnings, warning);
      }
    }
    folder.continue_from(*earlier);
  }
  fs::remove(folder.json_report());
  store_inputs(prepared, folder.path());
  folder.save(run);
  return {prepared, folder};
}

std::exception_ptr measure(const OpenResult& result, PipelineContext& context,
                           const StopEarly& stop_early) {
  Run& run = result.prepared.run;
  std::exception_ptr failure;
  std::erase_if(run.warnings, [](const Warning& one) { return one.code == k_launch_failed; });
  try {
    take_pairs(result, context, stop_early);
    run.status = Status::complete;
  } catch (const std::exception& error) {
    failure = std::current_exception();
    context.log.record(error.what());
    if (!was_interrupted()) {
      run.warnings.push_back({k_launch_failed, split(error.what(), '\n').at(0)});
    }
  }
  result.folder.save(run);
  return failure;
}

}  // namespace ablab
