#include "pipeline/inputs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "ggml/shards.hpp"
#include "git/upstream.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_shown_patch_bytes = 10000;

/// Replaces a local clone's path with its remote's URL, which a report's readers can reach.
Experiment with_public_url(Experiment experiment, const std::vector<Pin>& pins) {
  Strings sources;
  for (const Pin& pin : pins) {
    if (pin.submodule.empty() && experiment.arms[pin.arm].url.empty()) {
      add_unique(sources, pin.source);
    }
  }
  if (sources.size() == 1 && has_text(sources[0], ":") && !has_text(sources[0], " ")) {
    experiment.upstream.url = sources[0];
  }
  return experiment;
}

}  // namespace

void for_each_launch_text(Experiment& experiment, const std::function<void(std::string&)>& visit) {
  const auto visit_values = [&](Options& variables) {
    for (auto& variable : variables) {
      visit(variable.second);
    }
  };
  visit_values(experiment.bench.env);
  std::ranges::for_each(experiment.arms, visit_values, &ArmSpec::env);
  for_each_argument_list(experiment, [&](Strings& words) { std::ranges::for_each(words, visit); });
  visit(experiment.bench.command.input);
  visit(experiment.bench.command.directory);
}

std::vector<fs::path> paths_in(const std::string& text) {
  std::vector<fs::path> paths;
  for (const char* pattern : {R"((?:\A|=)(/.*))", R"((?:\A|[=:;,"'])(/[^:;,"']*))",
                              R"((?:\s|(?<!\S)-[IL])(/[^\s:;,"'|&<>()]*))"}) {
    for (const Strings& match : search_all(text, pattern)) {
      if (std::error_code absent; fs::exists(match[1], absent)) {
        for (const fs::path& shard : ggml::shards_of(match[1])) {
          add_unique(paths, shard);
        }
      }
    }
  }
  return paths;
}

Experiment portable(Experiment experiment) {
  const Options folder{{"experiment", experiment.folder.string()}};
  for_each_url(experiment, [](std::string& url) { url = git::without_credentials(url); });
  experiment.releases = git::without_credentials(experiment.releases);
  for_each_launch_text(experiment,
                       [&](std::string& text) { text = fill_placeholders(text, folder); });
  return experiment;
}

Experiment store_experiment(Experiment resolved, const fs::path& folder) {
  size_t number = 0;
  for_each_change(resolved, [&](Change& change) {
    if (!change.patch.empty()) {
      const fs::path copy = fs::path("patches") / std::to_string(++number) / change.target;
      write_file(folder / copy, read_file(change.patch), Durable::yes);
      change.patch = copy;
    }
  });
  resolved = portable(std::move(resolved));
  write_file(folder / "experiment.yaml", experiment_format().to_yaml(resolved), Durable::yes);
  return resolved;
}

RunInputs store_inputs(const PinnedExperiment& pinned, const fs::path& folder) {
  const Run& run = pinned.run;
  const Experiment stored = store_experiment(pinned.experiment, folder);
  RunInputs inputs{experiment_format().to_yaml(with_public_url(stored, run.pins))};
  for (const auto& [name, file] : fs::exists(folder / "patches")
                                      ? files_below(folder / "patches", "patches/")
                                      : NamedFiles{}) {
    // Keep a patch out of the reports if it adds untracked files, which may be private.
    const std::string text = fs::file_size(file) <= k_max_shown_patch_bytes ? read_file(file) : "";
    const bool has_untracked =
        file.filename() == "uncommitted.patch" && has_text(text, "\nnew file mode ");
    inputs.patch_files[name] = has_untracked ? "" : text;
  }
  for (const auto& [arm, diff] : pinned.sources.unpublished_diffs()) {
    write_file(folder / "unpublished" / (arm_file_name(run, arm) + ".patch"), diff);
  }
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    if (!run.arms[arm].diff.empty()) {
      write_file(
          folder / (run.arms.size() == 2 ? "change.patch"
                                         : fmt::format("change-{}.patch", arm_file_name(run, arm))),
          run.arms[arm].diff);
    }
  }
  return inputs;
}

std::vector<fs::path> argument_files(const Experiment& resolved) {
  const Experiment experiment = portable(resolved);
  Strings argv = experiment.bench.run;
  append(argv, experiment.bench.args);
  for (const Axis& axis : experiment.bench.params) {
    append(argv, axis.values);
  }
  for (const ArmSpec& arm : experiment.arms) {
    append(argv, arm.run);
    append(argv, arm.args);
  }
  argv.push_back(experiment.bench.command.input);
  std::vector<fs::path> files;
  for (const std::string& word : argv) {
    const std::string path = replace_pattern(word, R"(\A--?[\w-]+=)", "");
    // Skip /proc and /sys, whose files change by themselves.
    if (std::error_code absent;
        !search(path, R"(\A/(?!proc/|sys/))").empty() && fs::is_regular_file(path, absent)) {
      append(files, ggml::shards_of(path));
    }
  }
  return files;
}

Options digest_argument_files(const Experiment& resolved, const Cache& cache, double unchanged_s) {
  Options digests;
  for (const fs::path& file : argument_files(resolved)) {
    if (file_age_s(file) >= unchanged_s) {
      digests[hash_parts({file.string()})] = cache.digest(file);
    }
  }
  return digests;
}

}  // namespace ablab
