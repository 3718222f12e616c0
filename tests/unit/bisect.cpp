#include "report/content.hpp"
#include "support/bisect_simulation.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

std::set<size_t> culprits(const SimulatedSearch& search) {
  std::set<size_t> commits;
  for (const Finding& finding : search.findings) {
    if (finding.kind == FindingKind::commit) {
      commits.insert(finding.to);
    }
  }
  return commits;
}

}  // namespace

TEST_CASE("under recorded noise the search names the right commit or none") {
  size_t named = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const size_t commit_index = 6 * seed;
    const std::set<size_t> found =
        culprits(simulate_search({.costs = {{commit_index, 0.1}}}, seed));
    CHECK((found.empty() || found == std::set{commit_index}));
    named += found.size();
    CHECK(culprits(simulate_search({.noise = 0.1}, seed)).empty());
  }
  CHECK(named >= 38);
}

TEST_CASE("few simulated searches under turns that sometimes lie blame a wrong commit", "[slow]") {
  size_t wrong = 0;
  size_t named = 0;
  for (uint64_t seed = 1; seed <= 60; ++seed) {
    std::set<size_t> found =
        culprits(simulate_search({.costs = {{4 * seed, 0.1}}, .turns_noise = 0.1}, seed));
    named += found.erase(4 * seed);
    wrong += found.empty() ? 0 : 1;
  }
  CHECK(wrong <= 3);
  CHECK(named >= 57);
}

TEST_CASE("single loads find a large loss on a machine that slows down midway") {
  const double slowdown = GENERATE(0.0, 0.15, 0.3);
  std::vector<double> loads;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const MadeUpHistory history = server_history(0.3, 0.02, slowdown, seed);
    const SimulatedSearch search = simulate_search(history, seed);
    REQUIRE(search.status == BisectStatus::found);
    CHECK(history.costs.contains(search.findings.at(0).to));
    loads.push_back(static_cast<double>(search.launches));
  }
  CHECK(median(loads) <= 30);
}

TEST_CASE("single loads pass over missing and broken builds and find a second culprit") {
  MadeUpHistory history{.commits = 100,
                        .costs = {{50, 0.3}},
                        .broken = {20, 21, 22, 51},
                        .load_noise = 0.02,
                        .missing = {48, 49, 50}};
  const SimulatedSearch hidden = simulate_search(history, 1);
  CHECK(hidden.status == BisectStatus::range);
  CHECK(hidden.findings.at(0).from == 47);
  CHECK(hidden.findings.at(0).to == 52);

  history.costs = {{30, 0.2}, {80, 0.2}};
  const std::vector<Finding> both = simulate_search(history, 1).findings;
  REQUIRE(both.size() == 2);
  CHECK(both[0].to + both[1].to == 110);
}

TEST_CASE("a wrong step is taken back") {
  const size_t step = GENERATE(1, 4, 8);
  const SimulatedSearch search =
      simulate_search({.costs = {{77, 0.1}}, .noise = 0.1, .misled_steps = {step}}, 1);
  CHECK(culprits(search) == std::set<size_t>{77});
  CHECK(search.builds <= 12);
  CHECK(search.steps[step + 1].answer == Answer::same);
}

TEST_CASE("every culprit is found with its share and a gain is found too") {
  const SimulatedSearch both =
      simulate_search({.costs = {{9, 0.15}, {200, 0.05}}, .noise = 0.05}, 1);
  CHECK(culprits(both) == std::set<size_t>{9, 200});
  CHECK(both.findings[0].to == 9);
  CHECK(both.findings[0].share.value() == Approx(0.76).margin(0.06));
  CHECK(culprits(simulate_search({.costs = {{256, -0.1}}, .noise = 0.1}, 1)) ==
        std::set<size_t>{256});
}

TEST_CASE("a loss that is spread thinly blames no commit") {
  MadeUpHistory history{.commits = 32, .noise = 0.01};
  for (size_t commit_index = 1; commit_index <= history.commits; ++commit_index) {
    history.costs[commit_index] = 0.003;
  }
  const SimulatedSearch search = simulate_search(history, 1);
  CHECK(search.status == BisectStatus::undecided);
  CHECK(search.findings.at(0).kind == FindingKind::spread);
}

TEST_CASE("a broken stretch is left alone unless it hides the culprit") {
  MadeUpHistory history{.costs = {{30, 0.1}}, .noise = 0.1};
  for (size_t commit_index = 110; commit_index < 150; ++commit_index) {
    history.broken.insert(commit_index);
  }
  const SimulatedSearch outside = simulate_search(history, 1);
  CHECK(culprits(outside) == std::set<size_t>{30});
  CHECK(outside.builds <= 14);

  history.broken = {29, 30, 31};
  const SimulatedSearch hidden = simulate_search(history, 1);
  CHECK(hidden.status == BisectStatus::range);
  CHECK(hidden.findings.at(0).from == 28);
  CHECK(hidden.findings.at(0).to == 32);
}

TEST_CASE("a commit that seemed to compile nothing is still found if it is guilty") {
  MadeUpHistory history{.commits = 64, .costs = {{40, 0.1}}, .noise = 0.1};
  history.candidates.assign(65, {.compiled = false});
  history.candidates[10].compiled = history.candidates[40].compiled = true;
  CHECK(simulate_search(history, 1).built == std::set<size_t>{0, 10, 39, 40, 64});
  history.costs = {{25, 0.1}};
  CHECK(culprits(simulate_search(history, 1)) == std::set<size_t>{25});
}

TEST_CASE("a cheap build near the middle is preferred to a dear one at it") {
  SearchState state{std::vector<Candidate>(17), {0, 16}, {}};
  CHECK(choose_probe(state, 0, 16) == 8);
  for (size_t object = 0; object < 200; ++object) {
    state.candidates[7].objects.insert(object);
    state.candidates[14].objects.insert(object);
  }
  CHECK(choose_probe(state, 0, 16) == 6);
}

TEST_CASE("a subject gives its pull request's number") {
  CHECK(pull_request_of("Revert \"speed up (#12)\" (#345)") == "345");
  CHECK(pull_request_of("Merge pull request #7 from a/b") == "7");
  CHECK(pull_request_of("Mention (#1) in passing").empty());
}

}  // namespace ablab::test
