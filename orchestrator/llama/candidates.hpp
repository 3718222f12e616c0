#pragma once

#include "record/experiment.hpp"

// The cases of llama-bench among which `review` looks for those that run a change.

namespace ablab::llama {

/// The tier of most x86 desktops and laptops.
inline constexpr const char* k_common_tier = "haswell";

struct Steering {
  /// The axes that the user has fixed. The others are empty.
  Strings models;
  Strings tests;
  std::vector<Axis> params;
  /// For somebody who waits after each edit: shorter tests, as few cells as run the changed code,
  /// and the other tiers only if the richest does not run it.
  bool is_quick = false;
  /// The change, which hints at types of weights where no kernel can be named.
  std::string diff;
};

/// Their tiers are empty.
struct Candidates {
  /// What most people run. It shows harm that a change does elsewhere.
  CellSpec common;
  /// The likeliest come first.
  std::vector<CellSpec> all;
  /// How many of those are always tried.
  size_t likely = 0;
  /// How many come before those that differ from an earlier one only in the type of the weights.
  size_t before_other_types = 0;
  /// For a change that profiles cannot see.
  std::vector<CellSpec> standard;
};

/// `changed_functions` only sets the order: a name does not tell which kernels a model runs.
Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions);

/// For a GPU, which no profile sees: a case for each family of kernels. Their `all` is `common`.
/// If no changed kernel is named, any of them may have changed.
Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device);

/// The same case with the smallest generated model, which runs the same kernels.
CellSpec smallest_form(CellSpec cell);

/// For a very slow kernel: the smallest model and few tokens, as far as the user left those open.
CellSpec quickest_form(CellSpec cell, const Steering& steering);

}  // namespace ablab::llama
