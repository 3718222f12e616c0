#include <array>
#include <cmath>

#include "analysis/analyse.hpp"
#include "planner/planner.hpp"
#include "planner/timing.hpp"
#include "support/records.hpp"
#include "support/simulation.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

using Script = std::function<Pair(const PairPlan&)>;

Samples play(const Run& run, const Script& script) {
  Planner planner(run, {});
  while (const auto step = planner.next_pair()) {
    planner.add(script(*step));
  }
  return planner.samples();
}

/// Whole launches are noisy, and see the arm take `whole` times as long as the baseline's second.
/// Under turns the arms take exactly the given times.
Script noisy(double whole, double baseline_turns_s, double arm_turns_s) {
  return [=, random = Random(3)](const PairPlan& step) mutable {
    if (is_interleaved(step.kind)) {
      return make_pair(step.cell, step.kind, baseline_turns_s, arm_turns_s);
    }
    const auto slowed = [&] { return 1 + 0.5 * std::pow(random.uniform(), 3); };
    const double baseline_s = slowed();
    return make_pair(step.cell, step.kind, baseline_s, whole * slowed());
  };
}

Script altered(Script script, const std::function<void(Pair&)>& alter) {
  return [script = std::move(script), alter](const PairPlan& step) {
    Pair pair = script(step);
    alter(pair);
    return pair;
  };
}

Row outcome_of(const Script& script, Schedule schedule = Schedule::automatic) {
  Run run = make_run({"t"});
  run.measure.schedule = schedule;
  return analyse(run, play(run, script)).rows.at(0);
}

}  // namespace

TEST_CASE("every arm takes every place equally often in an order that the seed fixes") {
  for (const size_t arms : {2, 3, 5}) {
    std::map<std::pair<size_t, size_t>, size_t> counts;
    bool seeds_differ = false;
    for (size_t pair = 0; pair < 8 * arms; ++pair) {
      const auto order = balanced_order(Random(1), arms, pair);
      CHECK(order == balanced_order(Random(1), arms, pair));
      seeds_differ |= order != balanced_order(Random(2), arms, pair);
      for (size_t place = 0; place < arms; ++place) {
        ++counts[{order[place], place}];
      }
    }
    CHECK(seeds_differ);
    CHECK(std::ranges::all_of(counts, [](const auto& entry) { return entry.second == 8; }));
  }
}

TEST_CASE("a repetition's time is the part of its span that was granted") {
  const std::vector<Turn> turns{{0, 2}, {5, 7}, {10, 12}, {15, 16}};
  CHECK(granted_times({turns, {1, 6}}, {5, 9.5}) == std::vector{2.0, 3.5});
  // Half of the second turn was stolen.
  CHECK(granted_times({{{0, 2}, {5, 7, 1}}, {1}}, {6}) == std::vector{2.0});
  // The first began at 2, but was paused before it could say so.
  CHECK(granted_times({turns, {5, 11}}, {9, 4.5}) == std::vector{3.0, 1.5});
}

TEST_CASE("auto takes turns on a noisy machine and whole launches on a quiet one") {
  const Row loud = outcome_of(noisy(1.02, 1.03, 1.03 * 1.02));
  CHECK(loud.schedule == Schedule::turns);
  CHECK(loud.verdict() == Verdict::worse);
  CHECK(loud.cross_check->pairs >= 2);

  const Row quiet =
      outcome_of([](const PairPlan& step) { return make_pair(0, step.kind, 1, 1.02); });
  CHECK(quiet.schedule == Schedule::launches);
  CHECK(quiet.estimate.pairs == 6);
  CHECK(quiet.schedule_reason == "they are precise enough here");
}

TEST_CASE("turns that hide a cache effect are given up") {
  // Paused, both arms lose their cache and look alike.
  const Row row = outcome_of(noisy(1.3, 1.3, 1.3));
  CHECK(row.schedule == Schedule::launches);
  CHECK(row.verdict() == Verdict::worse);
  CHECK(*row.rejected_turns->delta == Approx(0).margin(1e-9));
  check_mentions(row.schedule_reason, {"pausing slows 'without'"});
}

TEST_CASE("turns that contradict whole launches are given up") {
  const Row row = outcome_of(noisy(1.4, 1, 1));
  CHECK(row.schedule == Schedule::launches);
  CHECK(row.verdict() == Verdict::worse);
}

TEST_CASE("forced turns that fail a guard give no verdict") {
  const Row row = outcome_of(noisy(7.75, 7.75, 7.75), Schedule::turns);
  CHECK(row.schedule == Schedule::turns);
  CHECK(row.verdict() == Verdict::undecided);
}

TEST_CASE("programs that turns cannot time get whole launches and a reason") {
  const auto reason = [](const std::function<void(Pair&)>& alter) {
    return outcome_of(altered(noisy(1, 1, 1), alter)).schedule_reason;
  };
  check_mentions(reason([](Pair& pair) { pair.launches[1].idle = 0.3; }), {"'with' sleeps", "30%"});
  check_mentions(reason([](Pair& pair) { pair.launches[1].idle = 0.01; }), {"different shares"});
  check_mentions(reason([](Pair& pair) { pair.launches[0].peak_bytes = 8e9; }), {"memory"});
  check_mentions(reason([](Pair& pair) { pair.launches[0].no_turns = "a GPU"; }), {"GPU"});
  check_mentions(reason([](Pair& pair) { pair.launches[0].wall_s = 0.001; }), {"too short"});
  check_mentions(reason([](Pair& pair) {
                   pair.launches[1].pauses = 100;
                   pair.launches[1].pauses_in_clock = 10;
                 }),
                 {"'with' keeps reading the clock"});
}

TEST_CASE("the same start-up time in a slower arm is no wait") {
  const Script script = altered(noisy(2, 1, 2), [](Pair& pair) {
    for (Launch& launch : pair.launches) {
      launch.idle = 0.02 / launch.wall_s;
    }
  });
  CHECK(outcome_of(script, Schedule::turns).verdict() == Verdict::worse);
}

TEST_CASE("slices follow the arms' durations so that none finishes alone") {
  const PairPlan step = plan_pair(make_run({"t"}), 0, steady_samples(0, 3, -0.5), PairKind::turns);
  CHECK(step.slices_s.at(1) == Approx(2 * step.slices_s.at(0)));
}

TEST_CASE("a program with a little parallelism is not confined to one CPU") {
  CellSamples samples = steady_samples(0, 3, 0);
  CHECK(plan_pair(make_run({"t"}), 0, samples, PairKind::turns).single_threaded);
  samples.launches[1].launches[1].cpu_s *= 1.03;
  CHECK_FALSE(plan_pair(make_run({"t"}), 0, samples, PairKind::turns).single_threaded);
}

TEST_CASE("launches get more repetitions when starting costs more") {
  Run run = make_run({"t"});
  run.cells[0].repeats = true;
  run.measure.schedule = Schedule::launches;
  const auto repetitions = [&](double overhead_s) {
    CellSamples samples = steady_samples(0, 8, 0);
    Random random(1);
    for (Pair& pair : samples.launches) {
      pair.launches[0].repetitions_s = {1, 1, 1};
      pair.launches[1].repetitions_s = {1 + random.uniform(), 1 + random.uniform(),
                                        1 + random.uniform()};
      pair.launches[0].wall_s = 3 + overhead_s;
    }
    return plan_pair(run, 0, samples, PairKind::launches).repetitions;
  };
  CHECK(repetitions(0.1) <= 2);
  CHECK(repetitions(100) >= 10);
}

TEST_CASE("time goes to the cells that need it and a control gets no more than they") {
  Run run = make_run({"clear", "noisy", "control"});
  run.cells[2].identities[1] = run.cells[2].identities[0];
  run.measure.schedule = Schedule::launches;
  Random random(1);
  // Launches are so short that a control never has had its time.
  const Script script = [&](const PairPlan& step) {
    const double spread = std::array{0.001, 0.02, 0.5}.at(step.cell);
    const double gain = step.cell == 0 ? 2 : 1;
    return make_pair(step.cell, step.kind, 0.01,
                     0.01 / gain * std::exp(spread * (2 * random.uniform() - 1)));
  };
  const Samples samples = play(run, script);
  CHECK(samples[0].launches.size() == 6);
  CHECK(samples[1].launches.size() > 12);
  CHECK(samples[2].launches.size() == std::max<size_t>(48, samples[1].launches.size()));

  run.measure.budget_s = 0.2;
  const Samples cut_short = play(run, script);
  CHECK(Planner(run, cut_short).spent_s() < 0.23);
  CHECK(std::ranges::all_of(cut_short,
                            [](const CellSamples& cell) { return cell.launches.size() >= 2; }));
}

TEST_CASE("the cross-check goes on until it excludes the bias asked for") {
  Run run = make_run({"t"});
  run.measure.cross_check = 0.05;
  const Row row = analyse(run, play(run, noisy(1, 1, 1))).rows.at(0);
  CHECK(*row.possible_bias <= 0.05);
  CHECK(row.cross_check->pairs > 12);
}

TEST_CASE("turns alone do not decide between arms that touch different amounts of memory") {
  const Row row = outcome_of(altered(noisy(1.05, 1, 1), [](Pair& pair) {
    pair.launches[0].touched_bytes = 1e6;
    pair.launches[1].touched_bytes = 3e6;
  }));
  CHECK(row.schedule == Schedule::launches);
  CHECK(row.verdict() != Verdict::same);
  check_mentions(row.schedule_reason, {"different amounts of memory"});
}

TEST_CASE("a large effect that both schedules see is decided at the first look") {
  // Pausing slows both arms by more than the guard allows.
  const Row row = outcome_of(noisy(2, 1.4, 2.7), Schedule::turns);
  CHECK(row.verdict() == Verdict::worse);
  CHECK(row.estimate.pairs == 6);
}

TEST_CASE("a precise row on the margin is finished") {
  Run run = make_run({"t"});
  run.measure.schedule = Schedule::launches;
  size_t count = 0;
  const Samples samples = play(run, [&](const PairPlan& step) {
    return make_pair(0, step.kind, 1.009 * (++count % 2 == 0 ? 1.003 : 1 / 1.003), 1);
  });
  const Row row = analyse(run, samples).rows.at(0);
  CHECK(row.verdict() == Verdict::undecided);
  CHECK(row.is(Standing::borderline));
  CHECK(row.estimate.pairs < 24);
}

TEST_CASE("every row gets a figure whatever the budget") {
  Run run = make_run({"a", "b", "c"});
  run.measure.budget_s = 0.1;
  const Analysis analysis = analyse(run, play(run, noisy(2, 1, 2)));
  for (const Row& row : analysis.rows) {
    CHECK(row.estimate.delta.has_value());
    CHECK(row.verdict() == Verdict::undecided);
  }
}

TEST_CASE("dear controls stop once they have shown the noise") {
  Run run = make_run({"changed", "control"});
  run.cells[1].identities[1] = run.cells[1].identities[0];
  run.measure.schedule = Schedule::launches;
  Random random(1);
  const Samples samples = play(run, [&](const PairPlan& step) {
    return make_pair(step.cell, step.kind, 1, std::exp(0.06 * (random.uniform() - 0.5)));
  });
  CHECK(samples[1].launches.size() >= 3);
  CHECK(samples[1].launches.size() * 5 < samples[0].launches.size());
}

TEST_CASE("simulated cells of unequal variance keep the table's error rate", "[slow]") {
  const Tally tally = simulate({.cells = 8, .max_pairs = 96, .sd_range = 10}, 400);
  CHECK(tally.with_a_false_verdict <= 20);
  CHECK(tally.covered >= 380);
  CHECK(simulate({.effect = 0.01, .cells = 8}, 400).covered >= 380);
}

TEST_CASE("a simulated effect of 20% under recorded noise is decided within 28 pairs", "[slow]") {
  const Tally tally = simulate({.noise = Noise::replay, .effect = 0.2}, 50);
  CHECK(tally.better * 20 >= tally.cells * 19);
  CHECK(tally.most_pairs <= 28);
}

TEST_CASE("few simulated tables of null cells hold a false verdict", "[slow]") {
  const Noise noise = GENERATE(Noise::gaussian, Noise::heavy_tails, Noise::drift, Noise::replay);
  const Tally tally = simulate({.noise = noise, .sd = 0.05, .max_pairs = 48}, 400);
  CAPTURE(noise);
  CHECK(tally.with_a_false_verdict <= 20);
  CHECK(tally.covered >= 380);
}

TEST_CASE("few simulated tables with layouts and fallbacks hold a false verdict", "[slow]") {
  const Tally tally = simulate(all_hazards(0), 100);
  CHECK(tally.with_a_false_verdict <= 5);
  CHECK(tally.fell_back * 3 >= tally.cells);
  CHECK(simulate({.cells = 8, .max_pairs = 96, .layout_sd = 0.02}, 200).with_a_false_verdict <= 10);
  CHECK(simulate({.sd = 0.3, .budget_s = 160}, 400).with_a_false_verdict <= 20);
}

TEST_CASE("a simulated effect of twice the margin is found in few pairs", "[slow]") {
  const Tally tally = simulate({.effect = 0.02}, 200);
  CHECK(tally.better * 100 >= tally.cells * 95);
  CHECK(tally.same * 100 <= tally.cells);
  CHECK(tally.median_pairs <= 24);
}

TEST_CASE("a simulated gain with a bad launch in ten is rarely a win", "[slow]") {
  const Tally spoilt =
      simulate({.effect = 0.03, .cells = 1, .launch_s = 0.1, .bad_launches = 0.1}, 200);
  CHECK(spoilt.better + spoilt.same <= 10);
  CHECK(simulate({.effect = 0.03, .cells = 1, .launch_s = 0.1}, 100).better >= 95);
}

TEST_CASE("simulated rounded readings give no false verdict", "[slow]") {
  CHECK(simulate({.sd = 0.003, .cells = 1, .resolution = 0.08}, 200).with_a_false_verdict <= 10);
  const Tally tally = simulate({.sd = 0.003, .effect = 0.04, .cells = 1, .resolution = 0.08}, 200);
  CHECK(tally.same == 0);
  CHECK(tally.covered >= 190);
}

TEST_CASE("launches that ended a cell's turns have no part in its verdict") {
  const Run run = make_run({"t"});
  const Samples samples = play(run, noisy(1.4, 1, 1));
  CHECK(samples[0].spent_launches >= 4);
  CHECK(analyse(run, samples).rows.at(0).estimate.pairs ==
        samples[0].launches.size() - samples[0].spent_launches);
}

TEST_CASE("max_pairs holds under auto and a resumed cell is warmed up again") {
  Run run = make_run({"t"});
  run.measure.min_pairs = run.measure.max_pairs = 2;
  const Samples samples = play(run, noisy(1.4, 1, 1));
  CHECK(samples[0].launches.size() + samples[0].interleaved.size() == 2);
  run.measure.max_pairs = 12;
  run.measure.precision = 1e-6;
  CHECK(Planner(run, samples).next_pair().value().kind == PairKind::warm_up);
}

}  // namespace ablab::test
