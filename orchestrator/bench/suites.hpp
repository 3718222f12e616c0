#pragma once

#include "base/text.hpp"

namespace ablab {

/// A program whose output names its own cases.
enum class Suite { google_benchmark, backend_ops };
const Strings& names_of(Suite);

/// A suite's cases in the order printed, each with its time for one run.
using CaseTimes = std::vector<std::pair<std::string, double>>;

/// Throws BadOutput if it reports an error, or no case.
CaseTimes read_suite(Suite suite, const std::string& stdout_text);
/// The unit of those times.
std::string unit_of(Suite suite);

}  // namespace ablab
