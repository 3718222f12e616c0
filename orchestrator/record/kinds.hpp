#pragma once

#include "record/run.hpp"

namespace ablab {

/// What sets one value of bench.kind apart. A stored result has only the name, so the traits are
/// declared here, below the code that launches each kind.
struct KindTraits {
  const char* name = "";
  /// It launches the user's own command, in any project, and not a program of its own.
  bool runs_any_command = false;
  /// Its program loads a model, and logs where the layers went.
  bool loads_models = false;
  /// Its tests are counts of tokens, such as pp512 and tg128, among which `review` can choose.
  bool tests_count_tokens = false;
  /// Its launches answer requests, and record the generated tokens and the drafts.
  bool serves_requests = false;
  /// Its output is compared in the inspection, and not in the timed launches.
  bool inspects_output = false;
  /// The heading for its tests in a table.
  const char* test_heading = "Test";
};

/// A kind that this release does not know has no trait set.
const KindTraits& traits_of(const Run& run);
const KindTraits& traits_of(const BenchSpec& bench);

/// Whether its metrics are the cases that a program names.
bool is_suite(const Run& run);

}  // namespace ablab
