#include "search/question.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/analyse.hpp"
#include "judge/layouts.hpp"
#include "judge/turns.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

/// A log ratio with its confidence interval. Positive is the direction of the change being sought.
struct Bounds {
  double low = 0;
  double size = 0;
  double high = 0;
};

Bounds bounds_of(const Summary& log_ratio, const FollowedRow& followed, double alpha) {
  const double size = followed.rises ? log_ratio.mean : -log_ratio.mean;
  const double half_width = log_ratio.of_mean().half_width(alpha);
  return {size - half_width, size, size + half_width};
}

bool has_dear_loads(const Run& run, const CellSamples& samples) {
  return traits_of(run).loads_models && !is_interleaved(samples) &&
         (!run.line.empty() || mean_wall_s(samples.launches) >= Policy::k_dear_loads_s);
}

/// How many pairs a step needs before it may guide the search.
size_t least_pairs(const Run& run, const CellSamples& samples) {
  return has_dear_loads(run, samples) ? Policy::k_pairs_to_decide_large_effect
                                      : run.measure.min_pairs;
}

bool is_look(const Run& run, const CellSamples& samples, size_t pairs) {
  return look_at(pairs, run.measure.min_pairs).pairs == pairs ||
         (pairs >= least_pairs(run, samples) && has_dear_loads(run, samples));
}

/// The pairs that guide the search. Interleaved pairs are used once they have passed the checks for
/// bias. Until then, the unpaused launches are used.
Pairs steering_pairs(const Run& run, const CellSamples& samples) {
  const TableStatistics table(run, {});
  const Evidence evidence{run, 0, samples, table};
  const bool trusted =
      is_interleaved(samples) &&
      (samples.interleaved.size() >= run.measure.min_pairs || !needs_cross_check(evidence)) &&
      assess_turns(evidence).trust == Trust::sound;
  return trusted ? samples.interleaved : samples.launches;
}

StepReading read_split(const StepQuestion& question, const FollowedRow& followed, const Run& run,
                       Pairs pairs) {
  StepReading reading{.log_ratios = {log_ratios(pairs, {1, followed.metric}),
                                     log_ratios(pairs, {2, followed.metric, 1})}};
  if (pairs.size() < run.measure.min_pairs) {
    return reading;
  }
  const Bounds earlier = bounds_of(reading.log_ratios[0], followed, Policy::k_steering_alpha);
  const Bounds later = bounds_of(reading.log_ratios[1], followed, Policy::k_steering_alpha);
  const Bounds whole =
      bounds_of(log_ratios(pairs, {2, followed.metric}), followed, Policy::k_steering_alpha);
  const Bounds& larger = earlier.size >= later.size ? earlier : later;
  const double margin = run.measure.margin;
  if (larger.low > 0 && larger.size > margin) {
    reading.answer = &larger == &earlier ? Answer::earlier : Answer::later;
  } else if (whole.low > 0 && whole.size > margin) {
    const bool small = std::max(earlier.high, later.high) < 2 * margin;
    reading.answer = small ? Answer::spread : Answer::undecided;
  } else if (whole.high < std::max(question.expected / 2, margin)) {
    reading.answer = Answer::same;
  }
  return reading;
}

StepReading read_remaining_range(const StepQuestion& question, const FollowedRow& followed,
                                 const Run& run, Pairs pairs) {
  StepReading reading{.log_ratios = {log_ratios(pairs, {1, followed.metric})}};
  if (pairs.size() < run.measure.min_pairs) {
    return reading;
  }
  const Bounds log_ratio = bounds_of(reading.log_ratios[0], followed, Policy::k_steering_alpha);
  const Bounds likely = bounds_of(reading.log_ratios[0], followed, Policy::k_clearing_alpha);
  const double negligible =
      std::max(Policy::k_negligible_part * question.expected, run.measure.margin);
  if (log_ratio.low > 0 && log_ratio.size > run.measure.margin) {
    reading.answer = Answer::differs;
  } else if (log_ratio.high < 0 && -log_ratio.size > negligible) {
    // This range changes the speed the other way. It may undo a culprit or hide another one.
    reading.answer = Answer::opposite;
  } else if (likely.high < negligible && -likely.low < std::max(question.expected, negligible)) {
    reading.answer = Answer::same;
  }
  return reading;
}

/// Picks the half to search when one end of the range times out. `pairs` compare the middle commit
/// (the probe) with the end that works. The probe has not timed out so far.
StepReading read_hang(const StepQuestion& question, const FollowedRow& followed, const Run& run,
                      Pairs pairs) {
  if (pairs.size() < run.measure.min_pairs) {
    return {};
  }
  const bool hangs_first = question.hanging == question.commits[0];
  const Summary log_ratio = log_ratios(pairs, {1, followed.metric});
  if (bounds_of(log_ratio, followed, Policy::k_steering_alpha).low > Policy::k_clear_slowdown) {
    return {hangs_first ? Answer::later : Answer::earlier,
            hangs_first ? std::vector{Summary{}, log_ratio} : std::vector{log_ratio},
            "the probe is slow, though it does not time out"};
  }
  for (const Pair& pair : pairs) {
    if (std::ranges::max(pair.launches, {}, &Launch::wall_s).wall_s > run.measure.timeout_s / 2) {
      return {Answer::undecided,
              {},
              "launches come so near measure.timeout that a timeout may be chance"};
    }
  }
  return {hangs_first ? Answer::earlier : Answer::later, {}, "the probe does not time out"};
}

Summary log_ratio_of(const Run& run, const Row& row, const Samples& samples) {
  const TableStatistics table(run, {});
  return row_ratios({run, row.cell, samples[row.cell], table}, {row.arm, row.metric});
}

/// Answers from the row's full verdict, because a commit is blamed only if every check passes.
StepReading read_verdict(const StepQuestion& question, const FollowedRow& followed, const Run& run,
                         const Samples& samples) {
  const Analysis analysis = analyse(run, samples);
  const Row& row = *std::ranges::find_if(analysis.rows, [&](const Row& one) {
    return one.cell == followed.cell && one.metric == followed.metric;
  });
  StepReading reading{.log_ratios = {log_ratio_of(run, row, samples)}};
  if (!row.judgement.doubts().empty()) {
    reading.remark = "no verdict: " + join(row.judgement.doubts(), ", ");
  } else if (row.verdict() != Verdict::undecided) {
    const Verdict wanted = followed.is_loss ? Verdict::worse : Verdict::better;
    reading.answer = row.verdict() == wanted ? Answer::differs : Answer::same;
  } else if (question.kind != StepKind::table &&
             row.estimate.pairs >= least_pairs(run, samples[row.cell])) {
    const Bounds log_ratio = bounds_of(reading.log_ratios[0], followed, Policy::k_steering_alpha);
    if (log_ratio.low <= 0 && log_ratio.high < question.expected / 3) {
      reading.answer = Answer::same;
    }
  }
  return reading;
}

bool has_moved(const Row& row) {
  return has_moved(row.verdict());
}

/// The row that moved most clearly; null if none moved. Losses rank above gains, as the user is
/// looking for a regression.
const Row* clearest(const Run& run, const std::vector<Row>& rows, const Samples& samples) {
  const auto clarity = [&](const Row& row) {
    const Summary log_ratio = log_ratio_of(run, row, samples);
    return std::tuple(has_moved(row), row.verdict() == Verdict::worse,
                      has_moved(row)
                          ? std::abs(log_ratio.mean) / (log_ratio.of_mean().standard_error + 1e-6)
                          : 0);
  };
  const auto best = std::ranges::max_element(rows, {}, clarity);
  return best != rows.end() && has_moved(*best) ? &*best : nullptr;
}

std::vector<Row> changed_speed_rows(const Run& run, const Samples& samples) {
  Analysis analysis = analyse(run, samples);
  std::erase_if(analysis.rows,
                [&](const Row& row) { return row.control || run.metrics[row.metric].side; });
  return analysis.rows;
}

/// The row with the largest clear loss, among rows whose models load slowly; null if there is none.
/// To save time, the row needs no verdict. The culprit is confirmed later in any case.
const Row* largest_dear_loss(const Run& run, const std::vector<Row>& rows, const Samples& samples) {
  const auto least_loss = [&](const Row& row) {
    const CellSamples& own = samples[row.cell];
    const Summary ratios = log_ratio_of(run, row, samples);
    const Strings& doubts = row.judgement.doubts();
    const bool is_eligible = has_dear_loads(run, own) && ratios.count >= least_pairs(run, own) &&
                             is_large_effect(run.measure, ratios.mean) &&
                             (doubts.empty() || doubts == Strings{"too-few-pairs"});
    return is_eligible
               ? bounds_of(ratios, {.rises = run.metrics[row.metric].better == Better::lower},
                           Policy::k_steering_alpha)
                     .low
               : 0;
  };
  const auto best = std::ranges::max_element(rows, {}, least_loss);
  return best != rows.end() && least_loss(*best) > 0 ? &*best : nullptr;
}

/// Whether some row clearly differs between good and bad, so that the search can start. A gain is
/// not enough while another row could still hide a sizeable loss.
bool ends_are_settled(const Run& run, const Samples& samples) {
  const std::vector<Row> rows = changed_speed_rows(run, samples);
  if (largest_dear_loss(run, rows, samples) != nullptr) {
    return true;
  }
  const Row* best = clearest(run, rows, samples);
  if (best == nullptr || !is_look(run, samples[best->cell], best->estimate.pairs)) {
    return false;
  }
  return std::ranges::all_of(rows, [&](const Row& row) {
    if (row.estimate.pairs < run.measure.min_pairs) {
      return false;
    }
    const Interval interval = row.estimate.interval.value();
    const double worst =
        run.metrics[row.metric].better == Better::higher ? -interval.low : interval.high;
    return best->verdict() == Verdict::worse || worst < 0 ||
           (worst < std::abs(best->estimate.delta.value()) / 2 &&
            !is_large_effect(run.measure, worst));
  });
}

StepReading read_ends(const Run& run, const Samples& samples) {
  const std::vector<Row> rows = changed_speed_rows(run, samples);
  const Row* best = largest_dear_loss(run, rows, samples);
  best = best != nullptr ? best : clearest(run, rows, samples);
  if (best == nullptr) {
    const bool same = std::ranges::count(rows, Verdict::same, &Row::verdict) == std::ssize(rows);
    return {same ? Answer::same : Answer::undecided};
  }
  Strings others;
  for (const Row& row : rows) {
    if (&row != best && has_moved(row)) {
      others.push_back(fmt::format("{} is {}", row_name(run, row), name_of(row.verdict())));
    }
  }
  const Summary log_ratio = log_ratio_of(run, *best, samples);
  const bool rises = log_ratio.mean > 0;
  const CellSamples& own = samples[best->cell];
  const bool descends = has_dear_loads(run, own) && is_large_effect(run.measure, log_ratio.mean);
  return {Answer::differs,
          {log_ratio},
          others.empty() ? "" : "not followed: " + list_some(others, 4),
          FollowedRow{best->cell, best->metric, row_name(run, *best), rises,
                      rises == (run.metrics[best->metric].better == Better::lower)},
          descends ? std::optional(own.launches.back().launches[1].values[best->metric])
                   : std::nullopt};
}

}  // namespace

std::vector<size_t> StepQuestion::launched() const {
  std::vector<size_t> arms = commits;
  std::erase_if(arms, [&](size_t commit_index) { return commit_index == hanging; });
  return arms;
}

std::optional<size_t> StepQuestion::probe() const {
  return kind == StepKind::split || kind == StepKind::load
             ? std::optional(commits[commits.size() / 2])
             : std::nullopt;
}

std::optional<StepReading> read_identities(const StepQuestion& question, const Run& run) {
  const auto alike = [&](size_t a, size_t b) {
    return std::ranges::all_of(
        run.cells, [&](const Cell& cell) { return cell.identities[a] == cell.identities[b]; });
  };
  const auto identical = [](Answer answer) { return StepReading{answer, {}, "identical code"}; };
  if (question.hanging) {
    return std::nullopt;
  }
  if (alike(0, 1)) {
    return identical(question.kind == StepKind::split ? Answer::later : Answer::same);
  }
  if (question.kind == StepKind::split && alike(1, 2)) {
    return identical(Answer::earlier);
  }
  return std::nullopt;
}

bool is_settled(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                const Run& run, const Samples& samples, size_t cell) {
  if (question.hanging) {
    return samples[cell].launches.size() >= run.measure.min_pairs;
  }
  const size_t pairs = question.only_steers() ? steering_pairs(run, samples[cell]).size()
                                              : deciding_pairs(samples[cell]).size();
  if (question.kind == StepKind::table || !is_look(run, samples[cell], pairs)) {
    return false;
  }
  return followed ? read_samples(question, followed, run, samples).answer != Answer::undecided
                  : ends_are_settled(run, samples);
}

StepReading read_samples(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                         const Run& run, const Samples& samples) {
  if (!followed) {
    return read_ends(run, samples);
  }
  FollowedRow sought = *followed;
  sought.rises = sought.rises != question.reversed;
  sought.is_loss = sought.is_loss != question.reversed;
  if (question.hanging) {
    return read_hang(question, sought, run, samples[0].launches);
  }
  if (!question.only_steers()) {
    return read_verdict(question, sought, run, samples);
  }
  const Pairs pairs = steering_pairs(run, samples[0]);
  return question.kind == StepKind::split ? read_split(question, sought, run, pairs)
                                          : read_remaining_range(question, sought, run, pairs);
}

}  // namespace ablab
