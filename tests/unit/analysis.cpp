#include <cmath>

#include "analysis/analyse.hpp"
#include "analysis/predictions.hpp"
#include "judge/estimate.hpp"
#include "stats/looks.hpp"
#include "support/records.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Row only_row(const CellSamples& samples) {
  return analyse(make_run({"t"}), {samples}).rows.at(0);
}

std::string messages(const Warnings& warnings, const std::string& code) {
  std::string text;
  for (const Warning& warning : warnings) {
    text += warning.code == code ? warning.message : "";
  }
  return text;
}

void make_control(Run& run, size_t cell) {
  run.cells[cell].identities[1] = run.cells[cell].identities[0];
}

}  // namespace

TEST_CASE("intervals agree with published t tables") {
  CHECK(critical_t(5, 0.05) == Approx(2.5706).epsilon(1e-4));
  CHECK(critical_t(23, 0.001) == Approx(3.7676).epsilon(1e-4));
  const Estimate result = estimate(summarise({0.01, 0.02, 0.03, 0.04, 0.05}), 0.05);
  CHECK(std::log1p(result.interval->low) == Approx(0.03 - 2.7764 * 0.0070711).epsilon(1e-4));
  CHECK(std::log1p(result.interval->high) == Approx(0.03 + 2.7764 * 0.0070711).epsilon(1e-4));
}

TEST_CASE("all looks together spend no more than the error rate") {
  for (const size_t first : {2, 5, 6, 100}) {
    double spent = 0;
    for (Look look = look_at(1, first); look.pairs < 1000000;
         look = look_at(look.pairs + 1, first)) {
      spent += look.share;
    }
    CHECK(spent <= 1);
    CHECK(spent > 0.85);
  }
  CHECK(look_at(17, 6).pairs == 24);
}

TEST_CASE("verdicts follow the interval and the margin") {
  CHECK(only_row(steady_samples(0, 12, 0.05, 0.005)).verdict() == Verdict::better);
  CHECK(only_row(steady_samples(0, 12, -0.05, 0.005)).verdict() == Verdict::worse);
  CHECK(only_row(steady_samples(0, 12, 0.05, 0.2)).verdict() == Verdict::undecided);
  // Clearly not zero, but too small to matter.
  CHECK(only_row(steady_samples(0, 12, 0.005, 0.001)).verdict() == Verdict::same);
  // Clearly not zero, and perhaps beyond the margin.
  CHECK(only_row(steady_samples(0, 12, 0.008, 0.003)).verdict() == Verdict::undecided);
  // Readings that do not vary still need the minimum of pairs, unless the effect is large.
  CHECK(only_row(steady_samples(0, 5, 0.05)).verdict() == Verdict::undecided);
  CHECK(only_row(steady_samples(0, 6, 0)).verdict() == Verdict::same);

  Run run = make_run({"t"});
  run.metrics[0].better = Better::lower;
  CHECK(analyse(run, {steady_samples(0, 6, 0.05)}).rows[0].verdict() == Verdict::worse);
}

TEST_CASE("the time asked for an undecided row does decide it") {
  const Row row = only_row(steady_samples(0, 8, 0.03, 0.05));
  REQUIRE(row.verdict() == Verdict::undecided);
  const auto more_pairs = static_cast<size_t>(std::lround(row.more_time_s.value() / 1.97));
  CHECK(only_row(steady_samples(0, 8 + more_pairs, 0.03, 0.05)).verdict() == Verdict::better);
  CHECK(only_row(steady_samples(0, 8 + more_pairs / 3, 0.03, 0.05)).verdict() ==
        Verdict::undecided);
}

TEST_CASE("under turns the baseline comes from whole launches") {
  CellSamples samples = steady_samples(0, 6, 0.03, 0.03);
  for (int pair = 0; pair < 6; ++pair) {
    samples.add(make_pair(0, PairKind::turns, 1.04, 1.04 / 1.02));
  }
  const Row row = only_row(samples);
  CHECK(row.schedule == Schedule::turns);
  CHECK(row.verdict() == Verdict::better);
  CHECK(*row.baseline == Approx(1));
  CHECK(*row.value == Approx(1.02));
  CHECK(*row.cross_check->delta == Approx(0.03));
  CHECK(*row.possible_bias > 0.04);

  samples.launches.resize(2);
  CHECK(only_row(samples).verdict() == Verdict::undecided);
}

TEST_CASE("a control that moves makes the result invalid") {
  Run run = make_run({"a", "b", "c"});
  make_control(run, 0);
  make_control(run, 1);
  Samples samples{steady_samples(0, 6, -0.002), steady_samples(1, 6, 0.004),
                  steady_samples(2, 6, 0.1)};
  const Analysis sound = analyse(run, samples);
  CHECK(sound.status == Status::complete);
  CHECK(sound.noise_floor->low == Approx(-0.002));
  CHECK(sound.noise_floor->high == Approx(0.004));

  samples[1] = steady_samples(1, 6, 0.04);
  const Analysis moved = analyse(run, samples);
  CHECK(moved.status == Status::invalid);
  check_mentions(messages(moved.warnings, "control-moved"), {"b pp512", "+4.0%"});
}

TEST_CASE("predictions are judged by intervals") {
  const auto outcome = [](const Prediction& prediction, double delta, double wobble = 0.002) {
    Run run = make_run({"t", "other"});
    run.predictions = {prediction};
    return analyse(run, {steady_samples(0, 12, delta, wobble), steady_samples(1, 12, 0.1, 0.002)})
        .rows[0]
        .outcome.value();
  };
  CHECK(outcome({.effect = Effect::gain}, 0.05) == Outcome::confirmed);
  CHECK(outcome({.effect = Effect::gain}, 0) == Outcome::refuted);
  CHECK(outcome({.effect = Effect::gain}, 0.05, 0.3) == Outcome::unresolved);
  CHECK(outcome({.effect = Effect::none}, 0) == Outcome::confirmed);
  CHECK(outcome({.effect = Effect::gain, .at_least = 0.02}, 0.05) == Outcome::confirmed);
  CHECK(outcome({.effect = Effect::gain, .at_least = 0.05}, 0.05) == Outcome::unresolved);
  CHECK(outcome({.effect = Effect::gain, .at_least = 0.08}, 0.05) == Outcome::refuted);
  CHECK(outcome({.effect = Effect::loss, .at_least = 0.02}, -0.05) == Outcome::confirmed);
  CHECK(outcome({.effect = Effect::gain, .less_than = "other"}, 0.05) == Outcome::confirmed);
  CHECK(outcome({.effect = Effect::gain, .less_than = "other"}, 0.1) == Outcome::unresolved);
  CHECK(outcome({.effect = Effect::gain, .less_than = "other"}, 0.2) == Outcome::refuted);
}

TEST_CASE("predictions select by feature and are reviewed against the code") {
  Run run = make_run({"plain", "f16c", "wide"});
  run.tiers[1].features = {"F16C"};
  run.tiers[2].features = {"F16C", "AVX512"};
  run.predictions = {{.effect = Effect::gain},
                     {.features = {"f16c"}, .lacks = {"AVX512"}, .effect = Effect::none},
                     {.features = {"SVE"}, .effect = Effect::loss}};
  make_control(run, 0);
  CHECK(prediction_for(run, 1, 1) == 1);
  CHECK(prediction_for(run, 2, 1) == 0);
  const Warnings warnings = review_predictions(run);
  check_mentions(messages(warnings, "effect-predicted-on-control"), {"plain pp512"});
  CHECK(warnings.size() == 1);
  run.predictions[1].lacks = {"AVX-512"};
  check_mentions(messages(find_idle_predictions(run), "prediction-unused"),
                 {"Prediction 3: It applies to no row", "Did you mean 'AVX512'?"});
  // Nothing tells what a prebuilt module lacks.
  run.tiers[1].features_known = false;
  CHECK(prediction_for(run, 1, 1) == 0);
  // A gain on a control needs no sample to be refuted.
  CHECK(analyse(run, Samples(3)).rows[0].outcome == Outcome::refuted);
}

TEST_CASE("load that starts halfway is named") {
  CellSamples samples = steady_samples(0, 12, 0);
  for (size_t pair = 6; pair < 12; ++pair) {
    samples.launches[pair].start_s = 2.0 * static_cast<double>(pair);
    samples.launches[pair].load = {1.5, 0.2, "ffmpeg"};
  }
  const Analysis analysis = analyse(make_run({"t"}), {samples});
  check_mentions(messages(analysis.warnings, "other-load"), {"ffmpeg", "1.5 CPUs", "first 12 s"});
  CHECK(analysis.steal == Approx(0.092).margin(0.001));
}

TEST_CASE("the governor is blamed only when a row is undecided") {
  Run run = make_run({"t"});
  run.machine.governor = "powersave";
  CHECK(analyse(run, {steady_samples(0, 6, 0)}).warnings.empty());
  const Warnings warnings = analyse(run, {steady_samples(0, 6, 0, 0.1)}).warnings;
  check_mentions(messages(warnings, "governor"), {"powersave"});
}

}  // namespace ablab::test
