#pragma once

#include "record/run.hpp"

namespace ablab {

/// The properties of one kind of benchmark (bench.kind). They are looked up by the kind's name,
/// because a stored result has nothing else.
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
  /// The arms' output is compared in separate, untimed launches.
  bool inspects_output = false;
  /// The heading of the test column in a table.
  const char* test_heading = "Test";
};

/// For an unknown kind, every trait is false.
const KindTraits& traits_of(const Run& run);
const KindTraits& traits_of(const BenchSpec& bench);

/// Whether the benchmark is a suite: a program that reports several named cases, one metric each.
bool is_suite(const Run& run);

}  // namespace ablab
