#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "pipeline/cells.hpp"
#include "pipeline/isolation.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

void identify_cells(PreparedExperiment& prepared, const Cache& cache) {
  std::map<std::pair<std::string, std::string>, std::vector<Identity>> by_entry_and_tier;
  for (Cell& cell : prepared.run.cells) {
    const PreparedEntry& entry = prepared.entry_of(cell);
    const std::vector<PreparedArm>& arms = entry.benchmark->findings().arms;
    std::vector<Identity>& identities = by_entry_and_tier[{entry.name, cell.tier}];
    for (size_t arm = identities.size(); arm < arms.size(); ++arm) {
      identities.push_back(identify(arms[arm], cell.tier, cache));
    }
    cell.identities = identities;
  }
}

void expect_same_metrics(const PreparedEntry& entry, const PreparedEntry& first) {
  if (!std::ranges::equal(entry.benchmark->findings().metrics, first.benchmark->findings().metrics,
                          {}, &Metric::name, &Metric::name)) {
    throw Refusal(
        fmt::format("under '{}' the program reports other metrics than under '{}'. "
                    "Filter them to a common set.",
                    entry.name, first.name));
  }
}

Warnings warn_if_all_controls(const Run& run) {
  if (!std::ranges::all_of(run.cells, &Cell::is_all_controls)) {
    return {};
  }
  return {{"all-controls",
           run.builds_nothing
               ? "The commands are the same, so this measures only noise."
               : "In every row, both sides load identical code with the same "
                 "settings, so this measures only noise. Check that the change is in code "
                 "that gets compiled for this CPU, and that a command names {build}."}};
}

}  // namespace

BenchmarkSetup benchmark_setup(const Experiment& experiment, const MatrixEntryBuilds& entry,
                               PipelineContext& context) {
  return {experiment,
          entry.variants,
          entry.tiers,
          entry.subject->stager(),
          CpuPool(experiment.measure.cpus),
          context.cache,
          context.log,
          context.scratch.path(),
          entry.logs / "probes.log"};
}

PreparedExperiment prepare(const PinnedExperiment& pinned, const CompiledBuilds& builds,
                           PipelineContext& context) {
  PreparedExperiment prepared{pinned};
  // A bisection tolerates CMake options that differ between commits, but an ordinary run does not.
  // Add those options to build.allow, so that the stored experiment can be rerun.
  for (const std::string& option : builds.undeclared_options) {
    add_unique(prepared.experiment.build.allow, option);
  }
  Run& run = prepared.run = describe_run(pinned, builds);
  run.set_part(RunScope{});
  for (const MatrixEntryBuilds& built : builds.entries) {
    const double start_s = now_s();
    BenchmarkSetup setup = benchmark_setup(pinned.experiment, built, context);
    setup.only_metric = pinned.options.only_metric;
    PreparedEntry& entry = prepared.entries.emplace_back(
        PreparedEntry{built, benchmark_kind(pinned.experiment).prepare(setup)});
    expect_same_metrics(entry, prepared.entries[0]);
    const Findings& findings = entry.benchmark->findings();
    entry.tiers = findings.tiers;
    add_warnings(run, findings.warnings, context.log);
    add_cells(run, entry, findings.cells, pinned);
    if (!pinned.options.brief) {
      append(run.file_changes, list_changed_code(entry, findings, context.cache));
    }
    add_stage_time(run, entry.label("prepare"), start_s);
  }
  const Findings& first = prepared.entries[0].benchmark->findings();
  run.metrics = with_peak_memory(first.metrics);
  run.models = first.models;
  run.picked_tier = first.picked_tier;
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    run.arms[arm].device = first.arms[arm].device;
  }
  identify_cells(prepared, context.cache);
  for (const auto review : {find_idle_predictions, warn_if_all_controls, review_predictions}) {
    add_warnings(run, review(run), context.log);
  }
  return prepared;
}

}  // namespace ablab
