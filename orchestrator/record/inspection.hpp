#pragma once

#include <map>
#include <optional>

#include "base/text.hpp"

// What ablab learns of a row besides its timings: whether the output is right, whether the changed
// code ran, and whether its link layout can be varied.

namespace ablab {

enum class Output { unchecked, identical, close, differs };

struct OutputCheck {
  Output state = Output::unchecked;
  /// The worst normalised mean squared error, and the largest that counts as close.
  std::optional<double> error;
  std::optional<double> limit;
  /// Why it is unchecked, what differs, or which operation is furthest from the baseline's.
  std::string remark;
  /// Whether a difference is a fault, which takes a win away.
  bool must_agree = false;
  /// ggml's name of the first operation whose output is wrong, if that is known.
  std::string operation;
  /// Whether the figures are those of single operations, and not of the final output.
  bool is_by_operation = false;
};

inline bool withholds_wins(const OutputCheck& check) {
  return check.state == Output::differs && check.must_agree;
}

/// Stands among the functions for the time that no sample covers.
inline constexpr const char* k_not_sampled = "[not sampled]";

/// A function's own time, without that of its callees, as a share of all in each arm.
struct FunctionShare {
  std::string name;
  bool changed = false;
  double baseline = 0;
  double share = 0;
};

struct ProfileSummary {
  /// Those with the largest shares. Empty if there is no profile.
  std::vector<FunctionShare> functions;
  /// The sum over all changed functions; nothing if it is not known.
  std::optional<FunctionShare> changed;
  /// Set if no sample had a changed function anywhere on its stack: the share of the time that so
  /// many samples would miss one time in 20.
  std::optional<double> not_run_below;
  /// Why `changed` is not known.
  std::string remark;
};

/// Of one arm against the baseline in one cell.
struct Inspection {
  OutputCheck output;
  ProfileSummary profile;
  /// The loaded files that are linked again for each layout. If there are none, the reason.
  Strings relinked_files;
  std::string layout_remark;
  /// How an untimed launch of the arm failed, if one did and none of the baseline did.
  std::string failure;
};

/// A figure and half the width of its 95% interval.
struct Measured {
  double value = 0;
  double half_width = 0;
};

/// How well an arm predicts a text, beside the baseline.
struct Quality {
  /// The first of the cells that differ only in their test and threads.
  size_t cell = 0;
  size_t arm = 0;
  Measured baseline_perplexity;
  Measured perplexity;
  /// Of the two perplexities. It is far more precise than they are, as both read the same text.
  Measured log_ratio;
  Measured kl_divergence;
  /// The share of positions at which both arms find the same token most likely.
  Measured same_top_token;
};

/// A difference in a whole case that a short pair seldom shows by chance.
inline constexpr double k_screening_noise = 0.05;

/// A short look at one case, which decides only what is measured.
struct ScreenedCase {
  std::string tier;
  std::string model;
  std::string test;
  int threads = 0;
  std::map<std::string, std::string> params;
  /// In speed, by the median of its pairs; nothing if the changed arm fails.
  std::optional<double> delta;
  size_t pairs = 0;
};

/// How `review` chose the cells.
struct Survey {
  /// How many it profiled.
  size_t cases = 0;
  /// The changed functions that none of those ran.
  Strings unreached;
  /// Cases that ran changed code and are not measured.
  Strings held_back;
  /// Tiers that run here, and were not built or have changed code and no row.
  Strings untested_tiers;
  /// Why it is a standard set, if it is.
  std::string remark;
  std::vector<ScreenedCase> screened;
  /// How many cases of the sweep there was no time for.
  size_t unscreened = 0;
};

}  // namespace ablab
