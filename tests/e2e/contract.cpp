// The real llama-bench.
#include <fmt/format.h>

#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {

TEST_CASE("released llama-benches run generated models under both schedules", "[alone][slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  Strings arms;
  for (const std::string& folder : folders) {
    arms.push_back(fmt::format("{{name: r{}, prebuilt: '{}'}}", arms.size(), folder));
  }
  const std::string head = fmt::format("arms: [{}]\n", join(arms, ", "));

  const Reply models = box.run_yaml(head + R"(
bench:
  model: [synthetic/tiny-f16, synthetic/tiny-q8_0, synthetic/tiny-q4_0, synthetic/tiny-q4_k_m,
          synthetic/tiny-q6_k]
  tests: tg8
  threads: 1
measure: {max_pairs: 2, schedule: launches}
)");
  REQUIRE(models.code == 0);
  CHECK(models.rows().size() == 5 * (folders.size() - 1));
  for (const Json& row : models.rows()) {
    CHECK(row["pairs"] == 2);
    CHECK(row["baseline"] > 0);
    CHECK(row["code"] == "changed");
  }

  // llama-bench splits a model's path at commas, and garbles its accents in JSON.
  fs::copy(box.path("cache/ablab/models/tiny-q4_0-v3/tiny-q4_0.gguf"), box.path("modèle, 1.gguf"));
  const Reply stepped = box.run_yaml(head + R"(
bench: {model: "modèle, 1.gguf", tests: [pp16, pp8+tg4, tg8@d16], threads: 1, args: -fa on}
measure: {max_pairs: 2, schedule: lockstep}
)");
  REQUIRE(stepped.code == 0);
  CHECK(stepped.json()["models"][0]["synthetic"] == false);
  CHECK_FALSE(has_text(stepped.warning("setting-differs"), "flash_attn"));
  for (const Json& row : stepped.rows()) {
    CHECK(row["schedule"] == "lockstep");
    CHECK(row["pairs"] == 2);
    CHECK_FALSE(row["operations"].empty());
  }
}

}  // namespace ablab::test
