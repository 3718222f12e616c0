#include "base/error.hpp"
#include "base/units.hpp"
#include "llama/bench_io.hpp"
#include "pipeline/kinds.hpp"
#include "platform/files.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

const std::string k_head = "upstream: {url: 'https://example.invalid/x'}\nchange: {apply: pr/1}\n";

Experiment parse(const std::string& yaml, const Strings& overrides = {}) {
  return experiment_format().parse(
      {yaml, "e.yaml", {ABLAB_SOURCE_DIR, ABLAB_SOURCE_DIR "/patches"}, overrides});
}

std::string complaint(const std::string& yaml, const Strings& overrides = {}) {
  return error_of<InputError>([&] { parse(yaml, overrides); });
}

}  // namespace

TEST_CASE("an upstream and a change are enough") {
  const Experiment experiment = parse(k_head);
  CHECK(experiment.name == "e");
  CHECK(experiment.arms[0].name == "without");
  CHECK(experiment.arms[0].changes.empty());
  CHECK(experiment.arms[1].changes.at(0).target == "pr/1");
  CHECK(experiment.bench.models == Strings{"synthetic/135m-q4_0"});
  CHECK(experiment.bench.tests == Strings{"pp512", "tg128"});
  CHECK(experiment.measure.margin == 0.01);
}

TEST_CASE("every shipped experiment is valid and survives being written") {
  const fs::path folder = ABLAB_SOURCE_DIR "/experiments";
  size_t count = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".yaml") {
      const auto rewritten = [&](const std::string& yaml) {
        return experiment_format().to_yaml(
            experiment_format().parse({yaml, entry.path(), {folder, folder}, {}}));
      };
      const std::string written = rewritten(read_file(entry.path()));
      CHECK(rewritten(written) == written);
      ++count;
    }
  }
  CHECK(count == 6);
}

TEST_CASE("the shipped experiment reverts PR 30270 in the baseline and predicts eight tiers") {
  const Experiment experiment =
      parse(read_file(ABLAB_SOURCE_DIR "/experiments/llama-cpp-30270.yaml"));
  CHECK(experiment.upstream.url == "https://github.com/ggml-org/llama.cpp");
  CHECK(experiment.upstream.ref == "b11574");
  CHECK(experiment.arms[0].changes.at(0).direction == Direction::revert);
  CHECK(experiment.arms[0].changes.at(0).target == "c28e174141dd");
  CHECK(experiment.arms[1].changes.empty());
  Strings predicted;
  for (const Prediction& prediction : experiment.predictions) {
    append(predicted, prediction.tiers);
  }
  CHECK(predicted.size() == 8);
  CHECK(predicted == experiment.tiers);
}

TEST_CASE("bad input names the file and the line and the way out") {
  const std::vector<std::pair<std::string, Strings>> cases{
      {"bench:\n  treads: 2", {"e.yaml:4", "'bench.treads'", "Did you mean 'threads'?"}},
      {"name: a\nname: b", {"e.yaml:4", "repeated", "e.yaml:3"}},
      {"bench: {threads: two}", {"e.yaml:3", "whole number", "'two'"}},
      {"bench: {threads: [0]}", {"from 1 to"}},
      {"bench: {tests: [pp0]}", {"'pp0'", "pp512+tg128"}},
      {"bench: {tests: []}", {"is empty"}},
      {"bench: {model: synthetic/135m-q4}", {"synthetic/135m-q4_0"}},
      {"bench: {tests: pp1, cells: {model: synthetic/1b-moe-mxfp4, test: tg1}}",
       {"beside bench.cells"}},
      {"bench: {cells: {model: synthetic/1b-f16, test: tg1, params: {p: 1}}}", {"Use bench.tests"}},
      {"bench: {kind: test-backend-ops}", {"ops"}},
      {"bench: {model: none.gguf}", {"names no file"}},
      {"bench: {args: [-t, '4']}", {"bench.threads"}},
      {"bench: {kind: comand}", {"Did you mean 'command'?"}},
      {"bench: {kind: command}", {"needs 'run'"}},
      {"bench: {kind: command, run: ls -l}", {"list of arguments"}},
      {"bench: {run: [ls]}", {"kind: command"}},
      {"bench: {kind: command, run: [a], metrics: {name: r, better: higher, regex: '('}}",
       {"not a regular expression"}},
      {"bench: {kind: command, run: [a], metrics: {name: r, better: higher, regex: x}}",
       {"parentheses"}},
      {"measure: {margin: 1}", {"such as 1%"}},
      {"measure: {margin: -1%}", {"above zero"}},
      {"measure: {budget: soon}", {"such as 90s"}},
      {"measure: {min_pairs: 9, max_pairs: 8}", {"below min_pairs"}},
      {"measure: [1]", {"must be a map"}},
      {"tiers: [a, a]", {"repeats 'a'"}},
      {"name: #1", {"e.yaml:3", "# starts a comment"}},
      {"predict: [{effect: faster}]", {"none, gain, loss"}},
      {"predict: [{effect: none, at_least: 2%}]", {"effect: none"}},
      {"predict: [{effect: gain, tests: tg64}]", {"does not measure"}},
      {"build: {cmake: {-DX: 1}}", {"without -D"}},
      {"arms: [{name: a}, {name: b}]", {"cannot go with 'change'"}},
      {"checks: [{run: x, expect: {whith: fail}}]", {"Did you mean 'with'"}},
      {"checks: [{run: x, expect: {with: fail, without: fail}}]", {"every side"}},
      {"checks: [{run: x, tolerance: 1%}]", {"needs 'regex'"}},
      {"checks: [{run: x, per_tier: yes}]", {"the same in every CPU backend"}},
      {"a: [", {"not valid YAML"}},
      {"---\n, a", {"e.yaml:4", "not valid YAML"}},
      {"---\nname: x", {"second YAML document"}},
      {"tiers: &a [*a]", {"alias"}}};
  for (const auto& [yaml, parts] : cases) {
    check_mentions(complaint(k_head + yaml), parts);
  }
  check_mentions(complaint(""), {"e.yaml:1", "needs 'change'"});
  check_mentions(complaint("change: {apply: pr/1}"), {"needs 'upstream'"});
  check_mentions(complaint(k_head, {"change=null", "bench.params.ub=64",
                                    "arms=[{name: a}, {name: b, args: [--ubatch-size, 1]}]"}),
                 {"so does bench.params"});
  check_mentions(complaint(k_head, {"change.apply=gone.patch"}), {"--set change.apply", "no file"});
  check_mentions(complaint(k_head, {"change.revert=abc"}), {"either 'apply' or 'revert'"});
  check_mentions(complaint(k_head, {"measure.budget"}), {"KEY=VALUE"});
}

TEST_CASE("a file as people type it means the same as a clean one") {
  const std::string clean = R"(upstream: {url: 'https://example.invalid/x', ref: '0123456'}
arms:
  - {name: a, cmake: {X: ON}}
  - {name: b, cmake: {X: ON}, apply: [pr/12, patches/demo-f16c.patch]}
bench: {tests: [tg128@d4096], threads: [8], args: [-fa, '1']}
measure: {margin: 0.5%, budget: 90m, cpus: [0, 1, 2]}
)";
  const std::string typed = "\xef\xbb\xbf" + replace_all(R"(---
upstream: {url: 'https://example.invalid/x', ref: 0123456}
arms:
  - &first {name: a, cmake: {X: yes}}
  - <<: *first
    name: b
    apply: ['https://github.com/o/r/pull/12/files', ~/demo-f16c.patch]
bench: {tests: tg128 @ d4096, threads: 08, args: -fa 1}
build:
measure: {margin: 0.5 %, budget: 1h 30min, cpus: 0-2})",
                                                         "\n", "\r\n");
  CHECK(experiment_format().to_yaml(parse(typed)) == experiment_format().to_yaml(parse(clean)));
}

TEST_CASE("an experiment survives being written and read") {
  const Experiment first = parse(R"(
name: "null"
arms:
  - {name: 'a: b', prebuilt: patches, env: {A: 'yes', B: ''}}
  - {name: '1e5', prebuilt: patches, args: ['{arm}', '#', '', '~']}
bench: {kind: command, run: ['{build}/x'], metrics: [{name: r, regex: 'r=(\d+)', better: lower}]}
predict: [{effect: gain, at_least: 2.5%, why: "two\nlines"}]
measure: {precision: 0.1%, budget: 1ms, seed: 18446744073709551615}
)");
  const Experiment second = parse(experiment_format().to_yaml(first));
  CHECK(experiment_format().to_yaml(second) == experiment_format().to_yaml(first));
  CHECK(second.arms[0].env == Options{{"A", "yes"}, {"B", ""}});
  CHECK(second.arms[1].args == Strings{"{arm}", "#", "", "~"});
  CHECK(second.measure.budget_s == 0.001);
}

TEST_CASE("overrides replace and add and remove keys") {
  const Experiment experiment = parse(k_head + "predict: [{effect: gain}]",
                                      {"change.apply=null", "change.revert=abc1234",
                                       "bench.threads=[1, 2]", "predict.0.effect=loss"});
  CHECK(experiment.arms[0].changes.at(0).target == "abc1234");
  CHECK(experiment.bench.threads == std::vector{1, 2});
  CHECK(experiment.predictions.at(0).effect == Effect::loss);
}

TEST_CASE("units are read whole or not at all") {
  CHECK(parse_duration("1m30s") == 90);
  CHECK(parse_size("1.5 GB") == 3U << 29U);
  CHECK(llama::parse_test_name("pp512+tg128@d4") == llama::TestShape{512, 128, 4});
  for (const char* text : {"", "1,5", "nan", "1x", "1m2", "pp1tg2", "pp1+", "@d4"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_duration(text));
    CHECK_FALSE(parse_percent(text + std::string("%")));
    CHECK_FALSE(llama::parse_test_name(text));
  }
}

TEST_CASE("a pasted URL names a commit or a pull request of the upstream and of no other") {
  const auto change = [](const std::string& url) {
    return "upstream: {url: 'git@github.com:ggml-org/llama.cpp.git'}\nchange: {apply: "
           "'https://github.com/" +
           url + "'}";
  };
  CHECK(parse(change("ggerganov/llama.cpp/pull/7#issuecomment-1")).arms[1].changes.at(0).target ==
        "pr/7");
  CHECK(parse(change("ggml-org/llama.cpp/commit/0123abc?w=1")).arms[1].changes.at(0).target ==
        "0123abc");
  check_mentions(complaint(change("ikawrakow/ik_llama.cpp/pull/7")),
                 {"e.yaml:2", "ikawrakow/ik_llama.cpp", "Set 'url'"});
}

}  // namespace ablab::test
