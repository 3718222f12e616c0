#include <fmt/format.h>

#include <set>

#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {
namespace {

Reply run_with_fault(const Sandbox& box, const std::string& fault, const Strings& more = {}) {
  fs::create_directories(box.path("fake/bin"));
  fs::copy(ABLAB_FAKE_SERVER, box.path("fake/bin/llama-server"));
  box.write("prompt.txt", "\xef\xbb\xbfOnce\r\nupon");
  return box.run_yaml(fmt::format(R"(
arms:
  - {{name: sound, prebuilt: fake, env: {{REQUESTS: '{0}/sound'}}}}
  - {{name: other, prebuilt: fake, env: {{REQUESTS: '{0}/other', FAULT: {1}}}}}
measure: {{max_pairs: 6}}
bench:
  kind: llama-server
  model: synthetic/tiny-q4_0
  workloads: {{name: prose, prompt_file: prompt.txt}}
)",
                                  box.path().string(), fault),
                      more);
}

}  // namespace

TEST_CASE("a faulty server gives its cause and its log and is not left running") {
  const Sandbox box;
  const auto [fault, code, cause] = GENERATE(table<std::string, int, Strings>(
      {{"dies-loading", 1, {"died with exit status 1", "never got healthy", "loading the model"}},
       {"dies-working", 1, {"killed by signal", "/completion got no whole answer"}},
       {"caches", 1, {"cache hit"}},
       {"miscounts", 1, {"an integer has a value that it cannot hold"}},
       {"other-model", 3, {"other.gguf"}},
       {"other-build", 3, {"b0", "b1"}}}));
  const Reply reply = run_with_fault(box, fault);
  CHECK(reply.code == code);
  check_mentions(reply.err, cause);
  CHECK(processes_with(box.path("fake").string()).empty());
}

TEST_CASE("a server that is not healthy in time is blamed on the startup limit", "[slow]") {
  const Sandbox box;
  const std::string fault = GENERATE("unhealthy", "dies-on-hang-up");
  const Reply reply = run_with_fault(box, fault, {"--set", "bench.startup=3s"});
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"not healthy after 3.0 s", "bench.startup", "loading the model"});
  CHECK(processes_with(box.path("fake").string()).empty());
}

TEST_CASE("each pair has a prefix of its own and diverging tokens are reported") {
  const Sandbox box;
  const Reply reply = run_with_fault(box, "diverges");
  const Json row = reply.rows().at(0);
  CHECK(row["metric"] == "generation");
  CHECK(row["delta"].get<double>() == Approx(0.5));
  CHECK(row["acceptance"].is_null());
  CHECK(row["diverges_at"] == 3);
  CHECK(row["tokens_diverged"] == 6);
  check_mentions(row["output_remark"], {"from token 3 on"});
  check_mentions(box.read(box.last_result() + "/report.md"),
                 {"| 100.0 | 150.0 | +50.0% (+50.0 to +50.0) | faster |"});

  const Strings requests = split(box.read("sound"), '\n');
  CHECK(box.read("other") == box.read("sound"));
  CHECK(row["schedule"] == "lockstep");
  CHECK(requests.size() >= 14);
  CHECK(std::set(requests.begin(), requests.end()).size() == requests.size());
  CHECK(Json::parse(requests[1])["prompt"].get<std::string>().substr(8) == "\nOnce\nupon");
  CHECK(Json::parse(requests[1])["cache_prompt"] == false);
}

TEST_CASE("a trend in draft acceptance is flagged") {
  const Sandbox box;
  const Reply reply = run_with_fault(box, "drifts");
  check_mentions(reply.warning("acceptance-drifts"), {"'other' in prose (from 16% to 56%)"});
  CHECK(reply.rows().at(0)["acceptance"].get<double>() == Approx(0.36));
}

TEST_CASE("a drafter that remembers a request gains nothing by it") {
  const Sandbox box;
  const Json row = run_with_fault(box, "remembers").rows().at(0);
  CHECK(row["schedule"] == "lockstep");
  CHECK(row["delta"].get<double>() == Approx(0.5));
  CHECK(row["acceptance"].is_null());
}

TEST_CASE("released llama-servers serve generated models and count their drafts", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const Reply reply = box.run_yaml(fmt::format(R"(
arms:
  - {{name: none, prebuilt: '{1}'}}
  - {{name: ngram, prebuilt: '{1}', args: --spec-type ngram-mod --spec-ngram-mod-n-match 3 --spec-ngram-mod-n-min 2}}
  - {{name: old, prebuilt: '{0}'}}
bench:
  kind: llama-server
  model: synthetic/tiny-q4_0
  threads: 1
  workloads:
    - {{name: prose, prompt: Le café est chaud, tokens: 48}}
    - {{name: chat, messages: [{{role: user, content: Hello}}], tokens: 4}}
measure: {{max_pairs: 2}}
)",
                                               folders.front(), folders.back()));
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  const Json row = reply.rows().at(0);
  CHECK(row["arm"] == "ngram");
  CHECK(row["code"] == "identical");
  CHECK(row["control"] == false);
  CHECK(row["acceptance"] > 0);
  CHECK(row["baseline_acceptance"].is_null());
  CHECK(row["tokens_compared"] == 2);
  CHECK(reply.rows().size() == 8);
  CHECK(processes_with(box.path().string()).empty());
  CHECK(box.ablab({"plan", box.last_result() + "/experiment.yaml"}).code == 0);
}

}  // namespace ablab::test
