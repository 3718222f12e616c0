#include "lab/inputs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "bench/command.hpp"
#include "experiment/experiment.hpp"
#include "git/upstream.hpp"
#include "lab/lab.hpp"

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
  return experiment;
}

}  // namespace

std::string fingerprint(const Experiment& resolved, const Run& run) {
  Experiment lasting = resolved;
  const MeasureSpec defaults;
  lasting.measure.budget_s = defaults.budget_s;
  lasting.measure.max_pairs = defaults.max_pairs;
  lasting.measure.timeout_s = defaults.timeout_s;
  lasting.measure.cross_check.reset();
  lasting.measure.precision.reset();
  // The trees say what the changes do, wherever their patch files lie.
  lasting.upstream.patches.clear();
  for (ArmSpec& arm : lasting.arms) {
    arm.changes.clear();
  }
  Strings parts{to_yaml(anchored(lasting))};
  std::ranges::transform(run.arms, std::back_inserter(parts), &ArmRecord::tree);
  return hash_parts(parts);
}

void store_inputs(Experiment resolved, const Run& run, const fs::path& folder) {
  size_t number = 0;
  const auto copy_patches = [&](std::vector<Change>& changes) {
    for (Change& change : changes) {
      if (!change.patch.empty()) {
        const fs::path copy = fs::path("patches") / std::to_string(++number) / change.target;
        write_file(folder / copy, read_file(change.patch));
        change.patch = copy;
      }
    }
  };
  copy_patches(resolved.upstream.patches);
  for (ArmSpec& arm : resolved.arms) {
    copy_patches(arm.changes);
  }
  write_file(folder / "experiment.yaml", to_yaml(anchored(resolved)));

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
