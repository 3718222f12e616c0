#include "llama/keys.hpp"

#include <fmt/format.h>

#include "llama/flags.hpp"
#include "llama/synthetic.hpp"
#include "platform/files.hpp"

namespace ablab::llama {
namespace {

std::vector<int> read_threads(const Node& node) {
  read_names(node);
  std::vector<int> threads;
  for (const Node& item : node.list()) {
    add_unique(threads, static_cast<int>(read_integer(item, 1, k_max_threads)));
  }
  return threads;
}

void check_arm(const Node& root, const BenchSpec& bench, const ArmSpec& arm) {
  Strings flags = bench.args;
  append(flags, arm.args);
  for (const Axis& axis : bench.params) {
    flags.push_back(flag_of(axis.name));
    if (std::ranges::count(arm.args, short_flag(flags.back()), short_flag) > 0) {
      root.at("arms").fail(fmt::format(
          "gives {} to '{}', and so does bench.params. Keep one of them.", flags.back(), arm.name));
    }
  }
  if ((arm.device.is_set() || bench.device.is_set()) && bench.line.empty() &&
      (contains(flags, "-dev") || contains(flags, "--device"))) {
    root.fail("chooses a device both by name and with -dev. Remove -dev.");
  }
}

}  // namespace

Strings read_models(const Node& node, const Folders& folders) {
  read_names(node);
  Strings models;
  for (const Node& item : node.list()) {
    const std::string name = lower(read_name(item));
    const auto path = read_path(item, folders);
    if (parse_synthetic(name)) {
      add_unique(models, name);
    } else if (fs::is_regular_file(path)) {
      if (!try_read_file(path, 4).value_or("").starts_with("GGUF")) {
        item.fail(
            fmt::format("names {}, which is not a GGUF file. Check that it was downloaded whole.",
                        path.string()));
      }
      add_unique(models, path.string());
    } else if (is_synthetic(name)) {
      item.fail("is not a model that ablab generates. " + synthetic_syntax());
    } else {
      item.fail(fmt::format("names no file: {}. Give a GGUF path, or synthetic/135m-q4_0.",
                            path.string()));
    }
  }
  return models;
}

Keys<BenchSpec> program_keys() {
  return {key("model", &BenchSpec::models, codec::texts(read_models),
              {"GGUF paths, or names such as synthetic/135m-q4_0"}),
          key("threads", &BenchSpec::threads,
              codec::integers(one_or_many(codec::integer(1, k_max_threads).schema), read_threads))};
}

void check_flags(const Node& root, const Experiment& experiment, Options own_flags) {
  own_flags.insert(
      {{"-m|--model|-hfr?|--hf-repo", "Use bench.model."}, {"-t|--threads", "Use bench.threads."}});
  const auto advice_on = [&](const std::string& flag) {
    const auto own = std::ranges::find_if(own_flags, [&](const auto& flags) {
      return !search(flag, fmt::format(R"(\A({})\z)", flags.first)).empty();
    });
    return own == own_flags.end() ? "" : own->second;
  };
  const auto check_arguments = [&](const Node& map, const Strings& arguments) {
    for (const std::string& argument : arguments) {
      if (const std::string advice = advice_on(argument); !advice.empty()) {
        map.at("args").fail(fmt::format("holds {}, which ablab sets itself. {}", argument, advice));
      }
    }
  };
  check_arguments(root.at("bench"), experiment.bench.args);
  std::vector<Node> params = root.at("bench").entries_of("params");
  for (size_t cell = 0; cell < experiment.bench.cells.size(); ++cell) {
    append(params, root.at("bench").at("cells").list()[cell].entries_of("params"));
  }
  for (const Node& entry : params) {
    if (const std::string advice = advice_on(flag_of(entry.key)); !advice.empty()) {
      entry.fail("cannot be a parameter. " + advice);
    }
  }
  for (size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    if (!experiment.arms[arm].args.empty()) {
      check_arguments(root.at("arms").items[arm], experiment.arms[arm].args);
    }
    check_arm(root, experiment.bench, experiment.arms[arm]);
  }
}

}  // namespace ablab::llama
