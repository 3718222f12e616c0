// The sections that say what is measured: bench, measure and predict.
#include <fmt/format.h>

#include <limits>

#include "experiment/sections.hpp"
#include "record/synthetic.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_most_cpus = 1024;
constexpr uint64_t k_most_pairs = 100000;

Strings read_models(const Node& node, const Folders& folders) {
  read_names(node);
  Strings models;
  for (const Node& item : node.list()) {
    const std::string name = lower(read_name(item));
    const auto path = read_path(item, folders);
    if (contains(synthetic_model_names(), name)) {
      add_unique(models, name);
    } else if (std::filesystem::is_regular_file(path)) {
      add_unique(models, path.string());
    } else if (is_synthetic(name)) {
      item.fail(fmt::format("is not a model that ablab generates. {}",
                            suggest(name, synthetic_model_names())));
    } else {
      item.fail(fmt::format("names no file: {}. Give a GGUF path, or synthetic/135m-q4_0.",
                            path.string()));
    }
  }
  return models;
}

std::vector<TestShape> read_tests(const Node& node) {
  read_names(node);
  std::vector<TestShape> tests;
  for (const Node& item : node.list()) {
    const auto test = parse_test_name(item.text());
    if (!test) {
      item.fail(fmt::format("cannot be '{}'. Write pp512, tg128, pp512+tg128 or tg128@d4096.",
                            item.text()));
    }
    add_unique(tests, *test);
  }
  return tests;
}

std::vector<int> read_threads(const Node& node) {
  read_names(node);
  std::vector<int> threads;
  for (const Node& item : node.list()) {
    add_unique(threads, static_cast<int>(read_integer(item, 1, k_most_cpus)));
  }
  return threads;
}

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

Metric read_metric(const Node& node) {
  node.expect_keys({"name", "regex", "better", "unit"});
  const Node& regex = node.require("regex", "'rate=([0-9.eE+-]+)'");
  Metric metric{.name = read_name(node.require("name", "rate")),
                .better = read_choice<Better>(node.require("better", "higher")),
                .regex = read_number_regex(regex)};
  read_optional(node, "unit", metric.unit, read_name);
  return metric;
}

void read_command(const Node& node, const Folders& folders, BenchSpec& bench) {
  const Node& words = node.require("run", "[\"{build}/bench\", --size, \"4096\"]");
  bench.run = read_command_words(words, folders);
  if (const Node* metrics = node.find("metrics")) {
    for (const Node& item : metrics->list()) {
      Metric metric = read_metric(item);
      if (metric.name == "peak_memory" ||
          std::ranges::count(bench.metrics, metric.name, &Metric::name) != 0) {
        item.fail(fmt::format("uses the name '{}', which is taken. Pick another.", metric.name));
      }
      bench.metrics.push_back(std::move(metric));
    }
  }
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

Strings read_bench_arguments(const Node& node, BenchKind kind) {
  static const Options k_owned_flags{
      {"-m|--model|-hfr?|--hf-repo", "Use bench.model."},
      {"-p|--n-prompt|-n|--n-gen|-pg|-gp|-d|--n-depth", "Use bench.tests."},
      {"-t|--threads", "Use bench.threads."},
      {"-r|--repetitions|-oe?|--output(-err)?|--progress", "Remove it."}};
  Strings arguments = read_arguments(node);
  for (const std::string& argument : kind == BenchKind::llama_bench ? arguments : Strings{}) {
    for (const auto& [flags, advice] : k_owned_flags) {
      if (!search(argument, fmt::format(R"(\A({})\z)", flags)).empty()) {
        node.fail(fmt::format("holds {}, which ablab sets itself. {}", argument, advice));
      }
    }
  }
  return arguments;
}

BenchSpec read_bench(const Node& node, const Folders& folders) {
  node.expect_keys({"kind", "model", "tests", "threads", "args", "run", "metrics"});
  BenchSpec bench;
  read_optional(node, "kind", bench.kind, read_choice<BenchKind>);
  const bool command = bench.kind == BenchKind::command;
  for (const std::string& key :
       command ? Strings{"model", "tests", "threads"} : Strings{"run", "metrics"}) {
    if (const Node* misplaced = node.find(key)) {
      misplaced->fail(fmt::format("belongs to 'kind: {}'. Remove it, or set bench.kind.",
                                  command ? "llama-bench" : "command"));
    }
  }
  read_optional(node, "args", bench.args,
                [&](const Node& args) { return read_bench_arguments(args, bench.kind); });
  if (command) {
    read_command(node, folders, bench);
    return bench;
  }
  bench.models = {"synthetic/135m-q4_0"};
  bench.tests = {{.prompt = 512}, {.generated = 128}};
  read_optional(node, "model", bench.models,
                [&](const Node& models) { return read_models(models, folders); });
  read_optional(node, "tests", bench.tests, read_tests);
  read_optional(node, "threads", bench.threads, read_threads);
  return bench;
}

MeasureSpec read_measure(const Node& node) {
  node.expect_keys({"margin", "budget", "precision", "cross_check", "min_pairs", "max_pairs",
                    "timeout", "cpus", "seed", "schedule"});
  const auto read_pairs = [](const Node& pairs) { return read_integer(pairs, 2, k_most_pairs); };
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
  node.expect_keys(
      {"arms", "tiers", "features", "lacks", "tests", "effect", "at_least", "less_than", "why"});
  Prediction prediction{.effect = read_choice<Effect>(node.require("effect", "gain"))};
  read_optional(node, "tiers", prediction.tiers, read_names);
  read_optional(node, "features", prediction.features, read_names);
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
    std::ranges::transform(read_tests(*tests), std::back_inserter(prediction.tests), test_name);
    expect_among(*tests, prediction.tests, measured);
  }
  if (const Node* other = node.find("less_than"); other != nullptr && !experiment.tiers.empty()) {
    expect_among(*other, {prediction.less_than}, experiment.tiers);
  }
  if (prediction.effect == Effect::none && (prediction.at_least || !prediction.less_than.empty())) {
    node.fail("gives a size to 'effect: none'. Predict a gain or a loss, or remove the size.");
  }
  return prediction;
}

}  // namespace ablab
