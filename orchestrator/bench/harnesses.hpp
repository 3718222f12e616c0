#pragma once

#include "bench/printed_cases.hpp"

// How to make a known harness run some of its cases, and each for a short time.

namespace ablab {

/// A harness's own default is from half a second to five. Readings that lie closer together share
/// more of the machine's noise, which then cancels in their ratio.
constexpr double k_case_s = 0.02;

/// In an argument, it stands for a file that takes the harness's report, where nothing that a case
/// prints can break it.
constexpr const char* k_report_placeholder = "{ablab-report}";

struct CaseChoice {
  /// Empty for all that the user's arguments select.
  PrintedCases wanted;
  /// The other cases that those arguments select.
  Strings unwanted;
  double seconds_each = k_case_s;
  /// How many runs take that long, or 0 if that is not known. They spare a harness the search.
  size_t runs = 0;
};

struct Harness {
  /// As in bench.metrics.
  const char* name = "";
  /// A program of this harness holds one of these texts, and its arguments match `arguments`.
  Strings marks;
  const char* arguments = "";
  /// Edits the program and its arguments. A time that the user has given is kept.
  void (*steer)(Strings& argv, const CaseChoice& choice) = nullptr;
  /// A variable that moves the files which it keeps between runs.
  const char* home_variable = "";
};

Strings harness_names();

/// The harness that `argv` starts, or else the one with that `name`; null if there is none.
const Harness* find_harness(const Strings& argv, const std::string& name);

bool runs_pytest(const Strings& argv);

}  // namespace ablab
