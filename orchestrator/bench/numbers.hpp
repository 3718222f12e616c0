#pragma once

#include "bench/figures.hpp"
#include "exec/process.hpp"
#include "record/run.hpp"

// Finds a figure in a program's output.

namespace ablab {

/// How much of each stream of a benchmark is kept, and so is searched for its figures.
constexpr size_t k_max_searched_bytes = size_t{128} << 20U;

/// The first group of the regex's first match, on stdout or else on stderr. Throws BadOutput if
/// there is none, or it is not one whole number. `owner` is such as "the check".
double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner);

/// A metric's figure, by its regex or its JSON path. Throws BadOutput unless it is above zero.
PrintedFigure read_metric(const Metric& metric, const ProcessResult& finished, Warnings& warnings);

}  // namespace ablab
