#pragma once

#include <functional>
#include <map>
#include <optional>

#include "record/experiment.hpp"
#include "record/inspection.hpp"

// Looks briefly at many cases, and then longer at those in which the arms seem to differ. It gives
// no verdict: the cases that it chooses are measured afresh, so the choice cannot bias them.

namespace ablab {

/// One short pair.
struct Glance {
  /// The arm's time over the baseline's. It is infinite if only the arm fails.
  double log_ratio = 0;
  /// By name, each operation's log ratio times the root of its share of the time. A short operation
  /// is that much noisier, so these compare with the whole.
  std::map<std::string, double> operations;
  double wall_s = 0;
};

struct Screened {
  CellSpec cell;
  std::vector<Glance> glances;

  double log_ratio() const;
  /// The largest difference, of the whole or of an operation. A loss is positive.
  double signal() const;
};

/// Cases that differ only in their batch.
struct SweepLine {
  /// Its test is only the depth, such as "@d1024", or else empty.
  CellSpec cell;
  std::vector<int> batches;
};

/// A batch of 1 is a generation, and any other a prompt.
CellSpec at_batch(CellSpec line, int batch);

struct Screening {
  std::vector<Screened> cases;
  /// How many there was no time for.
  size_t left_out = 0;
};

/// Gives nothing if the baseline cannot run the case.
using TakeGlance = std::function<std::optional<Glance>(const CellSpec&)>;

enum class Until { end, first_loss };

/// Earlier lines come first, if the time does not reach. A line with no batches is one case.
Screening screen(const std::vector<SweepLine>& lines, double budget_s, const TakeGlance& take,
                 Until until = Until::end);

/// The case that loses most and the one that gains most, if any does, and then other losses that
/// are unlike those, up to `count` in all.
std::vector<Screened> choose_extremes(const std::vector<Screened>& cases, size_t count);

}  // namespace ablab
