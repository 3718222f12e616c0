// The sections that say how rows are judged: measure and predict.
#include <fmt/format.h>

#include "experiment/sections.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_pairs = 100000;

/// Reads CPU numbers and ranges, as a list or as taskset writes them: "0-3,8".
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

Codec<std::optional<size_t>> layout_count() {
  constexpr uint64_t k_max_layouts = 1024;
  Codec<std::optional<size_t>> count = codec::optional(codec::integer(1, k_max_layouts));
  count.schema = any_of({codec::enum_schema({"auto"}), count.schema});
  count.read = [number = count.read](const Node& node, const ReadContext& context) {
    return lower(node.text()) == "auto" ? std::nullopt : number(node, context);
  };
  return count;
}

void finish_measure(const Node& node, const ReadContext& /*context*/, MeasureSpec& measure) {
  if (measure.margin >= 1) {
    node.at("margin").fail("must be below 100%.");
  }
  // If only one of min_pairs and max_pairs is given, the other's default is adjusted to fit it.
  if (node.find("min_pairs") == nullptr) {
    measure.min_pairs = std::min(measure.min_pairs, measure.max_pairs);
  } else if (node.find("max_pairs") == nullptr) {
    measure.max_pairs = std::max(measure.min_pairs, measure.max_pairs);
  } else if (measure.min_pairs > measure.max_pairs) {
    node.at("max_pairs").fail("is below min_pairs. Raise it, or lower min_pairs.");
  }
}

Options read_parameter_filter(const Node& node) {
  Options values;
  for (const Node& entry : node.entries()) {
    values[entry.key] = read_name(entry);
  }
  return values;
}

void finish_prediction(const Node& node, const ReadContext& context, Prediction& prediction) {
  const Experiment& experiment = context.parsed;
  const auto expect_among = [&](const char* filter, const Strings& names, const Strings& valid) {
    for (const std::string& name : names) {
      if (!contains(valid, name)) {
        node.at(filter).fail(fmt::format("names '{}', which the experiment does not measure. {}",
                                         name, suggest(name, valid)));
      }
    }
  };
  Strings compared;
  for (size_t arm = 1; arm < experiment.arms.size(); ++arm) {
    compared.push_back(experiment.arms[arm].name);
  }
  expect_among("arms", prediction.arms, compared);
  expect_among("tests", prediction.tests, experiment.bench.tests);
  if (!prediction.less_than.empty() && !experiment.tiers.empty() &&
      !contains(experiment.tiers, "all")) {
    expect_among("less_than", {prediction.less_than}, experiment.tiers);
  }
  if (prediction.effect == Effect::none && (prediction.at_least || !prediction.less_than.empty())) {
    node.fail("gives a size to 'effect: none'. Predict a gain or a loss, or remove the size.");
  }
}

}  // namespace

Codec<MeasureSpec> measure_section() {
  using Spec = MeasureSpec;
  const auto says_when_to_stop = [](const char* help) {
    return KeyTraits{.help = help, .in_fingerprint = false};
  };
  return map_of<Spec>(
      "measure",
      {
          key("margin", &Spec::margin, codec::percent(),
              {"Smaller differences count as the same; 1% by default"}),
          key("precision", &Spec::precision, codec::optional(codec::percent()),
              says_when_to_stop("")),
          key("cross_check", &Spec::cross_check, codec::optional(codec::percent()),
              says_when_to_stop("")),
          key("budget", &Spec::budget_s, codec::duration(),
              says_when_to_stop("The most measuring time; 20m by default")),
          key("timeout", &Spec::timeout_s, codec::duration(),
              says_when_to_stop("For one launch; 30m by default")),
          key("min_pairs", &Spec::min_pairs, codec::integer(2, k_max_pairs)),
          key("max_pairs", &Spec::max_pairs, codec::integer(2, k_max_pairs), says_when_to_stop("")),
          key("cpus", &Spec::cpus, codec::integers(codec::names().schema, read_cpus),
              {"Such as 0-3,8"}),
          key("layouts", &Spec::layouts, layout_count(),
              {"Link layouts: auto, a count, or 1 for the build as it is"}),
          key("seed", &Spec::seed, codec::integer(0, UINT64_MAX)),
          key("schedule", &Spec::schedule, codec::choice<Schedule>(), {.in_fingerprint = false}),
      },
      finish_measure);
}

Codec<std::vector<Prediction>> predict_section(const KindSyntaxes& kinds) {
  using Spec = Prediction;
  Codec<Strings> tests = codec::names();
  tests.read = [kinds](const Node& node, const ReadContext& context) {
    return find_kind(kinds, context.parsed.bench.kind).read_tests(node);
  };
  return list_of(map_of<Spec>(
      "prediction",
      {
          key("effect", &Spec::effect, codec::choice<Effect>(), {.required_as = "gain"}),
          key("arms", &Spec::arms, codec::names()),
          key("tiers", &Spec::tiers, codec::names()),
          key("features", &Spec::features, codec::names(), {"The CPU backend has all of these"}),
          key("lacks", &Spec::lacks, codec::names(), {"The CPU backend has none of these"}),
          key("tests", &Spec::tests, tests),
          key("at_least", &Spec::at_least, codec::optional(codec::percent())),
          key("less_than", &Spec::less_than, codec::name(),
              {"A CPU backend whose effect is larger"}),
          key("metrics", &Spec::metrics, codec::names()),
          key("params", &Spec::params, codec::options(read_parameter_filter)),
          key("why", &Spec::why, codec::text([](const Node& node) { return trim(node.text()); })),
      },
      finish_prediction));
}

}  // namespace ablab
