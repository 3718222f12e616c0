#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "experiment/experiment.hpp"

namespace ablab {
namespace {

/// Writes a map, leaving out what is empty.
class MapWriter {
public:
  explicit MapWriter(YAML::Emitter& out) : m_out(out) { m_out << YAML::BeginMap; }
  MapWriter(const MapWriter&) = delete;
  MapWriter& operator=(const MapWriter&) = delete;
  ~MapWriter() { m_out << YAML::EndMap; }

  YAML::Emitter& key(const std::string& name) { return m_out << YAML::Key << name << YAML::Value; }

  void add(const std::string& name, const std::string& value) {
    if (!value.empty()) {
      key(name) << value;
    }
  }

  template <typename Item>
  void add(const std::string& name, const std::vector<Item>& items) {
    if (!items.empty()) {
      key(name) << YAML::Flow << items;
    }
  }

  /// Values are quoted, so that they are read back as they are.
  void add(const std::string& name, const Options& options) {
    if (!options.empty()) {
      MapWriter map(key(name));
      for (const auto& [option, value] : options) {
        map.key(option) << YAML::DoubleQuoted << value;
      }
    }
  }

  void add_quoted(const std::string& name, const std::string& text) {
    if (!text.empty()) {
      key(name) << YAML::DoubleQuoted << text;
    }
  }

  void add_percent(const std::string& name, std::optional<double> fraction) {
    add(name, fraction ? fmt::format("{:.12g}%", *fraction * 100) : "");
  }

  template <typename Item, typename Write>
  void add_maps(const std::string& name, const std::vector<Item>& items, const Write& write) {
    if (items.empty()) {
      return;
    }
    key(name) << YAML::BeginSeq;
    for (const Item& item : items) {
      MapWriter map(m_out);
      write(map, item);
    }
    m_out << YAML::EndSeq;
  }

private:
  YAML::Emitter& m_out;
};

Strings targets_of(const std::vector<Change>& changes, Direction direction) {
  Strings targets;
  for (const Change& change : changes) {
    if (change.direction == direction) {
      targets.push_back(change.patch.empty() ? change.target : change.patch.string());
    }
  }
  return targets;
}

void write_upstream(MapWriter&& map, const UpstreamSpec& upstream) {
  map.add("url", upstream.url);
  map.add("ref", upstream.ref);
  map.add("commit", upstream.commit);
  map.add("contains", targets_of(upstream.contains, Direction::apply));
  map.add("patches", targets_of(upstream.patches, Direction::apply));
  map.add("exclude", upstream.exclude);
}

void write_arm(MapWriter& map, const ArmSpec& arm) {
  map.add("name", arm.name);
  map.add("url", arm.url);
  map.add("ref", arm.ref);
  map.add("revert", targets_of(arm.changes, Direction::revert));
  map.add("apply", targets_of(arm.changes, Direction::apply));
  map.add("cmake", arm.cmake);
  map.add("args", arm.args);
  map.add("env", arm.env);
  map.add("prebuilt", arm.prebuilt.string());
  map.add("backend", arm.device.backend);
  map.add("device", arm.device.name);
}

void write_build(MapWriter&& map, const BuildSpec& build) {
  map.add("cmake", build.cmake);
  map.add("targets", build.targets);
  map.add("allow", build.allow);
  if (build.timeout_s != BuildSpec{}.timeout_s) {
    map.add("timeout", fmt::format("{:.12g}s", build.timeout_s));
  }
}

void write_server(MapWriter& map, const BenchSpec& bench) {
  map.add_maps("workloads", bench.workloads, [](MapWriter& entry, const Workload& workload) {
    entry.add("name", workload.name);
    entry.add("tokens", std::to_string(workload.tokens));
    entry.add_quoted("prompt", workload.prompt);
    entry.add_maps("messages", workload.messages, [](MapWriter& turn, const Message& message) {
      turn.add("role", message.role);
      turn.key("content") << YAML::DoubleQuoted << message.content;
    });
  });
  Strings speed_metrics;
  for (const Metric& metric : bench.metrics) {
    append(speed_metrics, metric.side ? Strings{} : Strings{metric.name});
  }
  map.add("metrics", speed_metrics);
  map.add("request", bench.request);
  map.add("startup", fmt::format("{:.12g}s", bench.startup_s));
}

void write_bench(MapWriter&& map, const BenchSpec& bench) {
  Strings tests;
  std::ranges::transform(bench.tests, std::back_inserter(tests), test_name);
  map.add("kind", name_of(bench.kind));
  map.add("model", bench.models);
  map.add("tests", tests);
  map.add("threads", bench.threads);
  map.add("run", bench.run);
  map.add("args", bench.args);
  map.add("backend", bench.device.backend);
  map.add("device", bench.device.name);
  if (!bench.params.empty()) {
    MapWriter params(map.key("params"));
    for (const Axis& axis : bench.params) {
      params.add(axis.name, axis.values);
    }
  }
  if (bench.kind == BenchKind::llama_server) {
    write_server(map, bench);
    return;
  }
  map.add("metrics", bench.suite ? name_of(*bench.suite) : "");
  map.add_maps("metrics", bench.metrics, [](MapWriter& entry, const Metric& metric) {
    entry.add("name", metric.name);
    entry.add("regex", metric.regex);
    entry.add("json", metric.json);
    entry.add("better", name_of(metric.better));
    entry.add("unit", metric.unit);
  });
}

void write_prediction(MapWriter& map, const Prediction& prediction) {
  map.add("effect", name_of(prediction.effect));
  map.add("arms", prediction.arms);
  map.add("tiers", prediction.tiers);
  map.add("features", prediction.features);
  map.add("lacks", prediction.lacks);
  map.add("tests", prediction.tests);
  map.add_percent("at_least", prediction.at_least);
  map.add("less_than", prediction.less_than);
  map.add("metrics", prediction.metrics);
  map.add("params", prediction.params);
  map.add("why", prediction.why);
}

void write_check(MapWriter& map, const CheckSpec& check) {
  const auto number = [](std::optional<double> value) {
    return value ? fmt::format("{}", *value) : "";
  };
  Options expected;
  for (const std::string& arm : check.fails_in) {
    expected[arm] = "fail";
  }
  map.add("name", check.name);
  map.add("apply", targets_of(check.patches, Direction::apply));
  map.add("run", check.run);
  map.add("expect", expected);
  map.add("per_tier", check.per_tier ? "true" : "");
  map.add("same_output", check.same_output ? "true" : "");
  map.add("regex", check.regex);
  if (check.tolerance_is_relative) {
    map.add_percent("tolerance", check.tolerance);
  } else {
    map.add("tolerance", number(check.tolerance));
  }
  map.add("at_least", number(check.at_least));
  map.add("at_most", number(check.at_most));
}

void write_measure(MapWriter&& map, const MeasureSpec& measure) {
  map.add_percent("margin", measure.margin);
  map.add_percent("precision", measure.precision);
  map.add_percent("cross_check", measure.cross_check);
  map.add("budget", fmt::format("{:.12g}s", measure.budget_s));
  map.add("timeout", fmt::format("{:.12g}s", measure.timeout_s));
  map.add("min_pairs", std::to_string(measure.min_pairs));
  map.add("max_pairs", std::to_string(measure.max_pairs));
  map.add("cpus", measure.cpus);
  map.add("seed", std::to_string(measure.seed));
  map.add("schedule", name_of(measure.schedule));
}

}  // namespace

std::string to_yaml(const Experiment& experiment) {
  YAML::Emitter out;
  {
    MapWriter root(out);
    root.add("name", experiment.name);
    if (!experiment.upstream.url.empty()) {
      write_upstream(MapWriter(root.key("upstream")), experiment.upstream);
    }
    root.add_maps("arms", experiment.arms, write_arm);
    write_build(MapWriter(root.key("build")), experiment.build);
    write_bench(MapWriter(root.key("bench")), experiment.bench);
    root.add_maps("matrix", experiment.matrix, [](MapWriter& map, const MatrixEntry& entry) {
      map.add("name", entry.name);
      map.add("cmake", entry.cmake);
    });
    root.add("tiers", experiment.tiers);
    root.add_maps("predict", experiment.predictions, write_prediction);
    write_measure(MapWriter(root.key("measure")), experiment.measure);
    root.add_maps("checks", experiment.checks, write_check);
  }
  return fmt::format("{}\n", out.c_str());
}

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter out;
  out << text;
  return out.c_str();
}

}  // namespace ablab
