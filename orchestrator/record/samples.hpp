#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "record/operations.hpp"

namespace ablab {

/// How a program printed a figure.
struct Notation {
  /// The place value of the last printed digit; 0 if the figure is exact.
  double resolution = 0;
  /// The word that follows the figure.
  std::string unit;
  /// "." or ","; empty if the figure does not show which is used.
  std::string decimal_mark;
};

/// Stored in place of a measured 0, because 0 means "no reading" and a ratio cannot divide by it.
constexpr double k_zero_reading = 1e-30;
inline bool is_zero_reading(double value) {
  return value > 0 && value < 1e6 * k_zero_reading;
}

/// One run of one arm's program. A suite may start several processes, which are combined here.
struct Launch {
  /// One per metric of the run; 0 where there is no reading.
  std::vector<double> values;
  /// The duration of each counted repetition, without the time for which ablab paused it.
  std::vector<double> repetitions_s;
  /// The times that the benchmark itself reported. They include pauses and discarded repetitions.
  std::vector<double> samples_ns;
  /// The duration of the whole process, without the time for which ablab paused it.
  double wall_s = 0;
  double cpu_s = 0;
  /// The share of `wall_s` in which the process slept or waited.
  double idle = 0;
  double peak_bytes = 0;
  /// The benchmark's own description of the work that it did. It must be the same in every arm.
  std::string work;
  /// A reason, seen in this launch, why the arms cannot be interleaved; empty if there is none.
  std::string no_turns;
  /// For a server: the numbers of speculative tokens drafted and accepted. `tokens` holds the
  /// generated tokens, but only at temperature 0.
  size_t drafted = 0;
  size_t accepted = 0;
  std::vector<int> tokens;
  /// notations[i] says how the program printed values[i]. This list may be shorter than `values`.
  std::vector<Notation> notations;
  /// The output lines that look like error messages, with numbers and paths removed.
  std::vector<std::string> complaints;
  /// The memory that the process touched: its minor page faults times the page size.
  double touched_bytes = 0;
  /// How often ablab paused the process, and how many of those pauses caught it reading the clock.
  size_t pauses = 0;
  size_t pauses_in_clock = 0;
  /// The part of `cpu_s` that was spent in the kernel.
  double system_s = 0;
  int exit_code = 0;
  /// In lockstep: the time that other work took from the process. `repetitions_s` excludes it.
  double stolen_s = 0;
  /// In lockstep: the time of each operation, here and in the baseline's launch.
  std::vector<OperationTime> operations;

  // These are never stored.

  /// The standard output, if the arms' output is compared.
  std::optional<std::string> output;
  Trace trace;
  /// Where the program put the model and which settings it chose. A key is a path such as
  /// "buffers/CUDA0 model".
  std::map<std::string, std::string> placement;
};

/// The GPUs' extreme readings, from the vendor's monitoring tool. 0 means not reported.
struct GpuState {
  /// The clock range while the GPUs were busy.
  double min_clock_mhz = 0;
  double max_clock_mhz = 0;
  double max_temperature_c = 0;
  double max_memory_mib = 0;
  /// The reasons for throttling, such as "temperature".
  Strings throttling;
  /// The names of other programs that used the GPUs.
  Strings other_users;

  void add(const GpuState& other) {
    if (other.min_clock_mhz > 0 && (min_clock_mhz == 0 || other.min_clock_mhz < min_clock_mhz)) {
      min_clock_mhz = other.min_clock_mhz;
    }
    max_clock_mhz = std::max(max_clock_mhz, other.max_clock_mhz);
    max_temperature_c = std::max(max_temperature_c, other.max_temperature_c);
    max_memory_mib = std::max(max_memory_mib, other.max_memory_mib);
    for (const std::string& reason : other.throttling) {
      add_unique(throttling, reason);
    }
    for (const std::string& user : other.other_users) {
      add_unique(other_users, user);
    }
  }
};

/// What else the machine did during a pair.
struct Load {
  /// The mean number of CPUs that other processes kept busy.
  double other_cpus = 0;
  /// The share of the running time that the hypervisor took away.
  double steal = 0;
  /// The busiest other process, if there was much load.
  std::string busiest;
  std::optional<GpuState> gpu;
};

enum class PairKind { warm_up, launches, turns, lockstep };

/// Whether the arms' processes are alive at the same time, and run alternately.
inline bool is_interleaved(PairKind kind) {
  return kind == PairKind::turns || kind == PairKind::lockstep;
}

/// One fresh launch of each arm in one cell. This is the unit of the statistics, because launches
/// of one binary differ far more than the repetitions within a launch.
struct Pair {
  size_t cell = 0;
  PairKind kind = PairKind::launches;
  /// The measuring time that had passed since the first pair.
  double start_s = 0;
  double wall_s = 0;
  /// How many CPUs the launches could use.
  size_t cpus = 0;
  /// The arms in the order that they started.
  std::vector<size_t> order;
  /// By arm.
  std::vector<Launch> launches;
  Load load;
  /// Which relinked copy of the binaries ran, counted from 1; 0 means the original binaries.
  size_t layout = 0;
  /// A probe pair is paused several times as often as usual, to measure how pausing affects the
  /// result. Probes are left out of the estimate.
  bool is_probe = false;
};

/// A pair that gave no sample.
struct FailedPair {
  size_t cell = 0;
  PairKind kind = PairKind::launches;
  double wall_s = 0;
  /// The arms whose launch failed, and how the first of them failed.
  std::vector<size_t> arms;
  std::string cause;
  bool timed_out = false;
  /// The arms that were not launched or were stopped, and so had no chance to fail.
  std::vector<size_t> unfinished;
};

/// A decision to stop interleaving a cell's arms, and run them one after the other instead.
struct Fallback {
  size_t cell = 0;
  std::string reason;
  /// Whether the verdict ignores the unpaused launches taken so far. Those launches led to this
  /// fallback, so they are a biased sample.
  bool starts_afresh = false;
};

/// All that was measured and decided in one cell.
struct CellSamples {
  std::vector<Pair> warm_ups;
  std::vector<Pair> launches;
  std::vector<Pair> interleaved;
  /// The pairs that were taken in other link layouts, under any schedule.
  std::vector<Pair> relinked;
  /// Why the cell gave up interleaving; empty if it has not.
  std::string fallback;
  /// The verdict ignores this many pairs at the start of `launches`.
  size_t spent_launches = 0;
  std::vector<FailedPair> failures;
  std::vector<Pair> probes;

  void add(const Fallback& decision) {
    fallback = decision.reason;
    spent_launches = decision.starts_afresh ? launches.size() : 0;
  }

  bool has_pairs() const { return !warm_ups.empty() || has_counted_pairs(); }
  bool has_counted_pairs() const { return !launches.empty() || !interleaved.empty(); }
  const std::vector<Pair>& of(PairKind kind) const { return this->*list_of(kind); }
  void add(Pair pair) {
    std::vector<Pair>& counted = pair.layout > 0 ? relinked : this->*list_of(pair.kind);
    (pair.is_probe ? probes : counted).push_back(std::move(pair));
  }

  template <typename Visit>
  void for_each_pair(const Visit& visit) const {
    for (const auto* pairs : {&warm_ups, &launches, &interleaved, &relinked, &probes}) {
      for (const Pair& pair : *pairs) {
        visit(pair);
      }
    }
  }

private:
  static std::vector<Pair> CellSamples::*list_of(PairKind kind) {
    if (kind == PairKind::warm_up) {
      return &CellSamples::warm_ups;
    }
    return is_interleaved(kind) ? &CellSamples::interleaved : &CellSamples::launches;
  }
};

/// By cell.
using Samples = std::vector<CellSamples>;

}  // namespace ablab
