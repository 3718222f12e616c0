#pragma once

#include "bench/figures.hpp"
#include "exec/process.hpp"
#include "record/run.hpp"

// Finds a figure in a program's output.

namespace ablab {

/// How much of each stream of a benchmark is kept, and so is searched for its figures.
constexpr size_t k_max_searched_bytes = size_t{128} << 20U;

/// The first group of the regex's first match, on stdout or else on stderr. Throws BadOutput if
/// there is no match, or the group is not a complete number. `owner`, such as "the check", names
/// the regex in messages.
double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner);

/// The figure that a regex has captured, with its unit. Throws AmbiguousFigure if that is no
/// number, or only a part of one.
PrintedFigure read_capture(const std::string& text, const Capture& capture,
                           const std::string& owner);

/// Maps a JSON path that ends in an index, such as "/results/0", to the name of the item there.
using ItemNames = std::map<std::string, std::string>;

/// Reads a metric's figure by its regex or its JSON path. The first use of an index records the
/// item's name in `names`, and later launches find the item by that name. Throws BadOutput.
PrintedFigure read_metric(const Metric& metric, const ProcessResult& finished, ItemNames& names,
                          Warnings& warnings);

[[noreturn]] void throw_too_much_output();

}  // namespace ablab
