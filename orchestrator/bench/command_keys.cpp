#include "bench/command_keys.hpp"

#include <fmt/format.h>

namespace ablab {
namespace {

/// "results.0.rate" and "/results/0/rate" are the same.
std::string read_json_path(const Node& node) {
  std::string path = read_name(node);
  if (path.starts_with('/') && search(path, "~(?![01])").empty()) {
    return path;
  }
  const std::string dotted =
      replace_pattern(replace_pattern(path, R"(\[(\d+)\])", ".$1"), R"(\A\$?\.)", "");
  return "/" + replace_all(replace_all(replace_all(dotted, "~", "~0"), "/", "~1"), ".", "/");
}

void finish_metric(const Node& node, const ReadContext& /*context*/, Metric& metric) {
  if (metric.regex.empty() == metric.json.empty()) {
    node.fail(
        "needs 'regex' or 'json', as in regex: 'rate=([0-9.eE+-]+)' or json: results.0.rate.");
  }
  if (metric.name == k_peak_memory) {
    node.fail(fmt::format("uses the name '{}', which is taken. Pick another.", metric.name));
  }
}

/// The name of a suite, or a list of metrics.
Key<BenchSpec> metrics_key() {
  const auto suite = codec::optional(codec::choice<Suite>());
  const auto metrics = list_of(
      map_of<Metric>(
          "metric",
          {
              key("name", &Metric::name, codec::name(), {.required_as = "rate"}),
              key("regex", &Metric::regex, codec::text(read_number_regex),
                  {"Its first group is the number"}),
              key("json", &Metric::json, codec::text(read_json_path),
                  {"A path such as results.0.rate"}),
              key("better", &Metric::better, codec::choice<Better>(), {.required_as = "higher"}),
              key("unit", &Metric::unit, codec::name()),
              key("match", &Metric::match, codec::optional(codec::choice<Match>()),
                  {"Which match of the regex counts"}),
          },
          finish_metric),
      "metric");
  return {{"metrics", any_of({suite.schema, metrics.schema})},
          [=](const Node& node, const ReadContext& context, BenchSpec& bench) {
            if (node.kind == Node::Kind::scalar) {
              bench.settings = CommandSettings{suite.read(node, context)};
            } else {
              bench.metrics = metrics.read(node, context);
            }
          },
          [=](const BenchSpec& bench, Purpose purpose) {
            return bench.metrics.empty()
                       ? suite.write(settings_of<CommandSettings>(bench).suite, purpose)
                       : metrics.write(bench.metrics, purpose);
          }};
}

void check_command(const Node& root, const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  const char* no_device =
      "names a backend or device, which 'kind: command' cannot verify. Pass it as an argument.";
  if (bench.device.is_set()) {
    root.at("bench").fail(no_device);
  }
  for (size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    if (experiment.arms[arm].device.is_set()) {
      root.at("arms").items[arm].fail(no_device);
    }
  }
  for (const Node& entry : root.at("bench").entries_of("params")) {
    if (!has_text(join(bench.run, " ") + join(bench.args, " "), "{" + entry.key + "}")) {
      entry.fail(fmt::format("is never used. Put {{{}}} in bench.run.", entry.key));
    }
  }
  if (!experiment.tiers.empty() && !bench.run[0].starts_with("{build}")) {
    root.at("tiers").fail(
        "needs bench.run to start with a program in {build}, which is then staged with each tier's "
        "module.");
  }
  if (times_itself(bench)) {
    refuse_turns(root, experiment);
  }
}

}  // namespace

KindSyntax command_syntax() {
  return {.name = "command",
          .keys = {key("run", &BenchSpec::run, codec::texts(read_command),
                       {"A program and its arguments", R"(["{build}/bench", --size, "4096"])"}),
                   metrics_key()},
          .check = check_command};
}

bool times_itself(const BenchSpec& bench) {
  return !bench.metrics.empty() || settings_of<CommandSettings>(bench).suite;
}

}  // namespace ablab
