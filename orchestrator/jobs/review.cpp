#include "jobs/review.hpp"

#include "ggml/backends.hpp"
#include "llama/bench_kind.hpp"
#include "llama/other_workloads.hpp"
#include "llama/survey.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/isolation.hpp"
#include "pipeline/kinds.hpp"
#include "platform/lock.hpp"
#include "record/json.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

/// Selects the backend that the change edits, since a CPU build would not even compile GPU code.
PinnedExperiment with_changed_backend(PinnedExperiment pinned, Observer& observer) {
  BenchSpec& bench = pinned.experiment.bench;
  if (!traits_of(bench).runs_any_command && bench.device.backend.empty()) {
    bench.device.backend = ggml::backend_changed_by(pinned.sources.arms().at(1).changed_files);
    if (!bench.device.backend.empty()) {
      observer.note(
          fmt::format("the change is to the {} backend; --set bench.backend=NAME takes another",
                      bench.device.backend));
    }
  }
  return pinned;
}

/// The experiment that measures just these cells.
Experiment with_cells(Experiment experiment, const std::vector<CellSpec>& cells) {
  experiment.bench.set_cells(cells);
  experiment.bench.params.clear();
  experiment.tiers.clear();
  for (const CellSpec& cell : cells) {
    add_unique(experiment.tiers, cell.tier);
  }
  return experiment;
}

template <typename Builds>
Builds with_tiers(Builds builds, const Strings& names) {
  for (MatrixEntryBuilds& entry : builds.entries) {
    std::erase_if(entry.tiers, [&](const Tier& tier) { return !contains(names, tier.name); });
  }
  return builds;
}

struct SurveyedBuilds {
  CompiledBuilds builds;
  llama::SurveyedCells chosen;
};

/// Builds `tiers`, and chooses the benchmark cases worth measuring, using the first matrix entry.
SurveyedBuilds survey_tiers(const Experiment& experiment, const ConfiguredBuilds& configured,
                            const Strings& tiers, const llama::Steering& steering,
                            PipelineContext& context) {
  CompiledBuilds builds = build(with_tiers(configured, tiers), context);
  const double start_s = now_s();
  const MatrixEntryBuilds& entry = builds.entries[0];
  const auto bench = llama::prepare_bench(benchmark_setup(experiment, entry, context));
  llama::SurveyedCells chosen =
      llama::survey_cases(*bench, list_changed_code(entry, bench->findings(), context.cache),
                          steering, entry.logs / "survey.log");
  add_stage_time(builds.journal, "survey", start_s);
  return {std::move(builds), std::move(chosen)};
}

/// Builds the arms and chooses the cases to measure. A quick review starts with the tier that has
/// the most CPU features. If that tier's machine code changed, it skips the other tiers.
SurveyedBuilds survey(const Experiment& experiment, const ConfiguredBuilds& configured,
                      const llama::Steering& steering, PipelineContext& context) {
  // Tiers are ordered from the fewest CPU features to the most.
  Strings running;
  for (const Tier& tier : configured.entries[0].tiers) {
    if (tier.skipped.empty()) {
      running.push_back(tier.name);
    }
  }
  if (steering.is_quick && experiment.tiers.empty() && running.size() > 1) {
    SurveyedBuilds richest =
        survey_tiers(experiment, configured, {running.back()}, steering, context);
    if (richest.chosen.has_changed_code) {
      append(richest.chosen.survey.untested_tiers, Strings(running.begin(), running.end() - 1));
      return richest;
    }
    context.log.note(fmt::format("the code of {} is the same, so the other CPU backends follow",
                                 running.back()));
  }
  return survey_tiers(experiment, configured, running, steering, context);
}

/// Prepares the experiment with `bench` in place of the benchmark that was asked for. Keeps the
/// original fingerprint, so that --resume still finds the review.
PreparedExperiment make_ready_with(const BenchSpec& bench, const PinnedExperiment& asked,
                                   PipelineContext& context, const fs::path& logs) {
  PinnedExperiment pinned = asked;
  pinned.experiment.bench = bench;
  pinned.run.kind = bench.kind;
  if (pinned.experiment.tiers.empty()) {
    pinned.experiment.tiers = {"best"};
  }
  context.log.note(
      fmt::format("llama-bench does not run this change, so {} is measured", bench.kind));
  return make_ready(pinned, context, logs);
}

PreparedExperiment make_review_ready(const Review& review, const PinnedExperiment& asked,
                                     PipelineContext& context, const fs::path& logs) {
  const PinnedExperiment pinned = with_changed_backend(asked, context.log);
  if (!review.steering) {
    return make_ready(pinned, context, logs);
  }
  llama::Steering steering = *review.steering;
  steering.diff = pinned.run.arms.at(1).diff;
  const BenchSpec& bench = pinned.experiment.bench;
  // Switch to another benchmark program only if the user gave no llama-bench tests or flags.
  const bool may_change_kind = steering.tests.empty() && bench.args.empty() &&
                               bench.params.empty() && bench.perplexity.empty();
  if (const auto server = llama::server_bench_for(bench, pinned.sources.arms().at(1).changed_files);
      server && may_change_kind) {
    return make_ready_with(*server, pinned, context, logs);
  }
  const auto [builds, chosen] =
      survey(pinned.experiment, configure(pinned, context, logs), steering, context);
  if (chosen.cells[0].tier.empty()) {
    // No tier can run. Let prepare() throw the error that explains why.
    return prepare(pinned, builds, context);
  }
  if (const auto operations = llama::operations_bench_for(
          bench, chosen.survey.unreached,
          try_read_file(builds.entries[0].variants[0].source / "tests/test-backend-ops.cpp")
              .value_or(""));
      operations && chosen.cells[0].is_quick && may_change_kind && steering.models.empty()) {
    try {
      return make_ready_with(*operations, pinned, context, logs);
    } catch (const InputError& error) {
      // The ggml operation to time was guessed from a function's name, so it may not exist.
      context.log.record(error.what());
      context.log.note("test-backend-ops does not time it either");
    }
  }
  PinnedExperiment narrowed = pinned;
  narrowed.experiment = with_cells(pinned.experiment, chosen.cells);
  narrowed.run.fingerprint = fingerprint(narrowed.experiment, narrowed.run);
  narrowed.run.survey = chosen.survey;
  return prepare(narrowed, with_tiers(builds, narrowed.experiment.tiers), context);
}

bool has_begun(const std::string& name, const fs::path& results) {
  return std::ranges::any_of(runs_named(name, results),
                             [&](const auto& earlier) { return earlier.second.name == name; });
}

/// On resuming, reuses the newest run's cells, because choosing again might give different cells.
Review with_earlier_cells(Review review, const fs::path& results) {
  for (const auto& [folder, run] : runs_named(review.experiment.name, results)) {
    if (run.name == review.experiment.name && run.survey) {
      const fs::path file = folder.path() / "experiment.yaml";
      const BenchSpec earlier =
          experiment_format().parse({read_file(file), file, {folder.path(), "/"}}).bench;
      review.experiment = with_cells(review.experiment, earlier.cells);
      review.experiment.bench.device = earlier.device;
      review.steering.reset();
      break;
    }
  }
  return review;
}

/// Runs the review. `adapt` may edit the experiment after pinning, when the diff is known.
Result run_adapted(const Review& asked, const Workspace& workspace, Start start,
                   const std::function<void(PinnedExperiment&)>& adapt) {
  const Review review = start == Start::resume && asked.steering
                            ? with_earlier_cells(asked, workspace.results())
                            : asked;
  const auto prepare_review = [&](PinnedExperiment pinned, PipelineContext& context,
                                  const fs::path& logs) {
    adapt(pinned);
    return make_review_ready(review, pinned, context, logs);
  };
  return run_experiment(review.experiment, workspace, start, {prepare_review, false});
}

}  // namespace

void store_review(const Review& review, const fs::path& folder) {
  Json json{{"is_of_checkout", review.is_of_checkout}};
  if (const auto& steering = review.steering) {
    json["steering"] = {{"has_models", !steering->models.empty()},
                        {"has_tests", !steering->tests.empty()}};
  }
  write_file(folder / k_review_file, dump(json));
}

std::optional<Review> load_review(const Experiment& job) {
  const auto text = try_read_file(job.folder / k_review_file);
  if (!text) {
    return std::nullopt;
  }
  const Json json = Json::parse(*text);
  Review review{.experiment = job, .is_of_checkout = json.at("is_of_checkout")};
  if (json.contains("steering")) {
    review.steering = {json["steering"].at("has_models") ? job.bench.models : Strings{},
                       json["steering"].at("has_tests") ? job.bench.tests : Strings{},
                       job.bench.params, review.is_of_checkout};
  }
  return review;
}

Result run_review(const Review& review, const Workspace& workspace, Start start) {
  return run_adapted(review, workspace, start, [](PinnedExperiment& /*pinned*/) {});
}

std::vector<Result> review_each_backend(const Review& review, const Workspace& workspace,
                                        Start start) {
  const BenchSpec& bench = review.experiment.bench;
  Strings backends;
  std::vector results{run_adapted(review, workspace, start, [&](PinnedExperiment& pinned) {
    if (!traits_of(bench).runs_any_command && bench.device.backend.empty() && bench.cells.empty()) {
      backends = ggml::backends_to_review(pinned.sources.arms().at(1).changed_files);
      pinned.experiment.reviewed_backends = backends;
    }
  })};
  for (size_t index = 1; index < backends.size() && !results.back().failure; ++index) {
    workspace.observer.note(fmt::format("the change is to the {} backend too", backends[index]));
    Review next = review;
    next.experiment.name += " on " + backends[index];
    next.experiment.bench.device.backend = backends[index];
    next.experiment.reviewed_backends = backends;
    const bool resumes =
        start == Start::resume && has_begun(next.experiment.name, workspace.results());
    try {
      results.push_back(run_review(next, workspace, resumes ? Start::resume : Start::afresh));
    } catch (const std::exception&) {
      // Defer the error, so that the earlier backends' results are shown first.
      results.back().failure = std::current_exception();
    }
  }
  return results;
}

Experiment plan_review(const Review& review, const Workspace& workspace) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  PipelineContext context(workspace.cache, workspace.observer);
  const fs::path logs = workspace.cache.scratch() / "plan-logs";
  fs::remove_all(logs);
  return portable(
      make_review_ready(review, pin(review.experiment, context), context, logs).experiment);
}

}  // namespace ablab
