#pragma once

#include "planner/screening.hpp"

// The cases of llama-bench among which `review` looks for those that run a change.

namespace ablab::llama {

/// The tier of most x86 desktops and laptops.
inline constexpr const char* k_common_tier = "haswell";

struct Steering {
  /// The axes that the user has fixed. The others are empty.
  Strings models;
  Strings tests;
  std::vector<Axis> params;
  /// For somebody who waits after each edit: a shorter sweep, fewer rows, and the other tiers only
  /// if the richest has no changed code.
  bool is_quick = false;
  /// The change, which hints at types of weights.
  std::string diff;

  bool leaves_no_choice() const { return !models.empty() && !tests.empty(); }
};

/// Their tiers are empty.
struct Candidates {
  /// The likeliest come first.
  std::vector<CellSpec> all;
  /// How many of those are always tried.
  size_t likely = 0;
  /// For a change that profiles cannot see.
  std::vector<CellSpec> standard;
};

/// `changed_functions` only sets the order: a name does not tell which kernels a model runs.
Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions);

/// The lines around `workloads`, which run the change, the best first. `threads` is their default
/// count, or 0 if the user has chosen.
std::vector<SweepLine> list_sweep(const Steering& steering, const Strings& weight_types,
                                  const Strings& changed_functions,
                                  const std::vector<CellSpec>& workloads, size_t threads);

/// For a GPU, which no profile sees: a case for each family of kernels. Their `all` is the first.
/// If no changed kernel is named, any of them may have changed.
Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device);

/// The same case with the smallest generated model, which runs the same kernels.
CellSpec smallest_form(CellSpec cell);

/// For a very slow kernel: the smallest model and few tokens, as far as the user left those open.
CellSpec quickest_form(CellSpec cell, const Steering& steering);

}  // namespace ablab::llama
