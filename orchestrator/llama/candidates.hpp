#pragma once

#include "planner/screening.hpp"

// Lists llama-bench cases (a model, a test and flags). `review` tries them to find which ones
// execute the changed code.

namespace ablab::llama {

/// The tier of most x86 desktops and laptops.
inline constexpr const char* k_common_tier = "haswell";

/// What guides the search: the user's choices, and the change itself.
struct Steering {
  /// The models, tests and parameters that the user chose. Each is empty if ablab may choose.
  Strings models;
  Strings tests;
  std::vector<Axis> params;
  /// Trades coverage for speed: fewer cases and CPU tiers are tried and measured.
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

/// Lists the cases to try on the CPU. The names in `changed_functions` are only hints: they move
/// likely cases to the front, and never rule a case out.
Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions);

/// Lists variations of `workloads` (batch size, depth, model and so on) to time briefly.
/// `workloads` are the cases known to run the changed code, with the best case first. `threads` is
/// the default thread count, or 0 if the user has chosen one.
std::vector<SweepLine> list_sweep(const Steering& steering, const Strings& weight_types,
                                  const Strings& changed_functions,
                                  const std::vector<CellSpec>& workloads, size_t threads);

/// Fills Candidates::standard with one case for each family of GPU kernels, as profiling cannot
/// show which kernels run. If `changed_kernels` is empty, any kernel may have changed.
Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device);

/// The same case with the smallest generated model, which runs the same kernels.
CellSpec smallest_form(CellSpec cell);

/// Shrinks a case to the smallest model and a few tokens, but keeps what the user has chosen.
CellSpec quickest_form(CellSpec cell, const Steering& steering);

}  // namespace ablab::llama
