#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "pipeline/cells.hpp"
#include "pipeline/isolation.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

void prepare_entry(MatrixEntryBuilds& entry, PreparedExperiment& prepared,
                   PipelineContext& context) {
  const double start_s = now_s();
  const PreparedBenchmark& benchmark =
      prepared.benchmarks.emplace_back(prepare_benchmark(entry, context));
  if (!std::ranges::equal(benchmark.metrics, prepared.benchmarks[0].metrics, {}, &Metric::name,
                          &Metric::name)) {
    throw Refusal(
        fmt::format("under '{}' the program reports other metrics than under '{}'. "
                    "Filter them to a common set.",
                    entry.name, prepared.entries[0].name));
  }
  entry.tiers = benchmark.tiers;
  entry.listed_cells = benchmark.cells;
  prepared.warn(benchmark.warnings, context.log);
  if (!prepared.options.brief) {
    append(prepared.run.file_changes, list_changed_code(entry, benchmark, context.cache));
  }
  prepared.time_stage(entry.label("prepare"), start_s);
}

void identify_cells(PreparedExperiment& prepared, const Cache& cache) {
  std::map<std::pair<size_t, std::string>, std::vector<Identity>> by_entry_and_tier;
  for (Cell& cell : prepared.run.cells) {
    const size_t entry = entry_of(prepared.entries, cell);
    const PreparedBenchmark& benchmark = prepared.benchmarks[entry];
    std::vector<Identity>& identities = by_entry_and_tier[{entry, cell.tier}];
    for (size_t arm = identities.size(); arm < benchmark.arms.size(); ++arm) {
      identities.push_back(identify(benchmark.arms[arm], cell.tier, cache));
    }
    cell.identities = identities;
    cell.no_turns = benchmark.no_turns;
    if (benchmark.first_repetition != nullptr) {
      cell.first_repetition = benchmark.first_repetition(cell);
    }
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

PreparedBenchmark prepare_benchmark(const MatrixEntryBuilds& entry, PipelineContext& context) {
  return benchmark_kind(entry.experiment)
      .prepare({entry.experiment, entry.variants, entry.tiers, entry.subject->stager(),
                CpuPool(entry.experiment.measure.cpus), context.cache, context.log,
                context.scratch.path(), entry.logs / "probes.log"});
}

PreparedExperiment prepare(BuiltExperiment built, PipelineContext& context) {
  std::vector<MatrixEntryBuilds> entries = std::move(built.entries);
  PreparedExperiment prepared{std::move(built), std::move(entries)};
  for (MatrixEntryBuilds& entry : prepared.entries) {
    prepare_entry(entry, prepared, context);
  }
  Run& run = prepared.run;
  const PreparedBenchmark& first = prepared.benchmarks[0];
  run.metrics = with_peak_memory(first.metrics);
  run.models = first.models;
  run.picked_tier = first.picked_tier;
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    run.arms[arm].device = first.arms[arm].device;
  }
  list_cells(prepared.entries, prepared);
  identify_cells(prepared, context.cache);
  for (const auto review : {find_idle_predictions, warn_if_all_controls, review_predictions}) {
    prepared.warn(review(run), context.log);
  }
  return prepared;
}

}  // namespace ablab
