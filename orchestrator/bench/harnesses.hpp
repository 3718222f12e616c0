#pragma once

#include "bench/printed_cases.hpp"

// Edits the arguments of known benchmark harnesses, so that they run chosen cases briefly.

namespace ablab {

/// The usual time for one case in one launch. Harnesses default to 0.5 to 5 s, but a short time
/// keeps the arms' measurements close together, so they see the same noise. The drawback is that a
/// rare cost, such as a garbage collection, may be missed.
constexpr double k_case_s = 0.02;

/// In an argument, this is replaced by the path of the harness's report file. A file is used
/// because a case's own output could corrupt a report on stdout.
constexpr const char* k_report_placeholder = "{ablab-report}";

struct CaseChoice {
  /// The cases to run; empty for all that the user's arguments select.
  PrintedCases wanted;
  /// The cases that the user's arguments select, but that should not run.
  Strings unwanted;
  double seconds_each = k_case_s;
  /// How many runs fill `seconds_each`, or 0 if unknown. It saves the harness from calibrating.
  size_t runs = 0;
};

struct Harness {
  /// The harness's name in bench.metrics.
  const char* name = "";
  /// A program uses this harness if its executable contains one of `marks`, and its command line
  /// matches the regex `arguments`.
  Strings marks;
  const char* arguments = "";
  /// Edits the command line to run the chosen cases. A duration that the user gave is kept.
  void (*steer)(Strings& argv, const CaseChoice& choice) = nullptr;
  /// The environment variable that sets where the harness keeps files between runs, if it has one.
  const char* home_variable = "";
};

Strings harness_names();

/// Detects the harness that `argv` starts; null if there is none. A non-empty `name` selects that
/// harness directly, which is needed when a wrapper script hides it.
const Harness* find_harness(const Strings& argv, const std::string& name);

bool runs_pytest(const Strings& argv);

}  // namespace ablab
