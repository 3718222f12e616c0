#include "support/bisect_simulation.hpp"

#include <cmath>
#include <numbers>

#include "planner/planner.hpp"
#include "support/records.hpp"
#include "support/simulation.hpp"

namespace ablab::test {
namespace {

class NoisyHistory {
public:
  NoisyHistory(const MadeUpHistory& history, uint64_t seed)
      : m_history(history), m_seed(seed), m_random(Random(seed).branch(1000)) {}

  double true_time(size_t commit_index) const {
    double seconds = 1;
    for (const auto& [culprit, cost] : m_history.costs) {
      seconds /= culprit <= commit_index ? 1 - cost : 1;
    }
    return seconds;
  }

  /// A build lies between two steps, and the machine's mood moves on meanwhile.
  void build() { m_launches = m_random.next() % 100000; }
  double launch(size_t commit_index) {
    return true_time(commit_index) *
           std::exp(m_history.noise * replayed_noise(m_seed, ++m_launches));
  }

  BisectStep ask(const StepQuestion& question, std::optional<FollowedRow>& followed,
                 size_t number) {
    BisectStep step{.kind = question.kind, .commits = question.commits};
    if (const auto probe = question.probe();
        probe && (m_history.broken.contains(*probe) || m_history.missing.contains(*probe))) {
      step.answer = m_history.broken.contains(*probe) ? Answer::skipped : Answer::missing;
      step.faulty = probe;
      return step;
    }
    if (question.kind == StepKind::load) {
      return {.kind = step.kind,
              .commits = step.commits,
              .answer = Answer::measured,
              .launches = 1,
              .reading = load(step.commits[0])[0]};
    }
    Run run = make_run({"haswell"}, question.commits.size());
    run.measure = {.budget_s = 1e12,
                   .seed = m_seed + number,
                   .schedule = m_history.turns_noise ? Schedule::automatic : Schedule::launches};
    if (m_history.load_noise) {
      run.kind = "llama-server";
      run.line = {run.kind};
      run.metrics.insert(run.metrics.begin(), k_server_metrics - 1, run.metrics[0]);
      run.cells[0].first_repetition = FirstRepetition::warm;
      run.measure.max_pairs = 24;
    }
    if (question.kind == StepKind::table) {
      run.cells[0].inspections = {{}, {.relinked_files = {"bench"}}};
    }
    Planner planner(run, {});
    build();
    while (const auto next = planner.next_pair()) {
      std::vector<double> times(question.commits.size());
      for (const size_t arm : next->order) {
        times[arm] = launch(question.commits[arm]);
      }
      if (next->kind == PairKind::turns) {
        share_noise(question.commits, times);
        times.back() *= (m_seed + number) % 3 == 0 ? 4.0 / 3 : 1;
      }
      if (m_history.misled_steps.contains(number)) {
        times[1] = times[0] * times[2] / times[1];
      }
      Pair pair = make_pair(0, next->kind, times);
      for (const size_t arm : m_history.load_noise ? next->order : std::vector<size_t>{}) {
        pair.launches[arm].values = load(question.commits[arm]);
      }
      pair.layout = next->layout;
      pair.is_probe = next->is_probe;
      planner.add(pair);
      step.launches += times.size();
      if (is_settled(question, followed, run, planner.samples(), 0)) {
        break;
      }
    }
    const StepReading reading = read_samples(question, followed, run, planner.samples());
    step.answer = reading.answer;
    step.log_ratios = reading.log_ratios;
    step.reading = reading.last_value;
    followed = followed ? followed : reading.followed;
    return step;
  }

private:
  static constexpr size_t k_server_metrics = 4;

  std::vector<double> load(size_t commit_index) {
    const double machine = ++m_loads >= m_history.slow_from_load ? 1 - m_history.slowdown : 1;
    std::vector<double> values;
    while (values.size() < k_server_metrics) {
      const double radius = std::sqrt(-2 * std::log(1 - m_random.uniform()));
      const double normal = radius * std::cos(2 * std::numbers::pi * m_random.uniform());
      values.push_back(machine * std::exp(m_history.load_noise.value() * normal) /
                       (values.empty() ? true_time(commit_index) : 1));
    }
    // The last is the peak of memory.
    values.push_back(100);
    return values;
  }

  /// Under turns all arms meet the same noise, but for a small part of it.
  void share_noise(const std::vector<size_t>& commits, std::vector<double>& times) const {
    std::vector<double> factors;
    for (size_t arm = 0; arm < times.size(); ++arm) {
      factors.push_back(times[arm] / true_time(commits[arm]));
    }
    for (size_t arm = 0; arm < times.size(); ++arm) {
      times[arm] /=
          std::pow(factors[arm] / geometric_mean(factors), 1 - m_history.turns_noise.value());
    }
  }

  const MadeUpHistory& m_history;
  uint64_t m_seed;
  Random m_random;
  uint64_t m_launches = 0;
  size_t m_loads = 0;
};

}  // namespace

SimulatedSearch simulate_search(const MadeUpHistory& history, uint64_t seed) {
  NoisyHistory subject(history, seed);
  std::optional<FollowedRow> followed;
  SimulatedSearch result;
  result.steps.push_back(subject.ask({StepKind::ends, {0, history.commits}}, followed, 0));
  result.status = result.steps[0].answer == Answer::same ? BisectStatus::none : result.status;
  if (followed) {
    std::vector<Candidate> candidates = history.candidates;
    candidates.resize(history.commits + 1);
    Search search(candidates, *followed, result.steps[0]);
    while (const auto question = search.next()) {
      result.steps.push_back(subject.ask(*question, followed, result.steps.size()));
      search.record(result.steps.back());
    }
    result.status = search.status();
    result.findings = search.findings();
  }
  for (const BisectStep& step : result.steps) {
    result.built.insert(step.commits.begin(), step.commits.end());
    result.builds += step.kind == StepKind::revert ? 1 : 0;
    result.launches += step.launches;
  }
  result.builds += result.built.size();
  return result;
}

MadeUpHistory server_history(double cost, double noise, double slowdown, uint64_t seed) {
  constexpr size_t k_builds = 750;
  Random random = Random(seed).branch(7);
  return {.commits = k_builds,
          .costs = {{1 + random.next() % k_builds, cost}},
          .load_noise = noise,
          .slow_from_load = 7 + random.next() % 10,
          .slowdown = slowdown};
}

size_t simulate_plain_bisection(const MadeUpHistory& history, uint64_t seed) {
  NoisyHistory subject(history, seed);
  const auto build_and_launch = [&](size_t commit_index) {
    subject.build();
    return subject.launch(commit_index);
  };
  size_t good = 0;
  size_t bad = history.commits;
  const double good_s = build_and_launch(good);
  const double threshold_s = std::sqrt(good_s * build_and_launch(bad));
  while (bad - good > 1) {
    const size_t middle = (good + bad) / 2;
    (build_and_launch(middle) > threshold_s ? bad : good) = middle;
  }
  return bad;
}

}  // namespace ablab::test
