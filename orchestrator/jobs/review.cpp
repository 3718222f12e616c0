#include "jobs/review.hpp"

#include "ggml/backends.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/kinds.hpp"
#include "pipeline/survey.hpp"
#include "platform/lock.hpp"
#include "record/json.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

/// On the CPU, a change to a GPU's backend would not even be built.
void choose_backend(PinnedExperiment& pinned, Observer& observer) {
  BenchSpec& bench = pinned.experiment.bench;
  if (!traits_of(bench).runs_any_command && bench.device.backend.empty()) {
    bench.device.backend = ggml::backend_changed_by(pinned.sources.arms().at(1).changed_files);
    if (!bench.device.backend.empty()) {
      observer.note(
          fmt::format("the change is to the {} backend; --set bench.backend=NAME takes another",
                      bench.device.backend));
    }
  }
}

PreparedExperiment make_review_ready(const Review& review, PinnedExperiment pinned,
                                     PipelineContext& context, const fs::path& logs) {
  if (review.is_of_checkout && pinned.sources.arms().at(1).changed_files.empty()) {
    throw NoChange("no changes, but in paths that are left out of the builds.");
  }
  choose_backend(pinned, context.log);
  return review.steering ? survey_and_prepare(std::move(pinned), context, logs, *review.steering)
                         : make_ready(std::move(pinned), context, logs);
}

/// A second survey might choose otherwise.
void take_earlier_cells(Review& review, const fs::path& results) {
  for (const ResultFolder& folder : ResultFolder::list(results)) {
    const fs::path file = folder.path() / "experiment.yaml";
    if (has_text(folder.id(), "-" + ResultFolder::id_part(review.experiment.name)) &&
        folder.load_run().name == review.experiment.name && folder.load_run().survey) {
      const Experiment earlier =
          experiment_format().parse({read_file(file), file, {folder.path(), "/"}});
      review.experiment.bench.set_cells(earlier.bench.cells);
      review.experiment.bench.params.clear();
      review.experiment.bench.device = earlier.bench.device;
      review.experiment.tiers = earlier.tiers;
      review.steering.reset();
    }
  }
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

Result run_review(Review review, const Workspace& workspace, Start start) {
  if (start == Start::resume && review.steering) {
    take_earlier_cells(review, workspace.results());
  }
  return run_experiment(review.experiment, workspace, start,
                        {std::bind_front(make_review_ready, review), false});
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
