#pragma once

#include "jobs/run.hpp"
#include "llama/candidates.hpp"

namespace ablab {

struct Review {
  Experiment experiment;
  /// Nothing if the experiment has its cells already.
  std::optional<llama::Steering> steering;
  /// Whether it judges a checkout as it stands, for somebody who waits after each edit.
  bool is_of_checkout = false;
};

/// Holds what a job needs besides the experiment, in its folder.
constexpr const char* k_review_file = "review.json";
void store_review(const Review& review, const fs::path& folder);
/// Nothing if the job is an ordinary run.
std::optional<Review> load_review(const Experiment& job);

/// Judges the change on one backend.
Result run_review(const Review& review, const Workspace& workspace, Start start);

/// A result for each edited backend that runs here. Only the last may hold a failure.
std::vector<Result> review_each_backend(const Review& review, const Workspace& workspace,
                                        Start start);

/// The experiment that run_review() would measure. It takes the builds to know.
Experiment plan_review(const Review& review, const Workspace& workspace);

}  // namespace ablab
