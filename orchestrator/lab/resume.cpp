#include "lab/resume.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "measure/planner.hpp"

namespace ablab {

ResultFolder find_run_to_resume(const Run& run, const fs::path& results) {
  std::vector<ResultFolder> folders = ResultFolder::list(results);
  std::ranges::reverse(folders);
  std::optional<std::string> namesake;
  for (const ResultFolder& folder : folders) {
    if (!has_text(folder.id(), ResultFolder::id_part(run.name)) &&
        !has_text(folder.id(), slug(run.name))) {
      continue;
    }
    const Run stored = folder.load_run();
    if (stored.fingerprint == run.fingerprint) {
      return folder;
    }
    if (stored.name == run.name && !namesake) {
      namesake = folder.id();
    }
  }
  if (namesake) {
    throw Refusal(fmt::format(
        "cannot resume {0}: the experiment or its commits have changed since. Repeat the --set "
        "options of that run, or resume its own experiment.yaml; or start again without --resume.",
        *namesake));
  }
  throw InputError(fmt::format("there is no run of '{}' in {} to resume. Run without --resume.",
                               run.name, results.string()));
}

void expect_more_to_do(const ResultFolder& earlier, const MeasureSpec& measure) {
  Run run = earlier.load_run();
  const bool only_unsaved =
      run.status == Status::partial && run.measure.budget_s == measure.budget_s;
  run.measure = measure;
  const Planner planner(run, earlier.load_samples(run));
  if (!planner.next_step() && planner.finished_cells() < run.cells.size() && !only_unsaved) {
    throw InputError(
        fmt::format("measure.budget includes the {} that {} has spent. Raise it above that.",
                    format_duration(planner.spent_s()), earlier.id()));
  }
}

void expect_same_conditions(const Run& earlier, const Run& run) {
  const auto refuse_unless = [&](bool same, const char* what) {
    if (!same) {
      throw Refusal(
          fmt::format("cannot resume {}: {} changed since. Run without --resume to start "
                      "again.",
                      earlier.id, what));
    }
  };
  const auto identify = [](const Machine& one) { return std::tie(one.cpu, one.cpus, one.kernel); };
  refuse_unless(identify(earlier.machine) == identify(run.machine), "the machine has");
  refuse_unless(std::ranges::equal(earlier.models, run.models, {}, &Model::sha256, &Model::sha256),
                "a model has");
  refuse_unless(std::ranges::equal(earlier.metrics, run.metrics, {}, &Metric::name, &Metric::name),
                "the metrics have");
  refuse_unless(
      std::ranges::equal(earlier.arms, run.arms, {}, &ArmRecord::device, &ArmRecord::device),
      "a device has");
  refuse_unless(
      std::ranges::equal(earlier.cells, run.cells, {}, &Cell::identities, &Cell::identities),
      "the programs have");
}

}  // namespace ablab
