#include <cmath>

#include "analysis/analyse.hpp"
#include "bench/traces.hpp"
#include "llama/offload.hpp"
#include "llama/spans.hpp"
#include "planner/planner.hpp"
#include "report/report.hpp"
#include "support/records.hpp"
#include "support/simulation.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Three layers of these operations, each of which takes a second.
Trace trace_of(const std::string& layer) {
  Trace trace;
  for (size_t count = 0; count < 3; ++count) {
    for (const std::string& name : split_words(layer)) {
      trace.spans.push_back({trace.operations.size(), 1});
      trace.operations.push_back({name});
    }
  }
  return trace;
}

using TimesByName = std::map<std::string, std::pair<double, double>>;

TimesByName matched(const std::string& baseline, const std::string& arm) {
  TimesByName times;
  for (const OperationTime& one : compare_traces(trace_of(baseline), trace_of(arm), 3)) {
    times[one.operation.names] = {one.baseline_s, one.time_s};
  }
  return times;
}

Run lockstep_run() {
  Run run = make_run({"t"});
  run.cells[0].has_lockstep = true;
  run.cells[0].first_repetition = FirstRepetition::warm;
  return run;
}

/// Gives the arm's time over the baseline's.
using Slowdown = std::function<double(const PairPlan&)>;

/// A matrix product has 99% of the time, and a ROPE the rest.
Result play_lockstep(const Run& run, const Slowdown& product, const Slowdown& rope,
                     double arm_stolen_s = 0) {
  Planner planner(run, {});
  Random random(5);
  while (const auto step = planner.next_pair()) {
    const auto noisy = [&](double time_s) {
      return time_s * (1 + 0.004 * (random.uniform() - 0.5));
    };
    const std::vector<OperationTime> times{
        {{"MUL_MAT", "q4_K,f32,f32", {64, 8, 1, 1}, {32, 64, 1, 1}},
         0.99,
         noisy(0.99 * product(*step))},
        {{"ROPE", "f32,i32,f32", {64, 4, 1, 1}}, 0.01, noisy(0.01 * rope(*step))}};
    Pair pair = make_pair(0, step->kind, 1, times[0].time_s + times[1].time_s);
    pair.is_probe = step->is_probe;
    pair.layout = step->layout;
    if (step->kind == PairKind::lockstep) {
      pair.launches[1].operations = times;
      pair.launches[1].stolen_s = noisy(arm_stolen_s);
    }
    planner.add(pair);
  }
  return {{}, run, planner.samples(), analyse(run, planner.samples())};
}

Slowdown always(double factor) {
  return [=](const PairPlan& /*step*/) { return factor; };
}

}  // namespace

TEST_CASE("graphs that differ are compared in the smallest spans that match") {
  CHECK(matched("A B C", "C A B") == TimesByName{{"A", {1, 1}}, {"B", {1, 1}}, {"C", {1, 1}}});
  CHECK(matched("A NORM MUL B", "A NORM+MUL B") ==
        TimesByName{{"A+NORM+MUL", {3, 2}}, {"B", {1, 1}}});
  CHECK(matched("A B C", "A NEW B C") ==
        TimesByName{{"A", {1, 1}}, {"NEW+B", {1, 2}}, {"C", {1, 1}}});
  CHECK(matched("A OLD B X Y C", "A B Z C") ==
        TimesByName{{"A", {1, 1}}, {"OLD+B", {2, 1}}, {"X+Y+Z", {2, 1}}, {"C", {1, 1}}});
  CHECK(matched("", "A").empty());
}

TEST_CASE("an interrupt is left out of an operation and a rare cost is not") {
  const auto added_s = [](size_t period, double cost_s) {
    const Trace baseline{{{"A"}}, std::vector(1000, Trace::Span{0, 1e-6})};
    Trace arm = baseline;
    for (size_t index = 0; index < arm.spans.size(); index += period) {
      arm.spans[index].time_s += cost_s;
    }
    const OperationTime time = compare_traces(baseline, arm, 1).at(0);
    return time.time_s - time.baseline_s;
  };
  CHECK(added_s(500, 20e-6) == Approx(0).margin(1e-12));
  CHECK(added_s(20, 20e-6) == Approx(1e-3));
  CHECK(added_s(1000, 0.01) == Approx(0.01).epsilon(0.01));
}

TEST_CASE("the warm-up and the depth are no part of a repetition") {
  const auto pauses = [](size_t parts, llama::TestShape test, bool has_warm_up) {
    std::vector<llama::Part> numbered(parts);
    for (size_t index = 0; index < parts; ++index) {
      numbered[index].paused_s = static_cast<double>(index);
    }
    return transformed(timed_repetitions(numbered, test, 2, has_warm_up), &llama::Part::paused_s);
  };
  CHECK(pauses(3, {8, 0, 0}, true) == std::vector{1.0, 2.0});
  CHECK(pauses(6, {8, 4, 0}, true) == std::vector{5.0, 9.0});
  CHECK(pauses(4, {0, 4, 16}, true) == std::vector{2.0, 3.0});
  CHECK(pauses(4, {0, 4, 16}, false) == std::vector{1.0, 3.0});
  CHECK(pauses(5, {0, 4, 16}, true) == std::vector{2.0, 4.0});
  CHECK(pauses(1, {8, 0, 0}, false).empty());
}

TEST_CASE("a small operation that slows is named beside a row that does not move") {
  const Result result = play_lockstep(lockstep_run(), always(1), always(1.1));
  const Row& row = result.analysis.rows.at(0);
  CHECK(row.schedule == Schedule::lockstep);
  CHECK(result.samples[0].launches.empty());
  CHECK(row.verdict() == Verdict::same);
  CHECK(row.operations.at(0).judgement.verdict() == Verdict::same);
  CHECK(row.operations.at(1).judgement.verdict() == Verdict::worse);
  CHECK(row.operations[1].share == Approx(0.01));
  check_mentions(render_markdown({&result, 1}),
                 {"ROPE takes 10% more time", "| ROPE 64×4 | 1% | +10.0% ("});
}

TEST_CASE("the cause of a loss comes from the operations") {
  const Result result = play_lockstep(lockstep_run(), always(1.2), always(0.5));
  check_mentions(render_markdown({&result, 1}),
                 {"MUL_MAT q4_K went from 990 to 118", "MUL_MAT q4_K 32×64, batch 8"});
}

TEST_CASE("an operation moves only if it does so in other link layouts too") {
  Run run = lockstep_run();
  run.cells[0].inspections = {{}, {.relinked_files = {"bench"}}};
  const auto rope = [&](const Slowdown& slowdown) {
    return play_lockstep(run, always(1), slowdown).analysis.rows.at(0).operations.at(1).judgement;
  };
  CHECK(rope(always(1.1)).verdict() == Verdict::worse);
  const Judgement lucky = rope([](const PairPlan& step) { return step.layout == 0 ? 1.1 : 1; });
  CHECK(lucky.verdict() == Verdict::undecided);
  CHECK(lucky.doubts() == Strings{"layout-sensitive"});
}

TEST_CASE("a clear loss has the pairs that its operations need") {
  Run run = lockstep_run();
  run.cells[0].inspections = {{}, {.relinked_files = {"bench"}}};
  const Row row = play_lockstep(run, always(1.05), always(1)).analysis.rows.at(0);
  CHECK(row.verdict() == Verdict::worse);
  CHECK(row.operations.at(0).judgement.verdict() == Verdict::worse);
}

TEST_CASE("lockstep follows the whole launches of a resumed run unless those were chosen") {
  Run run = lockstep_run();
  run.cells[0].inspections = {{}, {.relinked_files = {"bench"}}};
  const auto next = [&](size_t pairs) {
    return Planner(run, {steady_samples(0, pairs, -0.1)}).next_pair().value();
  };
  CHECK(next(3).kind == PairKind::lockstep);
  CHECK(next(3).layout == 0);
  CHECK(next(4).kind == PairKind::launches);
}

TEST_CASE("an operation whose output is wrong is not faster") {
  Run run = lockstep_run();
  run.cells[0].inspections = {{}, {.output = {.state = Output::differs, .must_agree = true}}};
  run.measure.min_pairs = 2;
  const Row row = play_lockstep(run, always(1), always(0.5)).analysis.rows.at(0);
  CHECK(row.operations.at(1).judgement.doubts() == Strings{"output-differs"});
}

TEST_CASE("what pausing adds to a change is inside its interval or ends the lockstep") {
  const double bias = GENERATE(0.001, 0.02, 0.1);
  const Slowdown product = [&](const PairPlan& step) {
    return 1.05 + (step.kind == PairKind::lockstep ? bias * (step.is_probe ? 8 : 1) : 0);
  };
  const Row row = play_lockstep(lockstep_run(), product, always(1.05)).analysis.rows.at(0);
  CHECK(row.schedule == (bias < 0.01 ? Schedule::lockstep : Schedule::launches));
  CHECK(row.estimate.interval->low < 1 / 1.05 - 1);
  CHECK(row.estimate.interval->high > 1 / 1.05 - 1);
}

TEST_CASE("an arm that waits for a CPU by its own doing is charged for that") {
  const Row row =
      play_lockstep(
          lockstep_run(),
          [](const PairPlan& step) { return step.kind == PairKind::lockstep ? 1 : 1.3; }, always(1),
          0.3)
          .analysis.rows.at(0);
  CHECK(row.verdict() == Verdict::worse);
  check_mentions(row.schedule_reason, {"wait for a CPU"});
  CHECK(row.operations.empty());
}

TEST_CASE("lockstep that is asked of a command gives whole launches and a reason") {
  Run run = make_run({"t"});
  run.measure.schedule = Schedule::lockstep;
  const Row row = play_lockstep(run, always(1.1), always(1)).analysis.rows.at(0);
  CHECK(row.schedule == Schedule::launches);
  check_mentions(row.schedule_reason, {"only llama-bench and llama-server"});
}

TEST_CASE("arms share a device only if all their buffers fit") {
  const std::string log = R"(load: using device CUDA0 (Card) (0000:01:00.0) - 8000 MiB free
load_tensors:   CPU_Mapped model buffer size =  9000.00 MiB
load_tensors:        CUDA0 model buffer size =  2000.50 MiB
llama_kv_cache:      CUDA0 KV buffer size =   500.00 MiB
sched_reserve:       CUDA0 compute buffer size =   300.00 MiB
)";
  CHECK(llama::fits_devices(log, 2));
  CHECK_FALSE(llama::fits_devices(log, 3));
}

TEST_CASE("a cost of pausing that could cross the margin keeps the error rate", "[slow]") {
  const double bias = GENERATE(0.01, 0.02, 0.15);
  Scenario scenario = pausing_costs(bias, GENERATE(false, true));
  scenario.cells = 4;
  scenario.max_pairs = 48;
  CHECK(simulate(scenario, 40).with_a_false_verdict <= 3);
}

}  // namespace ablab::test
