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
  /// Why the output is unchecked, what differs, or which operation differs most from the baseline.
  std::string remark;
  /// Whether a difference counts as wrong output, which rules out `better` and `same`.
  bool must_agree = false;
  /// ggml's name of the first operation whose output is wrong, if that is known.
  std::string operation;
  /// Whether `error` and `limit` describe single operations instead of the final output.
  bool is_by_operation = false;
};

inline bool withholds_wins(const OutputCheck& check) {
  return check.state == Output::differs && check.must_agree;
}

/// The name of a pseudo-function that holds the time that no sample covers.
inline constexpr const char* k_not_sampled = "[not sampled]";

/// A function's time without its callees, as a share of each arm's total time.
struct FunctionShare {
  std::string name;
  bool changed = false;
  double baseline = 0;
  double share = 0;
};

struct ProfileSummary {
  /// The functions with the largest shares. Empty if there is no profile.
  std::vector<FunctionShare> functions;
  /// The sum over all changed functions; nothing if it is not known.
  std::optional<FunctionShare> changed;
  /// Set if no sample had a changed function on its stack. Samples cannot prove that code never
  /// ran, so this is a 95% upper bound on the changed code's share of the time.
  std::optional<double> not_run_below;
  /// Why `changed` is not known.
  std::string remark;
};

/// What untimed launches showed about one arm against the baseline in one cell.
struct Inspection {
  OutputCheck output;
  ProfileSummary profile;
  /// The loaded files that are relinked for each layout. If none are, `layout_remark` says why.
  Strings relinked_files;
  std::string layout_remark;
  /// How an untimed launch of the arm failed. Empty if none failed, or if the baseline failed too.
  std::string failure;
};

/// A figure and half the width of its 95% interval.
struct Measured {
  double value = 0;
  double half_width = 0;
};

/// How well an arm predicts a text, beside the baseline.
struct Quality {
  /// Cells that differ only in test and threads share one result. This is the first such cell.
  size_t cell = 0;
  size_t arm = 0;
  Measured baseline_perplexity;
  Measured perplexity;
  /// The log ratio of the two perplexities. It is far more precise than either, as both arms read
  /// the same text.
  Measured log_ratio;
  Measured kl_divergence;
  /// The share of positions at which both arms find the same token most likely.
  Measured same_top_token;
};

/// One short pair seldom shows a larger difference in a case's total time by chance.
inline constexpr double k_screening_noise = 0.05;

/// A brief measurement of one case. It only helps to choose the cells, and gives no verdict.
struct ScreenedCase {
  std::string tier;
  std::string model;
  std::string test;
  int threads = 0;
  std::map<std::string, std::string> params;
  /// The change in speed, as the median of the pairs; nothing if the changed arm fails.
  std::optional<double> delta;
  size_t pairs = 0;
};

/// How `review` chose the cells.
struct Survey {
  /// How many cases were profiled.
  size_t cases = 0;
  /// The changed functions that no profiled case ran.
  Strings unreached;
  /// Cases that ran changed code and are not measured.
  Strings held_back;
  /// Tiers that this machine can run, but that were not built or have changed code and no row.
  Strings untested_tiers;
  /// Why a standard set of cells was used instead of chosen ones; empty if it was not.
  std::string remark;
  std::vector<ScreenedCase> screened;
  /// How many cases the sweep skipped for lack of time.
  size_t unscreened = 0;
};

}  // namespace ablab
