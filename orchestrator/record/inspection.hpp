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
  /// The worst normalised mean squared error, and the largest error that still counts as `close`.
  std::optional<double> error;
  std::optional<double> limit;
  /// Details for the report, such as why the output is unchecked or what differs.
  std::string remark;
  /// Whether differing output is an error. If so, it rules out the verdicts `better` and `same`.
  bool must_agree = false;
  /// ggml's name of the first operation whose output is wrong, if that is known.
  std::string operation;
  /// Whether `error` and `limit` describe single operations instead of the final output.
  bool is_by_operation = false;
};

inline bool withholds_wins(const OutputCheck& check) {
  return check.state == Output::differs && check.must_agree;
}

/// The name under which a profile lists the time that the profiler did not sample.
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
  /// Set if the profiler never saw a changed function. That code may still have run briefly, so
  /// this is a 95% upper bound on its share of the time.
  std::optional<double> not_run_below;
  /// Why `changed` is not known.
  std::string remark;
};

/// What untimed launches showed about one arm against the baseline in one cell.
struct Inspection {
  OutputCheck output;
  ProfileSummary profile;
  /// The files that are relinked to try other code addresses. If empty, `layout_remark` says why.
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

/// How well a model predicts a text in one arm, compared with the baseline.
struct Quality {
  /// The first cell that this result applies to. It also holds for other tests and thread counts.
  size_t cell = 0;
  size_t arm = 0;
  Measured baseline_perplexity;
  Measured perplexity;
  /// log(perplexity / baseline_perplexity). Both arms read the same text, so this ratio is far more
  /// precise than either perplexity.
  Measured log_ratio;
  Measured kl_divergence;
  /// The share of positions at which both arms find the same token most likely.
  Measured same_top_token;
};

/// In a brief screening measurement, noise alone seldom changes the time by more than this.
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
  /// Tiers that this machine can run but that were not tested. This covers tiers that were not
  /// built, and changed tiers for which no case was chosen.
  Strings untested_tiers;
  /// Why `review` fell back on a standard set of cells; empty if it did not.
  std::string remark;
  std::vector<ScreenedCase> screened;
  /// How many cases were not screened, for lack of time.
  size_t unscreened = 0;
};

}  // namespace ablab
