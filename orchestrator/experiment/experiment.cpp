#include "experiment/experiment.hpp"

#include <fmt/format.h>

#include "experiment/sections.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_workloads = 1000;

std::vector<ArmSpec> read_comparison(const Node& root, const Folders& folders, BenchKind kind) {
  const Node* change = root.find("change");
  const Node* arms = root.find("arms");
  if (change != nullptr && arms != nullptr) {
    arms->fail("cannot go with 'change', which is shorthand for two arms. Keep one of them.");
  }
  if (arms != nullptr) {
    return read_arms(*arms, folders, kind);
  }
  return read_change_as_arms(root.require("change", "{apply: pr/123}"), folders);
}

void check_arm(const Node& root, const Experiment& experiment, const ArmSpec& arm) {
  for (const MatrixEntry& entry : experiment.matrix) {
    if (!arm.prebuilt.empty()) {
      root.find("matrix")->fail(
          fmt::format("cannot change '{}', which is prebuilt. Use arms instead.", arm.name));
    }
    for (const auto& option : entry.cmake) {
      if (arm.cmake.contains(option.first)) {
        root.find("matrix")->fail(
            fmt::format("sets {}, and so does '{}'. Keep one of them.", option.first, arm.name));
      }
    }
  }
  Strings flags = experiment.bench.args;
  append(flags, arm.args);
  for (const Axis& axis : experiment.bench.params) {
    flags.push_back(flag_of(axis.name));
    if (experiment.bench.kind != BenchKind::command &&
        std::ranges::count(arm.args, short_flag(flags.back()), short_flag) > 0) {
      root.find("arms")->fail(fmt::format(
          "gives {} to '{}', and so does bench.params. Keep one of them.", flags.back(), arm.name));
    }
  }
  if ((arm.device.is_set() || experiment.bench.device.is_set()) &&
      (contains(flags, "-dev") || contains(flags, "--device"))) {
    root.fail("chooses a device both by name and with -dev. Remove -dev.");
  }
}

void check_across_sections(const Node& root, const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  if (experiment.arms.empty() || std::ranges::any_of(experiment.arms, [](const ArmSpec& arm) {
        return arm.prebuilt.empty() && arm.url.empty();
      })) {
    root.require("upstream", "{url: https://github.com/ggml-org/llama.cpp}");
  }
  if (bench.kind == BenchKind::command && !experiment.tiers.empty() &&
      !bench.run[0].starts_with("{build}")) {
    root.find("tiers")->fail(
        "needs bench.run to start with a program in {build}, which is then staged with each tier's "
        "module.");
  }
  for (const ArmSpec& arm : experiment.arms) {
    check_arm(root, experiment, arm);
  }
  if ((!bench.metrics.empty() || bench.suite) && experiment.measure.schedule == Schedule::turns) {
    root.find("measure")
        ->find("schedule")
        ->fail(
            "cannot be 'turns' with bench.metrics or a server: a program's own clock runs on "
            "while it is paused. "
            "Use 'auto', or remove the metrics and let ablab do the timing.");
  }
  double cells = count_combinations(bench.params);
  for (const size_t count : {bench.models.size(), bench.tests.size(), bench.workloads.size(),
                             bench.threads.size(), experiment.matrix.size()}) {
    cells *= static_cast<double>(std::max<size_t>(count, 1));
  }
  if (cells > k_max_workloads) {
    root.find("bench")->fail(
        fmt::format("crosses models, tests, threads, parameters and the matrix into more than {} "
                    "cells a tier. Split the experiment.",
                    k_max_workloads));
  }
}

}  // namespace

Experiment parse_experiment(const ExperimentText& text) {
  Node root = parse_document(text.yaml, text.file.string());
  for (const std::string& assignment : text.overrides) {
    apply_override(root, assignment);
  }
  root.expect_keys({"name", "upstream", "change", "arms", "build", "bench", "tiers", "predict",
                    "measure", "checks", "matrix"});
  const Folders& folders = text.folders;
  Experiment experiment{.name = text.file.stem().string(), .folder = folders.experiment};
  read_optional(root, "name", experiment.name, read_name);
  read_optional(root, "upstream", experiment.upstream,
                [&](const Node& node) { return read_upstream(node, folders); });
  const Node* bench = root.find("bench");
  experiment.bench = read_bench(bench != nullptr ? *bench : Node{}, folders);
  if (text.arms == Arms::required) {
    experiment.arms = read_comparison(root, folders, experiment.bench.kind);
  }
  read_optional(root, "matrix", experiment.matrix, read_matrix);
  read_optional(root, "build", experiment.build, read_build);
  read_optional(root, "tiers", experiment.tiers, read_names);
  read_optional(root, "measure", experiment.measure, read_measure);
  if (const Node* predictions = root.find("predict");
      predictions != nullptr && text.arms == Arms::required) {
    for (const Node& item : predictions->list()) {
      experiment.predictions.push_back(read_prediction(item, experiment));
    }
  }
  read_optional(root, "checks", experiment.checks,
                [&](const Node& node) { return read_checks(node, experiment, folders); });
  check_across_sections(root, experiment);
  check_pull_urls(root, experiment.upstream.url);
  return experiment;
}

}  // namespace ablab
