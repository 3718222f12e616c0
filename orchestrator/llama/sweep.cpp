#include "llama/sweep.hpp"

#include <fmt/format.h>

#include <cmath>

#include "llama/bench_inspector.hpp"
#include "llama/glance.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

constexpr double k_quick_sweep_s = 20;
constexpr double k_sweep_s = 40;
constexpr size_t k_quick_rows = 2;
constexpr size_t k_rows = 4;
/// A Screened::signal() above this counts as a clear speedup or slowdown.
constexpr double k_clear_signal = 0.06;

/// The cases that most people run. They are measured in full, as brief timings miss small effects.
std::vector<CellSpec> usual_cases(CellSpec workload, const Steering& steering) {
  if (!steering.tests.empty()) {
    return {workload};
  }
  workload.test = replace_pattern(workload.test, R"(\A[^@]+)", "");
  return {at_batch(workload, 1), at_batch(workload, 32)};
}

}  // namespace

std::string case_name(const CellSpec& cell) {
  return trim(fmt::format("{} {} {} {}", cell.tier == k_only_tier ? "" : cell.tier,
                          fs::path(cell.model).filename().string(), cell.test,
                          settings_text(cell.params)));
}

std::vector<CellSpec> sweep(Programs& bench, const Steering& steering,
                            const Strings& changed_functions,
                            const std::vector<CellSpec>& workloads, const fs::path& log,
                            Survey& survey) {
  const Experiment& experiment = bench.setup().experiment;
  const BenchInspector inspector(bench);
  size_t glances = 0;
  const auto take = [&](const CellSpec& spec) {
    bench.setup().observer.progress("screening " + case_name(spec), std::nullopt);
    Cell cell = cells_for(experiment, spec).at(0);
    cell.has_lockstep = inspector.why_unreachable(cell.tier).empty() && inspector.surely_fits(cell);
    // Generate the model now, so that the time taken by take_glance() does not include that.
    bench.model_file(cell);
    return take_glance(bench, cell, glances++ % 2 == 0, log);
  };
  const size_t threads =
      experiment.bench.threads.empty() ? bench.setup().cpus.default_threads() : 0;
  const Screening screening = screen(
      list_sweep(steering, bench.models().weight_types(), changed_functions, workloads, threads),
      steering.is_quick ? k_quick_sweep_s : k_sweep_s, take,
      steering.is_quick ? Until::first_loss : Until::end);
  survey.unscreened = screening.left_out;
  for (const Screened& one : screening.cases) {
    const Cell cell = cells_for(experiment, one.cell).at(0);
    survey.screened.push_back(
        {cell.tier, cell.model, cell.test, cell.threads, cell.params,
         std::isinf(one.log_ratio()) ? std::nullopt : std::optional(std::expm1(-one.log_ratio())),
         one.glances.size()});
  }

  const std::vector<Screened> extremes =
      choose_extremes(screening.cases, steering.is_quick ? k_quick_rows : k_rows);
  const auto is_clear = [](const Screened& one) {
    return one.glances.size() > 1 && std::abs(one.signal()) > k_clear_signal;
  };
  const bool has_answer = std::ranges::any_of(extremes, is_clear);
  std::vector<CellSpec> chosen;
  // With `is_quick`, measuring the cell stops early if it shows no regression.
  const auto add = [&](CellSpec cell, bool is_quick) {
    if (std::ranges::none_of(chosen, [&](CellSpec other) {
          other.is_quick = false;
          return other == cell;
        })) {
      cell.is_quick = is_quick;
      chosen.push_back(cell);
    }
  };
  for (const Screened& one : extremes) {
    // Unclear results are mostly noise. A quick review drops them when some other result is clear.
    if (is_clear(one) || !has_answer || !steering.is_quick) {
      add(one.cell, !is_clear(one));
    }
  }
  // Measure a cell for every workload, since each covers different changed code or another tier.
  for (const CellSpec& workload : workloads) {
    const bool is_first = &workload == workloads.data();
    const bool is_covered = std::ranges::any_of(extremes, [&](const Screened& one) {
      return one.cell.tier == workload.tier && is_clear(one) &&
             smallest_form(one.cell).model == smallest_form(workload).model;
    });
    std::vector<CellSpec> usual = usual_cases(workload, steering);
    usual.resize(is_covered ? 0 : (is_first && !has_answer ? usual.size() : 1));
    for (const CellSpec& cell : usual) {
      const bool is_quick = has_answer || (!is_first && workload.tier == workloads[0].tier);
      add(is_quick && steering.models.empty() ? smallest_form(cell) : cell, is_quick);
    }
  }
  return chosen;
}

}  // namespace ablab::llama
