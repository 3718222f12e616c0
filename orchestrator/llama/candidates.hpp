#pragma once

#include "planner/screening.hpp"

// The cases of llama-bench among which `review` looks for those that run a change.

namespace ablab::llama {

/// The tier of most x86 desktops and laptops.
inline constexpr const char* k_common_tier = "haswell";

/// What guides the search: the user's choices, and the change itself.
struct Steering {
  /// The axes that the user has fixed. The others are empty.
  Strings models;
  Strings tests;
  std::vector<Axis> params;
  /// For a user who waits after each edit: the sweep is shorter, fewer rows are measured, and other
  /// tiers are tried only if the most capable one has no changed code.
  bool is_quick = false;
  /// The change's diff, which is searched for names of weight types.
  std::string diff;

  bool leaves_no_choice() const { return !models.empty() && !tests.empty(); }
};

/// The cases to try. None of them names a tier yet.
struct Candidates {
  /// The likeliest come first.
  std::vector<CellSpec> all;
  /// How many cases at the start of `all` are always tried.
  size_t likely = 0;
  /// The cases to measure if profiles cannot show where the change runs.
  std::vector<CellSpec> standard;
};

/// `changed_functions` affects only the order of the cases, because a function's name does not tell
/// which models run it.
Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions);

/// Lists the cases to screen around `workloads`, which are known to run the change, best first.
/// `threads` is the default thread count, or 0 if the user has chosen one.
std::vector<SweepLine> list_sweep(const Steering& steering, const Strings& weight_types,
                                  const Strings& changed_functions,
                                  const std::vector<CellSpec>& workloads, size_t threads);

/// Lists a case for each family of GPU kernels, since profiles cannot see GPU code. `all` holds
/// only the first case. An empty `changed_kernels` means that any kernel may have changed.
Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device);

/// The same case with the smallest generated model, which runs the same kernels.
CellSpec smallest_form(CellSpec cell);

/// Shrinks a case to the smallest model and a few tokens, but keeps what the user has chosen.
CellSpec quickest_form(CellSpec cell, const Steering& steering);

}  // namespace ablab::llama
