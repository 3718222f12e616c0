#pragma once

#include "exec/process.hpp"
#include "record/experiment.hpp"

namespace ablab {

/// The first group of the regex's first match, on stdout or else on stderr. Throws BadOutput if
/// there is none, or it is not one whole number. `owner` is such as "metric 'rate'".
double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner);

/// A metric's value, by its regex or its JSON path. Throws BadOutput unless it is above zero.
double read_metric(const Metric& metric, const ProcessResult& finished);

}  // namespace ablab
