#include <fmt/format.h>

#include "llama/devices.hpp"
#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {

TEST_CASE("a device is chosen by its description and never by its index") {
  const std::string listing =
      "Available devices:\n  CUDA0: NVIDIA T4 (15000 MiB, 900 MiB free)\n"
      "  CUDA1: NVIDIA GeForce RTX 4090 (24000 MiB, 23000 MiB free)\n"
      "  Vulkan0: NVIDIA GeForce RTX 4090 (24000 MiB, 23000 MiB free)\n";
  const auto refusal = [&](const DeviceSpec& spec) {
    return error_of<Refusal>([&] { llama::choose_device(spec, listing, "a"); });
  };
  CHECK(llama::choose_device({"cuda", "rtx 4090"}, listing, "a").id == "CUDA1");
  CHECK(llama::choose_device({"vulkan", ""}, listing, "a").id == "Vulkan0");
  check_mentions(refusal({"", "4090"}), {"more than one"});
  check_mentions(refusal({"hip", ""}), {"would run on the CPU", "NVIDIA T4 (cuda)"});
}

TEST_CASE("a fallback or a partial offload or a swapped device is refused") {
  const auto refusal = [](const std::string& device, int layers, const Strings& arguments = {}) {
    const std::string log = fmt::format(
        "load: using device CUDA1 ({}) (id) - 1 MiB free\nload: offloaded {}/33 layers to GPU\n",
        device, layers);
    return error_of<Refusal>([&] {
      llama::verify_offload({"CUDA1", "RTX 4090"}, arguments, device.empty() ? "" : log, "a");
    });
  };
  CHECK(refusal("RTX 4090", 33) == "(nothing was thrown)");
  CHECK(refusal("RTX 4090", 20, {"-ngl", "20"}) == "(nothing was thrown)");
  check_mentions(refusal("RTX 4090", 20, {"-ngl", "999"}), {"only 20 of 33"});
  check_mentions(refusal("T4", 33), {"numbers have changed"});
  check_mentions(refusal("", 0), {"fell back to the CPU"});
}

TEST_CASE("a named backend's module is built and staged beside the CPU's") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/CMakeLists.txt",
            box.read("upstream/CMakeLists.txt") +
                "if(GGML_BLAS)\nadd_library(ggml-blas MODULE half.c)\nendif()\n");
  box.edit("upstream/backend.c", "  MatVec kernel = NULL;", R"c(
  if (dlopen("./libggml-blas.so", RTLD_NOW)) puts("  BLAS: Toy (0 MiB, 0 MiB free)");
  MatVec kernel = NULL;)c");
  box.edit("upstream/llama-bench.c", "[--progress]", "[--progress] [--list-devices]");
  box.edit("upstream/llama-bench.c", "return strcmp(flag, \"-t\") == 0 ||",
           "return flag[1] == 'n' || flag[1] == 't' ||");
  box.commit("Add a backend");
  const Reply reply = box.run_yaml(R"(
upstream: {url: upstream}
arms: [{name: cpu, backend: cpu}, {name: blas, backend: blas}]
bench: {model: synthetic/tiny-q4_0, tests: tg1, threads: 1}
measure: {max_pairs: 2, schedule: launches}
tiers: )" + demo_tiers().plain);
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.json()["arms"][1]["device"] == "Toy");
  CHECK(reply.json()["changed_files"][0]["file"] == "libggml-blas.so");
  CHECK(reply.warning("module-not-staged").empty());
}

TEST_CASE("released programs are verified on a software Vulkan device", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const std::string experiment = fmt::format(R"(
arms:
  - {{name: cpu, prebuilt: '{0}', backend: cpu}}
  - {{name: gpu, prebuilt: '{0}', backend: vulkan, device: llvmpipe, env: {{GGML_VK_VISIBLE_DEVICES: 0}}}}
bench: {{model: synthetic/tiny-q4_0, tests: tg2, threads: 1}}
measure: {{max_pairs: 2}}
)",
                                             folders.back());
  const Strings server{"--set",
                       "bench={kind: llama-server, model: synthetic/tiny-q4_0, workloads: {name: "
                       "w, prompt: a, tokens: 2}}"};
  for (const Strings& words : {Strings{}, server}) {
    const Reply reply = box.run_yaml(experiment, words);
    INFO(reply.err);
    REQUIRE(reply.code == 0);
    CHECK(reply.rows().at(0)["schedule"] == "launches");
    check_mentions(reply.json()["summary"], {"llvmpipe"});
  }
  const Reply hidden = box.run_yaml(experiment, {"--set", "arms.1.env=null"});
  CHECK(hidden.code == 3);
  check_mentions(hidden.err, {"no vulkan device llvmpipe"});
}

}  // namespace ablab::test
