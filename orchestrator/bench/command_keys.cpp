#include "bench/command_keys.hpp"

#include <fmt/format.h>
#include <numeric>

#include "bench/harnesses.hpp"

namespace ablab {
namespace {

/// Returns a JSON pointer. Both "results.0.rate" and "/results/0/rate" are accepted.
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

/// bench.metrics is either one word or a list of metrics.
Key<BenchSpec> metrics_key() {
  Strings words{"auto", "time"};
  append(words, harness_names());
  const auto metrics = list_of(
      map_of<Metric>(
          "metric",
          {
              key("name", &Metric::name, codec::name(), {.required_as = "rate"}),
              key("regex", &Metric::regex, codec::text(read_number_regex),
                  {"Its first group is the number. One named case gives a row for each case"}),
              key("json", &Metric::json, codec::text(read_json_path),
                  {"A path such as results.0.rate"}),
              key("better", &Metric::better, codec::choice<Better>(), {.required_as = "higher"}),
              key("unit", &Metric::unit, codec::name()),
              key("match", &Metric::match, codec::optional(codec::choice<Match>()),
                  {"Which match of the regex counts"}),
          },
          finish_metric),
      "metric");
  return {{"metrics", any_of({codec::enum_schema(words), metrics.schema})},
          [=](const Node& node, const ReadContext& context, BenchSpec& bench) {
            if (node.kind == Node::Kind::scalar) {
              const size_t choice = read_choice(node, words);
              bench.settings = CommandSettings{choice == 0 ? "" : words[choice]};
            } else {
              bench.metrics = metrics.read(node, context);
            }
          },
          [=](const BenchSpec& bench, Purpose purpose) {
            return bench.metrics.empty()
                       ? Node::of_text(settings_of<CommandSettings>(bench).harness)
                       : metrics.write(bench.metrics, purpose);
          }};
}

/// A path that starts with a placeholder is kept as written, and is filled in at launch.
std::string read_path_template(const Node& node, const Folders& folders) {
  return read_name(node).starts_with('{') ? read_name(node) : read_path(node, folders).string();
}

Codec<std::vector<int>> exit_codes() {
  constexpr int k_count = 256;
  const Schema code = codec::integer(0, k_count - 1).schema;
  return {any_of({one_or_many(code), codec::enum_schema({"any"})}),
          [](const Node& node, const Folders& /*folders*/) {
            std::vector<int> codes(node.scalar == "any" ? k_count : 0);
            std::iota(codes.begin(), codes.end(), 0);
            for (const Node& item : codes.empty() ? node.list() : std::vector<Node>{}) {
              add_unique(codes, static_cast<int>(read_integer(item, 0, k_count - 1)));
            }
            return codes.empty() ? std::vector{0} : codes;
          },
          [](const std::vector<int>& codes, Purpose /*purpose*/) {
            Strings texts;
            for (const int one : codes) {
              texts.push_back(std::to_string(one));
            }
            return codes == std::vector{0}
                       ? Node{}
                       : (codes.size() == k_count ? Node::of_text("any") : Node::of_texts(texts));
          }};
}

/// A value of `false` is left out of the experiment's fingerprint. Older runs lack this key, and
/// their stored fingerprints must still match.
Codec<std::optional<bool>> inheritance() {
  Codec<bool> codec = codec::boolean();
  codec.write = [](bool value, Purpose purpose) {
    return value || purpose == Purpose::file ? Node::of_text(value ? "true" : "false") : Node{};
  };
  return codec::optional(codec);
}

Keys<BenchSpec> command_keys() {
  const Codec<Commands> commands = codec::commands(read_command);
  const Codec<std::string> path = codec::text(read_path_template);
  Keys<BenchSpec> keys{
      key("run", &BenchSpec::run, codec::texts(read_command), {"A program and its arguments"}),
      metrics_key()};
  append(
      keys,
      keys_of_part<BenchSpec, CommandSpec>(
          [](BenchSpec& bench) -> CommandSpec& { return bench.command; },
          {key("setup", &CommandSpec::setup, commands, {"Runs before the first launch"}),
           key("prepare", &CommandSpec::prepare, commands, {"Runs before each launch"}),
           key("conclude", &CommandSpec::conclude, commands, {"Runs after each launch"}),
           key("cleanup", &CommandSpec::cleanup, commands, {"Runs after the last launch"}),
           key("stdin", &CommandSpec::input, path, {"A file for each launch to read"}),
           key("directory", &CommandSpec::directory, path, {"The folder in which launches start"}),
           key("exit_codes", &CommandSpec::exit_codes, exit_codes(), {"Those that are no failure"}),
           key("inherit_env", &CommandSpec::inherits_environment, inheritance(),
               {"Launches get all of your variables"})}));
  return keys;
}

bool runs_unbuilt(const BenchSpec& bench, const ArmSpec& arm) {
  return !uses_placeholder(bench, arm, "build") && !uses_placeholder(bench, arm, "source");
}

void check_command(const Node& root, const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  if (experiment.arms.empty() ||
      std::ranges::any_of(experiment.arms, [](const ArmSpec& arm) { return arm.run.empty(); })) {
    root.at("bench").require("run", R"(["{build}/bench", --size, "4096"])");
  }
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
    const auto uses_it = [&](const ArmSpec& arm) {
      return uses_placeholder(bench, arm, entry.key);
    };
    if (!uses_it({}) && std::ranges::none_of(experiment.arms, uses_it)) {
      entry.fail(fmt::format("is never used. Put {{{}}} in bench.run.", entry.key));
    }
  }
  if (!experiment.tiers.empty() && (bench.run.empty() || !bench.run[0].starts_with("{build}") ||
                                    !bench.command.directory.empty())) {
    root.at("tiers").fail(
        "needs bench.run to start with a program in {build}, which is then staged with each CPU "
        "backend's module in a folder of its own, and not in bench.directory.");
  }
  if (times_itself(bench)) {
    refuse_turns(root, experiment);
  }
}

}  // namespace

KindSyntax command_syntax() {
  return {.name = "command",
          .keys = command_keys(),
          .check = check_command,
          .runs_unbuilt = runs_unbuilt};
}

bool uses_placeholder(const BenchSpec& bench, const ArmSpec& arm, const std::string& name) {
  const CommandSpec& spec = bench.command;
  Commands all{
      arm.run.empty() ? bench.run : arm.run, bench.args, arm.args, {spec.input, spec.directory}};
  for (const Commands* more :
       {&spec.setup, &spec.prepare, &spec.conclude, &spec.cleanup, &arm.prepare, &arm.conclude}) {
    append(all, *more);
  }
  append(all, {option_words(bench.env), option_words(arm.env)});
  return std::ranges::any_of(
      all, [&](const Strings& words) { return has_text(join(words, " "), "{" + name + "}"); });
}

bool times_itself(const BenchSpec& bench) {
  const std::string harness = settings_of<CommandSettings>(bench).harness;
  return !bench.metrics.empty() || (!harness.empty() && harness != "time");
}

bool may_name_cases(const BenchSpec& bench) {
  return bench.metrics.empty() ? settings_of<CommandSettings>(bench).harness != "time"
                               : std::ranges::any_of(bench.metrics, names_cases);
}

}  // namespace ablab
