#pragma once

#include "bench/printed_cases.hpp"

// How to make a known harness run some of its cases, and each for a short time.

namespace ablab {

/// The usual time for one case in one launch. Harnesses default to 0.5 to 5 s, but readings that
/// lie closer together share more noise, which cancels in their ratio. A cost that occurs less
/// often than this, such as a rare garbage collection, may be missed.
constexpr double k_case_s = 0.02;

/// Stands in an argument for the path of the harness's report. The report goes to a file, so that
/// what a case prints cannot corrupt it.
constexpr const char* k_report_placeholder = "{ablab-report}";

struct CaseChoice {
  /// The cases to run; empty for all that the user's arguments select.
  PrintedCases wanted;
  /// The other cases that those arguments select.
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

/// The harness that `argv` starts, or else the one with that `name`; null if there is none.
/// A script that starts a harness hides it, so only `name` can identify that harness.
const Harness* find_harness(const Strings& argv, const std::string& name);

bool runs_pytest(const Strings& argv);

}  // namespace ablab
