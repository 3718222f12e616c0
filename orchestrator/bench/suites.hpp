#pragma once

#include "base/text.hpp"
#include "record/experiment.hpp"

namespace ablab {

/// A program whose output names its own cases.
enum class Suite { google_benchmark, backend_ops };
const Strings& names_of(Suite);

/// A suite's cases in the order printed, each with its time for one run.
using CaseTimes = std::vector<std::pair<std::string, double>>;

struct SuiteReport {
  CaseTimes times;
  /// The messages of the cases that failed, by name.
  Options errors;

  /// Throws BadOutput if the case was not timed.
  double time_of(const std::string& name) const;
};

/// Throws BadOutput if it names no case.
SuiteReport read_suite(Suite suite, const std::string& stdout_text);
/// The unit of those times.
std::string unit_of(Suite suite);

}  // namespace ablab
