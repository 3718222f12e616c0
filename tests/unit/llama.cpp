#include "bench/json_output.hpp"
#include "ggml/tiers.hpp"
#include "llama/bench_io.hpp"
#include "llama/flags.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

std::string record_with(const std::string& fields) {
  return R"({"n_prompt": 64, "n_gen": 0, )" + fields + R"( "samples_ns": [ 20, 30 ]})";
}

}  // namespace

TEST_CASE("llama-bench's output is found among banners and across versions") {
  const std::string old_style = record_with(R"("use_mmap": true, "flash_attn": false,)");
  const std::string new_style =
      record_with(R"("load_mode": "mmap", "flash_attn": 0, "n_depth": 0,)");
  const auto first = llama::parse_bench_output("[\n" + old_style + "\n]\n");
  const auto second =
      llama::parse_bench_output("GPU {0}: ready\n[\n==== banner\n" + new_style + "]bye");
  CHECK(first.samples_ns == std::vector{20.0, 30.0});
  CHECK(second.samples_ns == first.samples_ns);
  CHECK(second.work == first.work);
  CHECK(second.settings.at("flash_attn") == first.settings.at("flash_attn"));
}

TEST_CASE("output that is not one whole record is never a sample") {
  const auto cause = [](const std::string& text) {
    return error_of<BadOutput>([&] { llama::parse_bench_output(text); });
  };
  check_mentions(cause("[\n\n]\n"), {"no result rows"});
  check_mentions(cause("[" + record_with("").substr(0, 45)), {"middle of a record"});
  check_mentions(cause(record_with("") + "," + record_with("")), {"ran 2 tests"});
  check_mentions(cause(R"({"n_prompt": 1, "n_gen": 0, "samples_ns": [0]})"), {"no time"});
  check_mentions(cause(R"({"samples_ns": "fast"})"), {"not llama-bench's"});
}

TEST_CASE("one launch runs one test with one value for each flag") {
  CHECK(join(llama::test_arguments({512, 128, 4}), " ") == "-p 0 -n 0 -pg 512,128 -d 4");
  CHECK(join(llama::merge_arguments({"-ub", "512", "-ngl", "-1", "-fa", "on"}, {"-ub", "64"}),
             " ") == "-ngl -1 -fa 1 -ub 64");
}

TEST_CASE("a tier is skipped if the CPU or an arm lacks it") {
  const ggml::Module plain{"plain", {"AVX", "UNHEARD_OF"}};
  const ggml::Module wide{"wide", {"AVX", "AMX_TILE"}};
  const auto tiers = ggml::select_tiers({{plain, wide, {"new"}}, {plain, wide}}, {}, {"avx"});
  CHECK(tiers.at(0).skipped.empty());
  check_mentions(tiers.at(1).skipped, {"not supported here", "AMX_TILE"});
  CHECK(tiers.at(2).skipped == "not every side has it");
  check_mentions(error_of<InputError>([&] { ggml::select_tiers({{plain}}, {"plane"}, {}); }),
                 {"Did you mean 'plain'?"});
}

TEST_CASE("placeholders are filled once and other braces are left alone") {
  CHECK(fill_placeholders("{{arm}} {x} {build", {{"arm", "{build}"}, {"build", "b"}}) ==
        "{{build}} {x} {build");
}

TEST_CASE("a part of broken JSON is never taken for the whole") {
  CHECK(find_json(R"({"warmup": {"tps": 50}, "sd": NaN, "tps": 100})").at(0)["tps"] == 100);
  CHECK(find_json(R"({"warmup": {"tps": 50}, "sd": oops, "later": [{"tps": 60}]})").empty());
  CHECK(find_json(R"({"runs": [{"tps": 50}, )").empty());
}

}  // namespace ablab::test
