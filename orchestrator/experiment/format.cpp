#include "experiment/format.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "experiment/changes.hpp"
#include "experiment/sections.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cells_per_tier = 1000;

void check_matrix(const Node& root, const Experiment& experiment) {
  for (const MatrixEntry& entry : experiment.matrix) {
    for (const ArmSpec& arm : experiment.arms) {
      if (!is_built(arm)) {
        root.at("matrix").fail(
            fmt::format("cannot change '{}', which is prebuilt. Use 'arms' instead.", arm.name));
      }
      for (const auto& option : entry.cmake) {
        if (arm.cmake.contains(option.first)) {
          root.at("matrix").fail(
              fmt::format("sets {}, and so does '{}'. Keep one of them.", option.first, arm.name));
        }
      }
    }
  }
}

void check_cells(const Node& root, const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  for (const Node& entry : root.at("bench").entries_of("params")) {
    // `threads` is a reserved name, except for `kind: command`, which has no bench.threads.
    if (entry.key != "threads" || !traits_of(bench).runs_any_command) {
      expect_parameter_name(entry);
    }
  }
  double cells = bench.cells.empty() ? count_combinations(bench.params) : 0;
  for (const size_t count :
       {bench.models.size(), bench.tests.size(), bench.threads.size(), experiment.matrix.size()}) {
    cells *= static_cast<double>(std::max<size_t>(count, 1));
  }
  if (cells > k_max_cells_per_tier) {
    root.at("bench").fail(
        fmt::format("crosses models, tests, threads, parameters and the matrix into more than {} "
                    "cases for each CPU backend. Split the experiment.",
                    k_max_cells_per_tier));
  }
}

void check_keys_for_commands(const Node& root, const Experiment& experiment) {
  if (traits_of(experiment.bench).runs_any_command) {
    return;
  }
  const char* remedy = "needs bench.kind to be command. Set that, or remove this key.";
  if (!experiment.build.run.empty()) {
    root.at("build").at("run").fail(remedy);
  }
  for (const Node& arm :
       root.find("arms") != nullptr ? root.at("arms").items : std::vector<Node>{}) {
    for (const char* name : {"run", "prepare", "conclude"}) {
      if (const Node* node = arm.find(name)) {
        node->fail(remedy);
      }
    }
  }
}

/// Finds the arms that need no source tree, and clears their `has_sources`. Does nothing if the
/// experiment has any setting that implies a build.
void mark_unbuilt_arms(const Node& root, const KindSyntax& kind, Experiment& experiment) {
  const auto alters_sources = [](const ArmSpec& arm) {
    return needs_upstream(arm) && !(arm.changes.empty() && arm.ref.empty() && arm.cmake.empty());
  };
  if (kind.runs_unbuilt == nullptr || std::ranges::any_of(experiment.arms, alters_sources) ||
      root.find("upstream") != nullptr || !experiment.build.run.empty() ||
      !key_for_cmake(experiment).empty()) {
    return;
  }
  for (ArmSpec& arm : experiment.arms) {
    arm.has_sources = !needs_upstream(arm) || !kind.runs_unbuilt(experiment.bench, arm);
  }
}

std::string digest_of(const Node& node) {
  Strings parts{node.key, node.scalar};
  append(parts, transformed(node.items, digest_of));
  return hash_parts(parts);
}

}  // namespace

std::string key_for_cmake(const Experiment& experiment) {
  const bool has_options =
      !experiment.build.cmake.empty() ||
      std::ranges::any_of(experiment.arms, [](const ArmSpec& arm) { return !arm.cmake.empty(); });
  for (const auto& [name, is_set] : {std::pair("'cmake'", has_options),
                                     std::pair("build.targets", !experiment.build.targets.empty()),
                                     std::pair("'matrix'", !experiment.matrix.empty()),
                                     std::pair("'tiers'", !experiment.tiers.empty())}) {
    if (is_set) {
      return name;
    }
  }
  return {};
}

ExperimentFormat::ExperimentFormat(KindSyntaxes kinds)
    : m_kinds(std::move(kinds)),
      m_keys{key("name", &Experiment::name, codec::name(), {"The file's stem by default"}),
             key("upstream", &Experiment::upstream, upstream_section()),
             key("releases", &Experiment::releases, codec::text(read_release_pattern),
                 {"The URL or path of a release, with {tag} in it"}),
             change_key(),
             key("arms", &Experiment::arms, arms_section(), {"The first is the baseline"}),
             key("build", &Experiment::build, build_section()),
             key("bench", &Experiment::bench, bench_section(m_kinds)),
             key("matrix", &Experiment::matrix, matrix_section(),
                 {"CMake settings under each of which the comparison is repeated"}),
             key("tiers", &Experiment::tiers, codec::names(),
                 {"The CPU backends to run, all, or best"}),
             key("predict", &Experiment::predictions, predict_section(m_kinds)),
             key("measure", &Experiment::measure, measure_section()),
             key("checks", &Experiment::checks, checks_section()),
             key("sandbox", &Experiment::sandbox, sandbox_section())} {}

Experiment ExperimentFormat::parse(const ExperimentText& text) const {
  Node root = parse_document(text.yaml, text.file.string());
  for (const Node& section : text.defaults.items) {
    const auto own = std::ranges::find(root.items, section.key, &Node::key);
    if (own == root.items.end()) {
      root.items.push_back(section);
      continue;
    }
    for (const Node& entry : section.entries()) {
      append(own->items,
             own->find(entry.key) == nullptr ? std::vector{entry} : std::vector<Node>{});
    }
  }
  for (const std::string& assignment : text.overrides) {
    apply_override(root, assignment);
  }
  check_key_names(root, describe(m_keys));
  if (text.arms == Arms::ignored) {
    std::erase_if(root.items, [](const Node& entry) {
      return contains(Strings{"change", "arms", "predict"}, entry.key);
    });
  } else if (root.find("arms") == nullptr) {
    root.require("change", "{apply: pr/123}");
  }
  if (root.find("bench") == nullptr) {
    root.add("bench", {.path = "bench", .origin = root.origin});
  }

  Experiment experiment{.name = text.file.stem().string(), .folder = text.folders.experiment};
  read_keys(root, m_keys, {text.folders, experiment}, experiment);
  if (text.arms == Arms::ignored) {
    // A bisection makes its own arms, so drop the checks that expect a named arm to fail.
    std::erase_if(experiment.checks,
                  [](const CheckSpec& check) { return !check.fails_in.empty(); });
  }
  const KindSyntax& kind = find_kind(m_kinds, experiment.bench.kind);
  check_keys_for_commands(root, experiment);
  mark_unbuilt_arms(root, kind, experiment);
  if (const std::string key = key_for_cmake(experiment);
      !key.empty() && !experiment.build.run.empty()) {
    root.at("build").at("run").fail(
        fmt::format("cannot go with {}, which is for CMake. Put that in the command.", key));
  }
  if ((experiment.arms.empty() && experiment.releases.empty()) ||
      std::ranges::any_of(experiment.arms, needs_upstream)) {
    root.require("upstream", "{url: https://github.com/ggml-org/llama.cpp}");
  }
  if (kind.check != nullptr) {
    kind.check(root, experiment);
  }
  check_matrix(root, experiment);
  check_cells(root, experiment);
  check_pull_urls(root, experiment.upstream.url);
  return experiment;
}

std::string ExperimentFormat::to_yaml(const Experiment& experiment) const {
  return write_document(write_keys(experiment, m_keys, Purpose::file)) + "\n";
}

std::string ExperimentFormat::digest(const Experiment& experiment) const {
  return digest_of(write_keys(experiment, m_keys, Purpose::fingerprint));
}

std::string ExperimentFormat::json_schema() const {
  const Schema root = map_schema(describe(m_keys));
  nlohmann::json schema = nlohmann::json::parse(root.json);
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["title"] = "ablab experiment";
  schema["not"]["required"] = {"change", "arms"};
  for (const auto& [name, definition] : root.definitions) {
    schema["$defs"][name] = nlohmann::json::parse(definition);
  }
  return schema.dump(2) + "\n";
}

}  // namespace ablab
