// Generated models, in the real llama-bench.
#include <fmt/format.h>

#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {

TEST_CASE("every type and architecture of a released ggml runs and gives lively logits", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const auto run_models = [&](const Strings& models) {
    return box.run_yaml(fmt::format(R"(
arms: [{{name: a, prebuilt: '{0}', args: -fa 0}}, {{name: b, prebuilt: '{0}', args: -fa 1}}]
bench: {{model: [{1}], tests: tg2, threads: 1, output: 0.05, backend: cpu}}
measure: {{max_pairs: 2}}
)",
                                    folders.back(), join(models, ", ")));
  };
  const Reply unknown = run_models({"synthetic/tiny-q5_k_m"});
  CHECK(unknown.code == 2);
  CHECK_FALSE(has_text(unknown.err, "id you mean"));
  Strings models{"synthetic/tiny-moe-q4_k_m", "synthetic/tiny-hybrid-q4_0",
                 "synthetic/tiny-layernorm-q4_0", "synthetic/tiny-window-q4_0"};
  for (const std::string& type : split(search(unknown.err, R"(Choose from: (.*)\.)").at(1), ',')) {
    models.push_back("synthetic/tiny-" + trim(type));
  }
  for (const char* type : {"bf16", "q5_k", "iq1_m", "tq2_0", "mxfp4"}) {
    CHECK(contains(models, std::string("synthetic/tiny-") + type));
  }

  const std::vector<Json> rows = run_models(models).rows();
  CHECK(rows.size() == models.size());
  for (const Json& row : rows) {
    CAPTURE(row["model"], row["output_remark"]);
    CHECK(row["baseline"] > 0);
    // Dead activations would be identical, and a NaN would differ.
    CHECK(row["output"] == "close");
  }
  // It has no attention to switch.
  CHECK(run_models({"synthetic/tiny-ssm-q4_0"}).rows().at(0)["output"] == "identical");
}

TEST_CASE("a type that the sources lack is refused before the build") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/ggml/src/ggml.c",
            R"({.type_name = "q4_K"}, {.type_name = "q8_K"}, {.type_name = "i8"})");
  box.commit("Name the types");
  const Reply reply = box.run_yaml(
      "upstream: {url: upstream}\nchange: {apply: f16c.patch}\nbench: {model: "
      "synthetic/tiny-q5_k}");
  CHECK(reply.code == 2);
  check_mentions(reply.err, {"Choose from: q4_k, q4_k_m."});
  CHECK_FALSE(has_text(reply.err, "building"));
}

}  // namespace ablab::test
