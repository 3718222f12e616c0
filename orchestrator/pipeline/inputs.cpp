#include "pipeline/inputs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "bench/command.hpp"
#include "experiment/experiment.hpp"
#include "git/upstream.hpp"

namespace ablab {

namespace {

/// Fit to be stored in another folder than the one that {experiment} meant, and to be passed on.
Experiment anchored(Experiment experiment) {
  const auto anchor = [&](Strings& argv) {
    for (std::string& word : argv) {
      word = fill_placeholders(word, {{"experiment", experiment.folder.string()}});
    }
  };
  for_each_url(experiment, [](std::string& url) { url = git::without_credentials(url); });
  anchor(experiment.bench.run);
  anchor(experiment.bench.args);
  for (ArmSpec& arm : experiment.arms) {
    anchor(arm.args);
  }
  for (CheckSpec& check : experiment.checks) {
    anchor(check.run);
  }
  return experiment;
}

/// ObjectsBySource do not have a local clone, but they have its remote.
Experiment with_public_url(Experiment experiment, const std::vector<Pin>& pins) {
  Strings sources;
  for (const Pin& pin : pins) {
    if (pin.submodule.empty() && experiment.arms[pin.arm].url.empty()) {
      add_unique(sources, pin.source);
    }
  }
  if (sources.size() == 1 && has_text(sources[0], ":") && !has_text(sources[0], " ")) {
    experiment.upstream.url = sources[0];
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
  lasting.build.timeout_s = BuildSpec{}.timeout_s;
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
  // A job that is requeued on another node, or after an upgrade, starts a result of its own.
  if (!resolved.job.name.empty()) {
    append(parts, {resolved.job.name, resolved.job.node, run.machine.kernel});
  }
  return hash_parts(parts);
}

Experiment store_experiment(Experiment resolved, const fs::path& folder) {
  size_t number = 0;
  for_each_change(resolved, [&](Change& change) {
    if (!change.patch.empty()) {
      const fs::path copy = fs::path("patches") / std::to_string(++number) / change.target;
      write_file(folder / copy, read_file(change.patch), Durable::yes);
      change.patch = copy;
    }
  });
  resolved = anchored(std::move(resolved));
  write_file(folder / "experiment.yaml", to_yaml(resolved), Durable::yes);
  return resolved;
}

void store_inputs(Lab& lab, const fs::path& folder) {
  Run& run = lab.run();
  const Experiment stored = store_experiment(lab.resolved(), folder);
  run.experiment =
      (fs::exists(folder / "patches") ? "# patches/ is in the result's folder.\n" : "") +
      to_yaml(with_public_url(stored, run.pins));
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

Options digest_argument_files(const Lab& lab, double unchanged_s) {
  const Experiment experiment = anchored(lab.resolved());
  Strings argv = experiment.bench.run;
  append(argv, experiment.bench.args);
  for (const Axis& axis : experiment.bench.params) {
    append(argv, axis.values);
  }
  for (const ArmSpec& arm : experiment.arms) {
    append(argv, arm.args);
  }
  Options digests;
  for (const std::string& word : argv) {
    const std::string path = replace_pattern(word, R"(\A--?[\w-]+=)", "");
    // Files in /proc and /sys change without being written.
    if (std::error_code absent; !search(path, R"(\A/(?!proc/|sys/))").empty() &&
                                fs::is_regular_file(path, absent) &&
                                file_age_s(path) >= unchanged_s) {
      digests[hash_parts({path})] = lab.cache().digest(path);
    }
  }
  return digests;
}

}  // namespace ablab
