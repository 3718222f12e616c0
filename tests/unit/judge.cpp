// What a doubt does to a verdict, and where the time goes.
#include "analysis/analyse.hpp"
#include "planner/planner.hpp"
#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"
#include "support/records.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

struct MadeUpTable {
  Run run;
  Samples samples;

  std::vector<Row> rows() const { return analyse(run, samples).rows; }
};

Inspection relinkable() {
  return {.relinked_files = {"bench"}};
}

void add_layouts(CellSamples& samples, size_t cell, size_t count, double delta) {
  for (size_t layout = 1; layout <= count; ++layout) {
    Pair pair = make_pair(cell, PairKind::launches, 1, 1 / (1 + delta));
    pair.layout = layout;
    samples.add(pair);
  }
}

/// Cell 0 is a control. The others have any effect, noise, schedule and layouts.
MadeUpTable random_table(Random& random) {
  const auto one_of = [&](const std::vector<double>& choices) {
    return choices[random.next() % choices.size()];
  };
  const std::vector<double> effects{0, 0.004, 0.013, -0.013, 0.05, -0.05, 0.3, -0.3, 1.5};
  MadeUpTable table{make_run({"control", "a", "b"}), Samples(3)};
  table.run.cells[0].identities[1] = table.run.cells[0].identities[0];
  table.run.cells[2].is_quick = random.next() % 2 == 0;
  for (size_t cell = 0; cell < 3; ++cell) {
    const double sd = one_of({0.001, 0.01, 0.1});
    const auto add = [&](PairKind kind, double effect, size_t layout) {
      Pair pair = make_pair(cell, kind, 1, std::exp(sd * (random.uniform() - 0.5)) / (1 + effect));
      pair.layout = layout;
      table.samples[cell].add(pair);
    };
    const double effect = cell == 0 ? 0 : one_of(effects);
    const PairKind kind = random.next() % 3 == 0 ? PairKind::turns : PairKind::launches;
    for (uint64_t count = (cell == 0 ? 6 : 2) + random.next() % 12; count > 0; --count) {
      add(PairKind::launches, effect, 0);
      add(kind, effect, 0);
    }
    const bool is_relinked = cell > 0 && random.next() % 2 == 0;
    table.run.cells[cell].inspections = {{}, is_relinked ? relinkable() : Inspection{}};
    const double relinked_effect = one_of({effect, one_of(effects)});
    for (size_t layout = is_relinked ? 4 * (random.next() % 4) : 0; layout > 0; --layout) {
      add(kind, relinked_effect, layout);
    }
  }
  return table;
}

struct Fault {
  const char* code;
  /// Whether it denies a win to every row, and not just to those of its cell.
  bool spreads;
  std::function<void(MadeUpTable&, size_t cell)> inject;
};

const std::vector<Fault> k_faults{
    {"output-differs", true,
     [](MadeUpTable& table, size_t cell) {
       table.run.cells[cell].inspections[1].output = {.state = Output::differs, .must_agree = true};
     }},
    {"launches-failed", false,
     [](MadeUpTable& table, size_t cell) {
       table.samples[cell].failures.push_back({.cell = cell, .arms = {1}});
     }},
    {"error-in-one-arm", false,
     [](MadeUpTable& table, size_t cell) {
       table.samples[cell].launches[0].launches[1].complaints = {"error: no input"};
     }},
    {"work-differs", false,
     [](MadeUpTable& table, size_t cell) {
       table.samples[cell].launches[0].launches[1].work = "half";
     }},
    {"check-failed", true,
     [](MadeUpTable& table, size_t /*cell*/) { table.run.checks.push_back({.problem = "no"}); }},
    {"control-moved", true, [](MadeUpTable& table, size_t /*cell*/) {
       for (auto* pairs : {&table.samples[0].launches, &table.samples[0].interleaved}) {
         std::ranges::for_each(*pairs, [](Pair& pair) { pair.launches[1].values[0] *= 2; });
       }
     }}};

/// Runs the planner on launches of a second, whose arm is faster by each cell's delta.
Samples serve(Run& run, const std::vector<double>& deltas, double inspection_s = 0) {
  Planner planner(run, {});
  Random random(1);
  while (true) {
    if (const auto cell = planner.next_inspection()) {
      run.cells[*cell].awaits_inspection = false;
      run.cells[*cell].inspection_s = inspection_s;
      planner.add_inspection(*cell);
    } else if (const auto plan = planner.next_pair()) {
      const double noise = std::exp(0.1 * (random.uniform() - 0.5));
      Pair pair = make_pair(plan->cell, plan->kind, 1, noise / (1 + deltas[plan->cell]));
      pair.wall_s = 1;
      pair.layout = plan->layout;
      planner.add(pair);
    } else {
      CHECK(planner.spent_s() <= run.measure.budget_s + std::max(inspection_s, 1.0));
      return planner.samples();
    }
  }
}

Run numbered_cells(size_t count, double budget_s) {
  Strings tiers;
  while (tiers.size() < count) {
    tiers.push_back(std::to_string(tiers.size()));
  }
  Run run = make_run(tiers);
  run.measure.budget_s = budget_s;
  for (Cell& cell : run.cells) {
    cell.inspections.resize(2);
    cell.first_repetition = FirstRepetition::warm;
  }
  return run;
}

size_t count_verdicts(const Run& run, const Samples& samples, Verdict verdict) {
  return std::ranges::count_if(analyse(run, samples).rows, [&](const Row& row) {
    return row.metric == 0 && row.verdict() == verdict;
  });
}

}  // namespace

TEST_CASE("a doubt never strengthens a verdict and no win stands beside a fault") {
  std::map<Verdict, size_t> seen;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    MadeUpTable table = random_table(random);
    std::vector<Row> before = table.rows();
    for (const Row& row : before) {
      seen[row.verdict()] += row.metric == 0 && !row.control ? 1 : 0;
      REQUIRE((!has_moved(row.verdict()) || std::abs(*row.estimate.delta) > 0.01));
    }
    for (const size_t index : random.permutation(k_faults.size())) {
      const Fault& fault = k_faults[index];
      const size_t cell = 1 + random.next() % 2;
      CAPTURE(seed, fault.code, cell);
      fault.inject(table, cell);
      const std::vector<Row> after = table.rows();
      for (size_t row = 0; row < after.size(); ++row) {
        const Verdict verdict = after[row].verdict();
        REQUIRE((verdict == Verdict::undecided || verdict == before[row].verdict()));
        if (fault.spreads || after[row].cell == cell) {
          REQUIRE_FALSE(is_favourable(verdict));
          REQUIRE((!is_favourable(before[row].verdict()) ||
                   contains(after[row].judgement.doubts(), fault.code)));
        }
      }
      before = after;
    }
  }
  for (const Verdict verdict :
       {Verdict::undecided, Verdict::same, Verdict::better, Verdict::worse}) {
    CHECK(seen[verdict] >= 30);
  }
}

TEST_CASE("other layouts cannot give a verdict back or give one inside the margin") {
  const auto row_of = [](double as_built, double relinked, size_t crashes) {
    MadeUpTable table{make_run({"t"}), {steady_samples(0, 8, as_built)}};
    table.run.cells[0].inspections = {{}, relinkable()};
    add_layouts(table.samples[0], 0, 12, relinked);
    table.samples[0].failures.assign(crashes, {.arms = {1}});
    return table.rows()[0];
  };
  CHECK(row_of(-0.3, 0.3, 0).verdict() == Verdict::better);
  CHECK(row_of(-0.3, 0.3, 1).judgement.doubts() == Strings{"launches-failed"});
  for (const auto& [as_built, relinked] : {std::pair(0.013, 0.007), {0.013, 0.009}, {0.0, -0.3}}) {
    CHECK(row_of(as_built, relinked, 0).judgement.doubts() == Strings{"layout-sensitive"});
  }
}

TEST_CASE("failures are compared by their rate too") {
  MadeUpTable table{make_run({"t"}), {steady_samples(0, 6, 0.1)}};
  table.samples[0].failures = {{.arms = {0}}, {.arms = {1}}};
  CHECK(table.rows()[0].verdict() == Verdict::better);
  // The baseline timed out, so the other arm had one launch less in which to fail.
  table.samples[0].failures[0].unfinished = {1};
  CHECK(table.rows()[0].judgement.doubts() == Strings{"launches-failed"});
}

TEST_CASE("only failures that strike every pair under turns and no other are excused") {
  const auto failures = [](const std::function<bool(const PairPlan&, size_t)>& fails) {
    Run run = make_run({"t"});
    run.measure.schedule = Schedule::turns;
    Planner planner(run, {});
    for (size_t count = 0; const auto plan = planner.next_pair(); ++count) {
      if (fails(*plan, count)) {
        planner.add(FailedPair{.kind = plan->kind, .arms = {1}});
      } else {
        planner.add(make_pair(0, plan->kind, 1, 0.8));
      }
    }
    const Row row = analyse(run, planner.samples()).rows[0];
    CHECK((row.verdict() == Verdict::better) == (row.failures[1] == 0));
    return row.failures[1];
  };
  CHECK(failures([](const PairPlan& plan, size_t) { return plan.kind == PairKind::turns; }) == 0);
  for (size_t first = 2; first < 7; ++first) {
    for (const size_t length : {2, 4}) {
      CAPTURE(first, length);
      CHECK(failures([&](const PairPlan&, size_t count) {
              return count >= first && count < first + length;
            }) >= 2);
    }
  }
}

TEST_CASE("a large effect is decided by three pairs and a small one is told what it lacks") {
  const auto result_of = [](size_t pairs, double delta) {
    const Run run = make_run({"t"});
    const Samples samples{steady_samples(0, pairs, delta, 0.002)};
    return Result{"", run, samples, analyse(run, samples)};
  };
  CHECK(result_of(3, -0.487).analysis.rows[0].verdict() == Verdict::worse);
  CHECK(result_of(2, -0.487).analysis.rows[0].verdict() == Verdict::undecided);
  const Result small = result_of(4, 0.05);
  CHECK(small.analysis.rows[0].judgement.doubts() == Strings{"too-few-pairs"});
  check_mentions(render_text({&small, 1}), {"fewer than the 6 pairs"});
}

TEST_CASE("a huge effect waits for no layout unless one has contradicted it") {
  MadeUpTable table{make_run({"t"}), {steady_samples(0, 4, 1, 0.01)}};
  table.run.cells[0].inspections = {{}, relinkable()};
  CHECK(table.rows()[0].verdict() == Verdict::better);
  add_layouts(table.samples[0], 0, 1, 0);
  CHECK(table.rows()[0].judgement.doubts() == Strings{"layouts-unfinished"});
}

TEST_CASE("a short budget goes to the rows that moved") {
  SECTION("before it goes to inspections") {
    Run run = numbered_cells(8, 34);
    std::ranges::for_each(run.cells, [](Cell& cell) { cell.awaits_inspection = true; });
    CHECK(count_verdicts(run, serve(run, std::vector(8, -0.5), 3.5), Verdict::worse) == 8);
  }
  SECTION("before it goes to the other rows") {
    Run run = numbered_cells(12, 44);
    run.measure.schedule = Schedule::launches;
    std::vector<double> deltas(12);
    deltas[7] = deltas[11] = -0.12;
    const std::vector<Row> rows = speed_rows(run, analyse(run, serve(run, deltas)));
    CHECK(rows[7].verdict() == Verdict::worse);
    CHECK(rows[11].verdict() == Verdict::worse);
  }
}

TEST_CASE("a win waits for the inspection that checks its output") {
  Run run = numbered_cells(4, 60);
  std::ranges::for_each(run.cells, [](Cell& cell) { cell.awaits_inspection = true; });
  const Samples samples = serve(run, {0, 0, 0, 1}, 10);
  CHECK_FALSE(run.cells[3].awaits_inspection);
  CHECK(count_verdicts(run, samples, Verdict::better) == 1);
  run.cells[3].awaits_inspection = true;
  CHECK(analyse(run, samples).rows[6].judgement.doubts() == Strings{"not-inspected"});
}

TEST_CASE("a thousand cells keep to the budget") {
  Run run = numbered_cells(1000, 9);
  std::ranges::for_each(run.cells, [](Cell& cell) { cell.awaits_inspection = true; });
  run.cells[0].first_repetition = FirstRepetition::unknown;
  // The time is not spread so thinly that no row gets a verdict.
  CHECK(count_verdicts(run, serve(run, std::vector(1000, -0.75), 1), Verdict::worse) >= 1);
}

TEST_CASE("an arm with wrong output is timed only where it may be worse") {
  Run run = numbered_cells(3, 1000);
  MadeUpTable table{run};
  k_faults[0].inject(table, 0);
  table.samples = serve(table.run, {0.2, 0.2, -0.2});
  CHECK(table.samples[0].launches.size() == 2);
  CHECK(table.samples[1].launches.size() == 2);
  CHECK(table.rows()[0].is(Standing::wrong_output));
  CHECK(table.rows()[4].verdict() == Verdict::worse);
}

TEST_CASE("a command with wrong output is timed until a loss is unlikely") {
  MadeUpTable table{numbered_cells(2, 1000)};
  table.run.kind = "command";
  k_faults[0].inject(table, 0);
  table.samples = serve(table.run, {1, -0.025});
  CHECK(table.samples[0].launches.size() == 6);
  CHECK(table.rows()[0].judgement.doubts() == Strings{"output-differs"});
  CHECK(table.rows()[2].verdict() == Verdict::worse);
}

TEST_CASE("a quick cell keeps a gate waiting only for a fault or a move") {
  MadeUpTable table{make_run({"t"}), {steady_samples(0, 4, 0)}};
  table.run.cells[0].is_quick = true;
  CHECK(table.rows()[0].is(Standing::aside));
  table.samples[0].failures = {{.arms = {1}}};
  CHECK(table.rows()[0].is(Standing::doubted));
  table.samples[0] = steady_samples(0, 4, -0.05);
  CHECK(table.rows()[0].is(Standing::doubted));
}

TEST_CASE("a table that moved is not said to leave its change untested") {
  Run run = make_run({"t"});
  run.cells[0].inspections = {{}, {.profile = {.not_run_below = 0.001}}};
  CHECK(analyse(run, {steady_samples(0, 6, 0)}).warnings.at(0).code == "changed-code-not-run");
  CHECK(analyse(run, {steady_samples(0, 6, 0.75)}).warnings.empty());
}

TEST_CASE("a dear row near the margin stops once it is precise and is titled so") {
  Run run = make_run({"t"});
  run.measure.schedule = Schedule::launches;
  Planner planner(run, {});
  for (size_t count = 0; const auto plan = planner.next_pair(); ++count) {
    planner.add(make_pair(0, plan->kind, 1, 1.0048 * (count % 2 == 0 ? 1.024 : 1 / 1.024)));
  }
  const Result result{"", run, planner.samples(), analyse(run, planner.samples())};
  CHECK(result.analysis.rows[0].is(Standing::borderline));
  CHECK(result.analysis.rows[0].estimate.pairs < 50);
  check_mentions(render_text({&result, 1}), {": 1 row borderline at ±1%"});
}

}  // namespace ablab::test
