#pragma once

#include "record/experiment.hpp"

namespace ablab {

/// A suite's cases in the order printed, each with its time for one run.
using CaseTimes = std::vector<std::pair<std::string, double>>;

/// Throws BadOutput if it reports an error, or no case.
CaseTimes read_suite(Suite suite, const std::string& stdout_text);
/// The unit of those times.
std::string unit_of(Suite suite);

}  // namespace ablab
