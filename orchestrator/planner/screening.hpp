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
  /// The log of the arm's time over the baseline's. Infinite if only the arm fails.
  double log_ratio = 0;
  /// For each operation, by name: log ratio * sqrt(share of the time). The square root damps short
  /// operations, which are noisy.
  std::map<std::string, double> operations;
  double wall_s = 0;
};

struct Screened {
  CellSpec cell;
  std::vector<Glance> glances;

  double log_ratio() const;
  /// The largest difference, in the total time or in any operation. A slowdown is positive.
  double signal() const;
};

/// Cases that differ only in their batch size.
struct SweepLine {
  /// `cell.test` holds only the depth suffix, such as "@d1024", or is empty.
  CellSpec cell;
  std::vector<int> batches;
};

/// The case for one batch size. Size 1 is token generation (tg16), and size N is a prompt (ppN).
CellSpec at_batch(CellSpec line, int batch);

struct Screening {
  std::vector<Screened> cases;
  /// How many cases were skipped for lack of time.
  size_t left_out = 0;
};

/// Gives nothing if the baseline cannot run the case.
using TakeGlance = std::function<std::optional<Glance>(const CellSpec&)>;

enum class Until { end, first_loss };

/// If time is short, earlier lines take priority. A line without batches is a single case.
Screening screen(const std::vector<SweepLine>& lines, double budget_s, const TakeGlance& take,
                 Until until = Until::end);

/// Chooses up to `count` cases: the largest loss and the largest gain, if there are any, and then
/// further losses that are unlike those already chosen.
std::vector<Screened> choose_extremes(const std::vector<Screened>& cases, size_t count);

}  // namespace ablab
