#include "bisect/question.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/analyse.hpp"
#include "analysis/guards.hpp"
#include "record/names.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

/// For each look of a step that only steers. A wrong turn costs a build, and blames nobody.
constexpr double k_steering_alpha = 0.01;
/// The rest is cleared when it cannot hold this part of the whole difference.
constexpr double k_negligible_part = 0.25;
constexpr double k_clearing_alpha = 0.1;
/// A jump beyond this may be what pushes later commits over the timeout.
constexpr double k_clear_slowdown = 0.1;

/// A jump, turned so that the followed direction is positive.
struct Bounds {
  double low = 0;
  double size = 0;
  double high = 0;
};

Bounds bounds_of(const Summary& jump, const Followed& followed, double alpha) {
  const double size = followed.rises ? jump.mean : -jump.mean;
  const double reach = half_width(jump, alpha);
  return {size - reach, size, size + reach};
}

bool is_look(const Run& run, size_t pairs) {
  return look_at(pairs, run.measure.min_pairs).pairs == pairs;
}

/// Whole launches can always be believed, so a clear step need not wait for its turns' guards.
Pairs steering_pairs(const Run& run, const CellSamples& samples) {
  const bool trusted = uses_turns(samples) && samples.turns.size() >= run.measure.min_pairs &&
                       assess_turns(run, 0, samples).trust == Trust::sound;
  return trusted ? samples.turns : samples.launches;
}

Reading read_split(const Question& question, const Followed& followed, const Run& run,
                   Pairs pairs) {
  Reading reading{.jumps = {log_ratios(pairs, {1, followed.metric}),
                            log_ratios(pairs, {2, followed.metric, 1})}};
  if (pairs.size() < run.measure.min_pairs) {
    return reading;
  }
  const Bounds earlier = bounds_of(reading.jumps[0], followed, k_steering_alpha);
  const Bounds later = bounds_of(reading.jumps[1], followed, k_steering_alpha);
  const Bounds whole =
      bounds_of(log_ratios(pairs, {2, followed.metric}), followed, k_steering_alpha);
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

Reading read_rest(const Question& question, const Followed& followed, const Run& run, Pairs pairs) {
  Reading reading{.jumps = {log_ratios(pairs, {1, followed.metric})}};
  if (pairs.size() < run.measure.min_pairs) {
    return reading;
  }
  const Bounds jump = bounds_of(reading.jumps[0], followed, k_steering_alpha);
  const Bounds likely = bounds_of(reading.jumps[0], followed, k_clearing_alpha);
  const double negligible = std::max(k_negligible_part * question.expected, run.measure.margin);
  if (jump.low > 0 && jump.size > run.measure.margin) {
    reading.answer = Answer::differs;
  } else if (jump.high < 0 && -jump.size > negligible) {
    // It may have undone the finding, and may hide another culprit.
    reading.answer = Answer::opposite;
  } else if (likely.high < negligible && -likely.low < std::max(question.expected, negligible)) {
    reading.answer = Answer::same;
  }
  return reading;
}

/// The probe has not timed out so far, and was paired with the end that does not.
Reading read_hang(const Question& question, const Followed& followed, const Run& run, Pairs pairs) {
  if (pairs.size() < run.measure.min_pairs) {
    return {};
  }
  const bool hangs_first = question.hanging == question.places[0];
  const Summary jump = log_ratios(pairs, {1, followed.metric});
  if (bounds_of(jump, followed, k_steering_alpha).low > k_clear_slowdown) {
    return {hangs_first ? Answer::later : Answer::earlier,
            hangs_first ? std::vector{Summary{}, jump} : std::vector{jump},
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

Summary jump_of(const Row& row, const Samples& samples) {
  return log_ratios(deciding_pairs(samples[row.cell]), {row.arm, row.metric});
}

/// Naming a commit takes an ordinary verdict, with all of its guards.
Reading read_verdict(const Question& question, const Followed& followed, const Run& run,
                     const Samples& samples) {
  const Analysis analysis = analyse(run, samples);
  const Row& row = *std::ranges::find_if(analysis.rows, [&](const Row& one) {
    return one.cell == followed.cell && one.metric == followed.metric;
  });
  Reading reading{.jumps = {jump_of(row, samples)}};
  if (row.verdict != Verdict::undecided) {
    const Verdict wanted = followed.is_loss ? Verdict::worse : Verdict::better;
    reading.answer = row.verdict == wanted ? Answer::differs : Answer::same;
  } else if (question.kind != StepKind::table && !row.withheld &&
             row.estimate.pairs >= run.measure.min_pairs) {
    const Bounds jump = bounds_of(reading.jumps[0], followed, k_steering_alpha);
    if (jump.low <= 0 && jump.high < question.expected / 3) {
      reading.answer = Answer::same;
    }
  }
  return reading;
}

bool has_moved(const Row& row) {
  return row.verdict == Verdict::better || row.verdict == Verdict::worse;
}

/// A loss comes before any gain, as the user called one end bad. Null if no row moved.
const Row* clearest(const std::vector<Row>& rows, const Samples& samples) {
  const auto clarity = [&](const Row& row) {
    const Summary jump = jump_of(row, samples);
    return std::tuple(has_moved(row), row.verdict == Verdict::worse,
                      has_moved(row) ? std::abs(jump.mean) / (jump.standard_error() + 1e-6) : 0);
  };
  const auto best = std::ranges::max_element(rows, {}, clarity);
  return best != rows.end() && has_moved(*best) ? &*best : nullptr;
}

std::vector<Row> changed_speed_rows(const Run& run, const Samples& samples) {
  Analysis analysis = analyse(run, samples);
  std::erase_if(analysis.rows,
                [&](const Row& row) { return row.control || run.metrics[row.metric].side; });
  if (analysis.status == Status::invalid) {
    std::ranges::for_each(analysis.rows, [](Row& row) { row.verdict = Verdict::undecided; });
  }
  return analysis.rows;
}

/// Rows that did not move would take long to prove it, and the search does not need them. It only
/// must not follow a gain while a loss of half that size may yet show.
bool ends_are_settled(const Run& run, const Samples& samples) {
  const std::vector<Row> rows = changed_speed_rows(run, samples);
  const Row* best = clearest(rows, samples);
  if (best == nullptr || !is_look(run, best->estimate.pairs)) {
    return false;
  }
  return std::ranges::all_of(rows, [&](const Row& row) {
    if (row.estimate.pairs < run.measure.min_pairs) {
      return false;
    }
    const Interval interval = row.estimate.interval.value();
    const double worst =
        run.metrics[row.metric].better == Better::higher ? -interval.low : interval.high;
    return best->verdict == Verdict::worse || worst < std::abs(best->estimate.delta.value()) / 2;
  });
}

Reading read_ends(const Run& run, const Samples& samples) {
  const std::vector<Row> rows = changed_speed_rows(run, samples);
  const Row* best = clearest(rows, samples);
  if (best == nullptr) {
    const bool same = std::ranges::count(rows, Verdict::same, &Row::verdict) == std::ssize(rows);
    return {same ? Answer::same : Answer::undecided};
  }
  Strings others;
  for (const Row& row : rows) {
    if (&row != best && has_moved(row)) {
      others.push_back(fmt::format("{} is {}", row_name(run, row), name_of(row.verdict)));
    }
  }
  const Summary jump = jump_of(*best, samples);
  return {Answer::differs,
          {jump},
          others.empty() ? "" : "not followed: " + list_some(others, 4),
          Followed{best->cell, best->metric, row_name(run, *best), jump.mean > 0,
                   best->verdict == Verdict::worse}};
}

bool only_steers(const Question& question) {
  return question.kind == StepKind::split || question.kind == StepKind::rest;
}

}  // namespace

std::vector<size_t> Question::launched() const {
  std::vector<size_t> arms = places;
  std::erase_if(arms, [&](size_t place) { return place == hanging; });
  return arms;
}

std::optional<Reading> read_identities(const Question& question, const Run& run) {
  const auto alike = [&](size_t a, size_t b) {
    return std::ranges::all_of(
        run.cells, [&](const Cell& cell) { return cell.identities[a] == cell.identities[b]; });
  };
  const auto identical = [](Answer answer) { return Reading{answer, {}, "identical code"}; };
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

bool is_settled(const Question& question, const std::optional<Followed>& followed, const Run& run,
                const Samples& samples, size_t cell) {
  if (question.hanging) {
    return samples[cell].launches.size() >= run.measure.min_pairs;
  }
  const size_t pairs = only_steers(question) ? steering_pairs(run, samples[cell]).size()
                                             : deciding_pairs(samples[cell]).size();
  if (question.kind == StepKind::table || !is_look(run, pairs)) {
    return false;
  }
  return followed ? read_samples(question, followed, run, samples).answer != Answer::undecided
                  : ends_are_settled(run, samples);
}

Reading read_samples(const Question& question, const std::optional<Followed>& followed,
                     const Run& run, const Samples& samples) {
  if (!followed) {
    return read_ends(run, samples);
  }
  Followed sought = *followed;
  sought.rises = sought.rises != question.reversed;
  sought.is_loss = sought.is_loss != question.reversed;
  if (question.hanging) {
    return read_hang(question, sought, run, samples[0].launches);
  }
  if (!only_steers(question)) {
    return read_verdict(question, sought, run, samples);
  }
  const Pairs pairs = steering_pairs(run, samples[0]);
  return question.kind == StepKind::split ? read_split(question, sought, run, pairs)
                                          : read_rest(question, sought, run, pairs);
}

}  // namespace ablab
