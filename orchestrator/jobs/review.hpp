#pragma once

#include "jobs/run.hpp"
#include "llama/candidates.hpp"

namespace ablab {

struct Review {
  Experiment experiment;
  /// Guides the choice of cells; absent if the experiment already has its cells.
  std::optional<llama::Steering> steering;
  /// Whether the review is of the user's current checkout, where a quick answer matters most.
  bool is_of_checkout = false;
};

/// The file in a remote job's folder that holds the review's settings, other than the experiment.
constexpr const char* k_review_file = "review.json";
void store_review(const Review& review, const fs::path& folder);
/// Reads the job's review settings. Returns nothing if the job is an ordinary run.
std::optional<Review> load_review(const Experiment& job);

/// Judges the change on one backend.
Result run_review(const Review& review, const Workspace& workspace, Start start);

/// Runs a review for each changed backend that this machine can run. Stops at the first failure.
std::vector<Result> review_each_backend(const Review& review, const Workspace& workspace,
                                        Start start);

/// Returns the experiment that run_review() would measure. It builds the arms to choose the cells.
Experiment plan_review(const Review& review, const Workspace& workspace);

}  // namespace ablab
