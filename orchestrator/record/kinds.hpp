#pragma once

#include "record/run.hpp"

namespace ablab {

/// The properties of one value of bench.kind. They are declared here, apart from the code that
/// launches each kind, because a stored result has only the kind's name.
struct KindTraits {
  const char* name = "";
  /// The kind launches the user's own command, in any project, instead of a fixed program.
  bool runs_any_command = false;
  /// The program loads a model, and logs which device got the layers.
  bool loads_models = false;
  /// The tests are token counts, such as pp512 and tg128, among which `review` can choose.
  bool tests_count_tokens = false;
  /// The program is a server. Its launches record the generated and the drafted tokens.
  bool serves_requests = false;
  /// The output is compared during the inspection instead of in the timed launches.
  bool inspects_output = false;
  /// The heading of the test column in a table.
  const char* test_heading = "Test";
};

/// A kind that this release does not know has no trait set.
const KindTraits& traits_of(const Run& run);
const KindTraits& traits_of(const BenchSpec& bench);

/// Whether the run is a suite: a benchmark that names its own cases, each of which is a metric.
bool is_suite(const Run& run);

}  // namespace ablab
