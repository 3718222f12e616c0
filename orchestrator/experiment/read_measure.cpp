// The sections that say how rows are judged: measure and predict.
#include <fmt/format.h>

#include <limits>

#include "experiment/sections.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_pairs = 100000;

/// Numbers and ranges, as a list or as taskset writes them: "0-3,8".
std::vector<int> read_cpus(const Node& node) {
  std::vector<int> cpus;
  for (const std::string& part : split(join(read_names(node), ","), ',')) {
    const Strings range = search(part, R"(\A\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*\z)");
    if (range.empty() || (!range[2].empty() && std::stoi(range[2]) < std::stoi(range[1]))) {
      node.fail(fmt::format("cannot hold '{}'. Write CPU numbers or ranges, such as 0-3,8.", part));
    }
    for (int cpu = std::stoi(range[1]); cpu <= std::stoi(range[range[2].empty() ? 1 : 2]); ++cpu) {
      add_unique(cpus, cpu);
    }
  }
  return cpus;
}

void expect_among(const Node& node, const Strings& names, const Strings& valid) {
  for (const std::string& name : names) {
    if (!contains(valid, name)) {
      node.fail(fmt::format("names '{}', which the experiment does not measure. {}", name,
                            suggest(name, valid)));
    }
  }
}

}  // namespace

MeasureSpec read_measure(const Node& node) {
  node.expect_keys({"margin", "budget", "precision", "cross_check", "min_pairs", "max_pairs",
                    "timeout", "cpus", "seed", "schedule"});
  const auto read_pairs = [](const Node& pairs) { return read_integer(pairs, 2, k_max_pairs); };
  MeasureSpec measure;
  read_optional(node, "margin", measure.margin, read_percent);
  read_optional(node, "budget", measure.budget_s, read_duration);
  read_optional(node, "precision", measure.precision, read_percent);
  read_optional(node, "cross_check", measure.cross_check, read_percent);
  read_optional(node, "max_pairs", measure.max_pairs, read_pairs);
  measure.min_pairs = std::min(measure.min_pairs, measure.max_pairs);
  read_optional(node, "min_pairs", measure.min_pairs, read_pairs);
  read_optional(node, "timeout", measure.timeout_s, read_duration);
  read_optional(node, "cpus", measure.cpus, read_cpus);
  read_optional(node, "schedule", measure.schedule, read_choice<Schedule>);
  read_optional(node, "seed", measure.seed, [](const Node& seed) {
    return read_integer(seed, 0, std::numeric_limits<uint64_t>::max());
  });
  if (measure.margin >= 1) {
    node.find("margin")->fail("must be below 100%.");
  }
  if (measure.min_pairs > measure.max_pairs) {
    if (const Node* most = node.find("max_pairs")) {
      most->fail("is below min_pairs. Raise it, or lower min_pairs.");
    }
    measure.max_pairs = measure.min_pairs;
  }
  return measure;
}

Prediction read_prediction(const Node& node, const Experiment& experiment) {
  node.expect_keys({"arms", "tiers", "features", "lacks", "tests", "effect", "at_least",
                    "less_than", "why", "metrics", "params"});
  Prediction prediction{.effect = read_choice<Effect>(node.require("effect", "gain"))};
  read_optional(node, "tiers", prediction.tiers, read_names);
  read_optional(node, "features", prediction.features, read_names);
  read_optional(node, "metrics", prediction.metrics, read_names);
  if (const Node* params = node.find("params")) {
    for (const Node& entry : params->entries()) {
      prediction.params[entry.key] = read_name(entry);
    }
  }
  read_optional(node, "lacks", prediction.lacks, read_names);
  read_optional(node, "at_least", prediction.at_least, read_percent);
  read_optional(node, "less_than", prediction.less_than, read_name);
  read_optional(node, "why", prediction.why, [](const Node& why) { return trim(why.text()); });
  if (const Node* arms = node.find("arms")) {
    Strings compared;
    for (size_t arm = 1; arm < experiment.arms.size(); ++arm) {
      compared.push_back(experiment.arms[arm].name);
    }
    prediction.arms = read_names(*arms);
    expect_among(*arms, prediction.arms, compared);
  }
  if (const Node* tests = node.find("tests")) {
    Strings measured;
    std::ranges::transform(experiment.bench.tests, std::back_inserter(measured), test_name);
    std::ranges::transform(experiment.bench.workloads, std::back_inserter(measured),
                           &Workload::name);
    if (experiment.bench.kind == BenchKind::llama_server) {
      prediction.tests = read_names(*tests);
    } else {
      std::ranges::transform(read_tests(*tests), std::back_inserter(prediction.tests), test_name);
    }
    expect_among(*tests, prediction.tests, measured);
  }
  if (const Node* other = node.find("less_than");
      other != nullptr && !experiment.tiers.empty() && !contains(experiment.tiers, "all")) {
    expect_among(*other, {prediction.less_than}, experiment.tiers);
  }
  if (prediction.effect == Effect::none && (prediction.at_least || !prediction.less_than.empty())) {
    node.fail("gives a size to 'effect: none'. Predict a gain or a loss, or remove the size.");
  }
  return prediction;
}

}  // namespace ablab
