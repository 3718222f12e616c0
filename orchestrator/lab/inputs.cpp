#include "lab/inputs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "bench/command.hpp"
#include "experiment/experiment.hpp"
#include "git/upstream.hpp"

namespace ablab {

namespace {

/// Fit to be stored in another folder than the one that {experiment} meant, and to be passed on.
Experiment anchored(Experiment experiment) {
  const auto anchor = [&](Strings& words) {
    for (std::string& word : words) {
      word = fill_placeholders(word, {{"experiment", experiment.folder.string()}});
    }
  };
  experiment.upstream.url = git::without_credentials(experiment.upstream.url);
  anchor(experiment.bench.run);
  anchor(experiment.bench.args);
  for (ArmSpec& arm : experiment.arms) {
    arm.url = git::without_credentials(arm.url);
    anchor(arm.args);
  }
  for (CheckSpec& check : experiment.checks) {
    anchor(check.run);
  }
  return experiment;
}

}  // namespace

std::string fingerprint(const Experiment& resolved, const Run& run) {
  Experiment lasting = resolved;
  const MeasureSpec defaults;
  lasting.measure.budget_s = defaults.budget_s;
  lasting.measure.max_pairs = defaults.max_pairs;
  lasting.measure.timeout_s = defaults.timeout_s;
  lasting.bench.startup_s = BenchSpec{}.startup_s;
  lasting.measure.cross_check.reset();
  lasting.measure.precision.reset();
  // The trees say what the changes do, wherever their patch files lie.
  lasting.upstream.patches.clear();
  for (ArmSpec& arm : lasting.arms) {
    arm.changes.clear();
  }
  for_each_change(lasting, [](Change& change) {
    change.patch = change.patch.empty() ? "" : hash_file(change.patch);
  });
  Strings parts{to_yaml(anchored(lasting))};
  std::ranges::transform(run.arms, std::back_inserter(parts), &ArmRecord::tree);
  return hash_parts(parts);
}

void store_inputs(Lab& lab, const fs::path& folder) {
  Run& run = lab.run();
  Experiment resolved = lab.resolved();
  size_t number = 0;
  for_each_change(resolved, [&](Change& change) {
    if (!change.patch.empty()) {
      const fs::path copy = fs::path("patches") / std::to_string(++number) / change.target;
      write_file(folder / copy, read_file(change.patch));
      change.patch = copy;
    }
  });
  run.experiment = to_yaml(anchored(resolved));
  write_file(folder / "experiment.yaml", run.experiment);
  for (const auto& [arm, diff] : lab.sources().unpublished_diffs()) {
    write_file(folder / "unpublished" / (arm_file_name(run, arm) + ".patch"), diff);
  }
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    if (!run.arms[arm].diff.empty()) {
      write_file(
          folder / (run.arms.size() == 2 ? "change.patch"
                                         : fmt::format("change-{}.patch", arm_file_name(run, arm))),
          run.arms[arm].diff);
    }
  }
}

}  // namespace ablab
