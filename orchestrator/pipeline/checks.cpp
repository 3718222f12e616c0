// Runs the experiment's checks. analysis/checks.cpp judges them.
#include "analysis/checks.hpp"

#include <fmt/format.h>

#include <set>

#include "base/hash.hpp"
#include "bench/numbers.hpp"
#include "git/patch.hpp"
#include "git/worktree.hpp"
#include "judge/faults.hpp"
#include "pipeline/stages.hpp"

namespace ablab {
namespace {

/// Runs one check for every arm of one matrix entry.
class CheckRunner {
public:
  CheckRunner(const CheckSpec& check, const PreparedExperiment& prepared, size_t entry,
              PipelineContext& context, fs::path log)
      : m_check(check),
        m_experiment(prepared.experiment),
        m_sources(prepared.sources),
        m_entry(prepared.entries[entry]),
        m_findings(m_entry.benchmark->findings()),
        m_context(context),
        m_log(std::move(log)) {}

  /// Runs the check in every arm. Returns one record, or one for each tier if `per_tier` is set.
  std::vector<CheckRecord> records() const {
    std::vector<CheckRecord> all;
    for (const Tier& tier : m_check.per_tier ? m_entry.tiers : std::vector<Tier>(1)) {
      if (tier.skipped.empty()) {
        all.push_back({.name = m_entry.label(m_check.name), .tier = tier.name});
      }
    }
    for (size_t arm = 0; arm < m_entry.variants.size(); ++arm) {
      const std::optional<Variant> variant = patched_variant(arm);
      for (CheckRecord& record : all) {
        record.runs.push_back(variant ? run_in(arm, *variant, record.tier)
                                      : CheckRun{.failure = "the patched copy does not build"});
        record.runs.back().should_pass =
            !contains(m_check.fails_in, m_entry.variants[arm].arm.name);
      }
    }
    return all;
  }

private:
  bool uses(const char* placeholder) const { return has_text(join(m_check.run, " "), placeholder); }

  /// Returns the arm with the check's patches applied, or nothing if the patched tree does not
  /// compile. The tree is compiled only if the check's command uses {build}.
  std::optional<Variant> patched_variant(size_t arm) const {
    Variant variant = m_entry.variants[arm];
    if (m_check.patches.empty()) {
      return variant;
    }
    if (!variant.build) {
      throw InputError(
          fmt::format("the check '{}' applies a patch, which needs an upstream.", m_check.name));
    }
    cmake::BuildRequest request = variant.build->request();
    std::string tree = m_sources.arms()[arm].record.tree;
    for (const Change& patch : m_check.patches) {
      tree = git::patch_tree(request.clone, tree, patch, request.excluded);
    }
    request.commit = request.clone.make_commit(tree, {request.commit}, "ablab: check");
    request.log = m_log;
    request.compiler_cache.is_read_only = request.sandbox.has_value();
    // Give the check its own build folder by adding a line that changes the cache key. Otherwise, a
    // patched tree that equals an arm's tree would share that arm's build, and might alter it.
    request.prelude += "# For a check.\n";
    if (!uses("{build}")) {
      variant.source = m_context.scratch.path() / "checked";
      git::check_out(request.clone, request.commit, request.excluded, variant.source);
      return variant;
    }
    try {
      variant.build = open_builds({request}, m_context, {}).at(0);
      variant.source = variant.build->source();
      variant.build->compile(m_entry.targets(variant), m_context.log);
    } catch (const cmake::BuildError& error) {
      append_file(m_log, fmt::format("# '{}'\n{}\n", m_check.name, error.what()));
      return std::nullopt;
    }
    variant.fill_environment(m_experiment);
    return variant;
  }

  Strings argv_for(size_t arm, const Variant& variant, const std::string& tier) const {
    if (variant.source.empty() && uses("{source}")) {
      throw InputError(
          fmt::format("the check '{}' uses {{source}}, but '{}' is prebuilt and has none.",
                      m_check.name, variant.arm.name));
    }
    Options values = variant.placeholders(m_experiment);
    if (!m_findings.model_files.empty()) {
      values["model"] = m_findings.model_files[0].string();
    }
    values["tier"] = tier.empty() ? "{tier}" : tier;
    Strings argv;
    for (const std::string& word : m_check.run) {
      append(argv, word == "{args}" ? m_findings.arms[arm].arguments : Strings{word});
    }
    argv = fill_each(argv, values);
    if (!find_program(argv.at(0), variant.environment)) {
      throw OperationError(fmt::format(
          "the check '{}' cannot start in '{}': there is no program {}. If it must be built, list "
          "it in build.targets.",
          m_check.name, variant.arm.name, argv[0]));
    }
    return argv;
  }

  /// `tier` is empty for a check that runs once.
  CheckRun run_in(size_t arm, const Variant& variant, const std::string& tier) const {
    const ScratchFolder folder(m_context.scratch.path());
    const StagedCommand staged = m_entry.subject->stager()->stage(
        variant, argv_for(arm, variant, tier), tier, folder.path());
    Command command = staged.command;
    command.kept_bytes = k_max_searched_bytes;
    command.timeout_s = m_experiment.measure.timeout_s;
    const auto normalised = [&](const std::string& text) {
      return variant.without_own_folders(text, folder.path());
    };
    // Hash the output line by line, because `finished` keeps only the ends of a long output.
    std::string digest;
    const ProcessResult finished = run(command, [&](Stream stream, std::string_view line) {
      if (stream == Stream::out && m_check.same_output) {
        digest = hash_parts({digest, normalised(std::string(line))});
      }
    });
    append_file(m_log, fmt::format("# '{}' in '{}' {}\n{}", m_check.name, variant.arm.name, tier,
                                   transcript(command, finished)));
    CheckRun result{
        .passed = finished.ok(), .failure = finished.failure, .timed_out = finished.timed_out};
    if (m_check.same_output && !finished.out.empty()) {
      result.output =
          hash_parts({digest, normalised(finished.out.substr(finished.out.rfind('\n') + 1))});
    }
    if (finished.ok()) {
      staged.verify(finished);
    }
    if (finished.ok() && !m_check.regex.empty()) {
      try {
        result.number = read_number(m_check.regex, finished, "the check");
      } catch (const BadOutput& error) {
        append_file(m_log, fmt::format("{}\n", error.what()));
      }
    }
    return result;
  }

  const CheckSpec& m_check;
  const Experiment& m_experiment;
  const Sources& m_sources;
  const PreparedEntry& m_entry;
  const Findings& m_findings;
  PipelineContext& m_context;
  fs::path m_log;
};

}  // namespace

Run run_checks(const PreparedExperiment& prepared, PipelineContext& context, const fs::path& logs) {
  Run run = prepared.run;
  const std::vector<CheckSpec>& checks = prepared.experiment.checks;
  for (size_t entry = 0; !checks.empty() && entry < prepared.entries.size(); ++entry) {
    const double start_s = now_s();
    for (const CheckSpec& check : checks) {
      context.log.note(fmt::format("checking '{}'", check.name));
      for (CheckRecord record :
           CheckRunner(check, prepared, entry, context, logs / "checks.log").records()) {
        record.problem = judge_check(check, record.runs, run.arms);
        run.checks.push_back(std::move(record));
      }
    }
    add_stage_time(run, prepared.entries[entry].label("checks"), start_s);
  }
  for (const Doubt& doubt : check_expectations(run)) {
    context.log.warn(doubt.sentence);
  }
  return run;
}

Run measure_quality(const PreparedExperiment& prepared, const fs::path& logs) {
  Run run = prepared.run;
  if (prepared.experiment.bench.perplexity.empty()) {
    return run;
  }
  const double start_s = now_s();
  std::set<std::tuple<std::string, std::string, Options>> done;
  for (size_t index = 0; index < run.cells.size(); ++index) {
    const Cell& cell = run.cells[index];
    if (done.emplace(cell.tier, cell.model, cell.params).second) {
      for (Quality& quality :
           prepared.entry_of(cell).benchmark->measure_quality(cell, logs / "perplexity.log")) {
        quality.cell = index;
        run.quality.push_back(quality);
      }
    }
  }
  add_stage_time(run, "perplexity", start_s);
  return run;
}

}  // namespace ablab
