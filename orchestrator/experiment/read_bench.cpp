// The section that says what is run: bench.
#include <fmt/format.h>

#include <limits>

#include "experiment/sections.hpp"
#include "record/synthetic.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_cpus = 1024;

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

std::vector<int> read_threads(const Node& node) {
  read_names(node);
  std::vector<int> threads;
  for (const Node& item : node.list()) {
    add_unique(threads, static_cast<int>(read_integer(item, 1, k_max_cpus)));
  }
  return threads;
}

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

Metric read_metric(const Node& node) {
  node.expect_keys({"name", "regex", "json", "better", "unit"});
  Metric metric{.name = read_name(node.require("name", "rate")),
                .better = read_choice<Better>(node.require("better", "higher"))};
  read_optional(node, "unit", metric.unit, read_name);
  read_optional(node, "regex", metric.regex, read_number_regex);
  read_optional(node, "json", metric.json, read_json_path);
  if (metric.regex.empty() == metric.json.empty()) {
    node.fail(
        "needs 'regex' or 'json', as in regex: 'rate=([0-9.eE+-]+)' or json: results.0.rate.");
  }
  return metric;
}

/// The advice for a flag that ablab sets itself; empty for any other.
std::string advice_on(const std::string& flag, BenchKind kind) {
  Options owned{{"-m|--model|-hfr?|--hf-repo", "Use bench.model."},
                {"-t|--threads", "Use bench.threads."}};
  if (kind == BenchKind::llama_server) {
    owned.emplace("--host|--port|--api-key(-file)?|--api-prefix", "Remove it.");
  } else {
    owned.insert({{"-p|--n-prompt|-n|--n-gen|-pg|-gp|-d|--n-depth", "Use bench.tests."},
                  {"-r|--repetitions|-oe?|--output(-err)?|--progress", "Remove it."}});
  }
  for (const auto& [flags, advice] : owned) {
    if (kind != BenchKind::command && !search(flag, fmt::format(R"(\A({})\z)", flags)).empty()) {
      return advice;
    }
  }
  return {};
}

std::vector<Axis> read_params(const Node& node, const BenchSpec& bench) {
  std::vector<Axis> axes;
  for (const Node& entry : node.entries()) {
    const std::string advice = advice_on(flag_of(entry.key), bench.kind);
    if (!advice.empty() ||
        search(entry.key, R"(\A(?!(matrix|threads|build|source|experiment|arm)\z)[\w-]+\z)")
            .empty()) {
      entry.fail("cannot be a parameter. " +
                 (advice.empty() ? "Use a flag's name, such as ub." : advice));
    }
    if (bench.kind == BenchKind::command &&
        !has_text(join(bench.run, " ") + join(bench.args, " "), "{" + entry.key + "}")) {
      entry.fail(fmt::format("is never used. Put {{{}}} in bench.run.", entry.key));
    }
    axes.push_back({entry.key, read_names(entry)});
  }
  return axes;
}

void read_command(const Node& node, const Folders& folders, BenchSpec& bench) {
  const Node& words = node.require("run", "[\"{build}/bench\", --size, \"4096\"]");
  bench.run = read_command_words(words, folders);
  if (const Node* metrics = node.find("metrics");
      metrics != nullptr && metrics->kind == Node::Kind::scalar) {
    bench.suite = read_choice<Suite>(*metrics);
  } else if (metrics != nullptr) {
    for (const Node& item : metrics->list()) {
      Metric metric = read_metric(item);
      if (metric.name == k_peak_memory ||
          std::ranges::count(bench.metrics, metric.name, &Metric::name) != 0) {
        item.fail(fmt::format("uses the name '{}', which is taken. Pick another.", metric.name));
      }
      bench.metrics.push_back(std::move(metric));
    }
  }
}

}  // namespace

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

Strings read_bench_arguments(const Node& node, BenchKind kind) {
  Strings arguments = read_arguments(node);
  for (const std::string& argument : arguments) {
    if (const std::string advice = advice_on(argument, kind); !advice.empty()) {
      node.fail(fmt::format("holds {}, which ablab sets itself. {}", argument, advice));
    }
  }
  return arguments;
}

DeviceSpec read_device(const Node& map, BenchKind kind) {
  DeviceSpec device;
  read_optional(map, "backend", device.backend,
                [](const Node& node) { return lower(read_name(node)); });
  read_optional(map, "device", device.name, read_name);
  if (device.is_set() && kind == BenchKind::command) {
    map.fail(
        "names a backend or device, which 'kind: command' cannot verify. Pass it as an argument.");
  }
  if (search(device.backend, R"(\A[a-z]*\z)").empty()) {
    map.find("backend")->fail("must be a backend's name, such as cuda, vulkan, hip, blas or cpu.");
  }
  if (!search(lower(device.name), R"(\A(cuda|vulkan|rocm|sycl|musa|gpu)?:?\d\d?\z)").empty()) {
    map.find("device")->fail(
        "is an index, and those can swap. Give a part of the device's description, such as 'RTX "
        "4090', as --list-devices prints it.");
  }
  return device;
}

BenchSpec read_bench(const Node& node, const Folders& folders) {
  node.expect_keys({"kind", "model", "tests", "threads", "args", "params", "backend", "device",
                    "run", "metrics", "workloads", "request", "startup"});
  BenchSpec bench;
  read_optional(node, "kind", bench.kind, read_choice<BenchKind>);
  const Options kinds_of{{"model", "llama-bench' or 'llama-server"},
                         {"threads", "llama-bench' or 'llama-server"},
                         {"tests", "llama-bench"},
                         {"run", "command"},
                         {"metrics", "command' or 'llama-server"},
                         {"workloads", "llama-server"},
                         {"request", "llama-server"},
                         {"startup", "llama-server"}};
  for (const auto& [key, kinds] : kinds_of) {
    if (const Node* misplaced = node.find(key);
        misplaced != nullptr && !has_text(kinds, name_of(bench.kind))) {
      misplaced->fail(fmt::format("belongs to 'kind: {}'. Remove it, or set bench.kind.", kinds));
    }
  }
  read_optional(node, "args", bench.args,
                [&](const Node& args) { return read_bench_arguments(args, bench.kind); });
  bench.device = read_device(node, bench.kind);
  if (bench.kind == BenchKind::command) {
    read_command(node, folders, bench);
  } else {
    bench.models = {"synthetic/135m-q4_0"};
    read_optional(node, "model", bench.models,
                  [&](const Node& models) { return read_models(models, folders); });
    read_optional(node, "threads", bench.threads, read_threads);
  }
  if (bench.kind == BenchKind::llama_server) {
    read_server(node, folders, bench);
  } else if (bench.kind == BenchKind::llama_bench) {
    bench.tests = {{.prompt = 512}, {.generated = 128}};
    read_optional(node, "tests", bench.tests, read_tests);
  }
  read_optional(node, "params", bench.params,
                [&](const Node& params) { return read_params(params, bench); });
  return bench;
}

}  // namespace ablab
