#include "experiment/experiment.hpp"

#include <fmt/format.h>

#include "experiment/sections.hpp"

namespace ablab {
namespace {

constexpr size_t k_most_workloads = 1000;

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

void check_across_sections(const Node& root, const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  if (experiment.arms.empty() || std::ranges::any_of(experiment.arms, [](const ArmSpec& arm) {
        return arm.prebuilt.empty() && arm.url.empty();
      })) {
    root.require("upstream", "{url: https://github.com/ggml-org/llama.cpp}");
  }
  if (bench.kind == BenchKind::command && !experiment.tiers.empty()) {
    root.find("tiers")->fail("belongs to 'kind: llama-bench'. Remove it.");
  }
  if (!bench.metrics.empty() && experiment.measure.schedule == Schedule::turns) {
    root.find("measure")
        ->find("schedule")
        ->fail(
            "cannot be 'turns' with bench.metrics: a program's own clock runs on while it is "
            "paused. "
            "Use 'auto', or remove the metrics and let ablab do the timing.");
  }
  if (bench.models.size() * bench.tests.size() * std::max<size_t>(bench.threads.size(), 1) >
      k_most_workloads) {
    root.find("bench")->fail(fmt::format(
        "crosses models, tests and threads into more than {} cells a tier. Split the experiment.",
        k_most_workloads));
  }
}

}  // namespace

Experiment parse_experiment(const ExperimentText& text) {
  Node root = parse_document(text.yaml, text.file.string());
  for (const std::string& assignment : text.overrides) {
    apply_override(root, assignment);
  }
  root.expect_keys({"name", "upstream", "change", "arms", "build", "bench", "tiers", "predict",
                    "measure", "checks"});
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
  return experiment;
}

}  // namespace ablab
