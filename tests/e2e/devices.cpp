#include <fmt/format.h>

#include "support/releases.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("a named backend's module is built and staged beside the CPU's") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/CMakeLists.txt",
            box.read("upstream/CMakeLists.txt") +
                "if(GGML_BLAS)\nadd_library(ggml-blas MODULE half.c)\nendif()\n");
  box.edit("upstream/backend.c", "  MatVec kernel = NULL;", R"c(
  if (dlopen("./libggml-blas.so", RTLD_NOW)) puts("  BLAS: Toy (0 MiB, 0 MiB free)");
  MatVec kernel = NULL;)c");
  box.edit("upstream/llama-bench.c", "[-o json]", "[-o json] [--list-devices]");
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

TEST_CASE("a command with tiers gets the modules of the other backends") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/gpu.c", "int rate = 100;\n");
  box.write("upstream/main.c", R"c(#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
int main(int count, char** words) {
  glob_t found;
  int* rate = NULL;
  char modules[4096];
  snprintf(modules, sizeof modules, "%s/libggml-*.so", dirname(words[0]));
  glob(modules, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    int* own = dlsym(dlopen(found.gl_pathv[i], RTLD_LAZY), "rate");
    rate = own ? own : rate;
  }
  printf("rate=%d\n", rate ? *rate : 1);
})c");
  append_file(box.path("upstream/CMakeLists.txt"),
              "add_library(ggml-cuda MODULE gpu.c)\nadd_executable(main main.c)\n");
  box.commit("Add a backend");
  box.write("gpu.patch",
            "--- a/gpu.c\n+++ b/gpu.c\n@@ -1 +1 @@\n-int rate = 100;\n+int rate = 120;\n");
  const Reply reply = box.run_yaml(R"(
upstream: {url: upstream}
change: {apply: gpu.patch}
tiers: best
bench: {kind: command, run: ['{build}/bin/main'], metrics: {name: rate, regex: 'rate=(\d+)', better: higher}}
checks: {run: ['{build}/bin/main'], per_tier: true, regex: 'rate=(\d+)', at_least: 100}
measure: {max_pairs: 6, layouts: 1}
)");
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.row(demo_tiers().best)["delta"].get<double>() == Approx(0.2));
  CHECK(reply.rows().size() == 1);
  check_mentions(reply.rows()[0]["schedule_reason"], {"a GPU works on"});
}

namespace {

/// A machine with two equal cards, as far as nvidia-smi goes.
class TwinCards : public Sandbox {
public:
  TwinCards() {
    environment["PATH"] = path("bin").string() + ":" + environment["PATH"];
    write_script("bin/nvidia-smi", R"(case $* in
  *compute_cap*) printf '00000000:%s:00.0, NVIDIA GeForce RTX 3090, 8.6\n' 01 C1 ;;
  *compute-apps*) echo '00000000:01:00.0, /usr/bin/ignored'; echo '00000000:C1:00.0, /opt/miner' ;;
  *) while echo '00000000:C1:00.0, 99, 1395, 88, 900, 0x0000000000000020'; do
       echo '00000000:01:00.0, 99, 300, 99, 9000, 0x0000000000000004'
       echo '00000000:C1:00.0, 0, 210, [N/A], 1, 0x0000000000000001'; sleep 0.01; done ;;
esac)");
  }
};

}  // namespace

TEST_CASE("what is wrong with a backend is refused before any build") {
  const TwinCards box;
  box.use_demo();
  append_file(
      box.path("upstream/CMakeLists.txt"),
      "option(GGML_CUDA \"\")\noption(GGML_HIP \"\")\nset(used ${CMAKE_CUDA_ARCHITECTURES})\n");
  box.commit("Add options");
  const auto plan = [&](const std::string& bench) {
    box.write("e.yaml", "upstream: {url: upstream}\nchange: {apply: f16c.patch}\nbench: " + bench);
    return box.ablab({"plan", "e.yaml", "--format=json"});
  };
  check_mentions(plan("{backend: cuda}").err, {"more than one", "0000:c1:00.0"});
  check_mentions(plan("{backend: cuda, device: T4}").err, {"no cuda device T4"});
  check_mentions(plan("{backend: cudda}").err, {"no option GGML_CUDDA"});
  if (!fs::exists("/dev/kfd")) {
    check_mentions(plan("{backend: rocm}").err, {"no GPU for the backend 'hip'", "GPU_TARGETS"});
  }
  CHECK_FALSE(fs::exists(box.path("cache/ablab/builds")));
  check_mentions(plan("{backend: cuda, device: 'c1:00.0'}").out,
                 {R"("CMAKE_CUDA_ARCHITECTURES": "86-real")"});

  box.write("upstream/src/llama.cpp", "// It logs nothing.\n");
  box.commit("Fork");
  check_mentions(plan("{backend: cuda}").err, {"does not log which device"});
}

TEST_CASE("equal cards are told apart by PCI id and watched") {
  TwinCards box;
  box.environment["CUDA_VISIBLE_DEVICES"] = "0,1";
  box.fake_bench("gpu", R"(sleep 0.03
for device in ${devices//\// }; do
  pci=01; [[ $device == CUDA0 ]] || pci=c1
  echo "load: using device $device (NVIDIA GeForce RTX 3090) (0000:$pci:00.0) - 9 MiB free" >&2
done
[[ $CUDA_VISIBLE_DEVICES != 0,1 ]] || echo 'load: offloaded 5/5 layers to GPU' >&2)");
  box.edit("gpu/llama-bench", "--help) exit ;;", R"(--help) echo -dev, --list-devices; exit ;;
    --list-devices) printf '  CUDA%s: NVIDIA GeForce RTX 3090 (9 MiB, 9 MiB free)\n' 0 1; exit ;;
    -dev) devices=$2 ;;)");
  fs::permissions(box.path("gpu/llama-bench"), fs::perms::owner_all);
  const auto run_on = [&](const std::string& device) {
    return box.run_yaml(R"(
arms: [{name: a, prebuilt: gpu}, {name: b, prebuilt: gpu}]
measure: {max_pairs: 4}
bench: {model: synthetic/tiny-q4_0, tests: pp8, backend: cuda, device: )" +
                        device + "}");
  };
  const Reply one = run_on("'0000:C1:00.0'");
  INFO(one.err);
  REQUIRE(one.code == 0);
  check_mentions(box.read(box.last_result() + "/logs/launches.log"), {"-dev CUDA1 -ngl 999"});
  CHECK(one.json()["gpu"] == Json::parse(R"({"min_clock_mhz": 1395, "max_clock_mhz": 1395,
    "max_temperature_c": 88, "max_memory_mib": 900, "throttling": ["temperature"],
    "other_users": ["miner"]})"));
  check_mentions(one.warning("gpu-throttled") + one.warning("gpu-shared"),
                 {"temperature", "miner"});

  CHECK(run_on("['01:00.0', 'c1:00.0']").code == 0);
  check_mentions(box.read(box.last_result() + "/logs/launches.log"), {"-dev CUDA0/CUDA1"});
  check_mentions(run_on("3090").err, {"more than one", "0000:01:00.0"});
}

TEST_CASE("a laptop's discrete GPU is taken and the recording of a graph is not timed") {
  const Sandbox box;
  box.fake_bench("gpu", R"sh(
echo "load: using device ${device:-Vulkan1} (RTX 4060) (0000:01:00.0) - 9 MiB free" >&2
echo 'load: offloaded 5/5 layers to GPU' >&2
# At a depth, the second repetition records the graph.
((repetitions == 1)) || first_ns="$ns, $((ns * 9))" repetitions=$((repetitions - 1)))sh");
  box.edit("gpu/llama-bench", "--help) exit ;;", R"(--help) echo -dev, --list-devices; exit ;;
    --list-devices) printf '  Vulkan%s (9 MiB, 9 MiB free)\n' '0: Intel Xe' '1: RTX 4060'; exit ;;
    -dev) device=$2 ;;)");
  fs::permissions(box.path("gpu/llama-bench"), fs::perms::owner_all);
  const Reply reply = box.run_yaml(R"(
arms: [{name: a, prebuilt: gpu}, {name: b, prebuilt: gpu}]
measure: {max_pairs: 2}
bench: {model: synthetic/tiny-q4_0, tests: pp8@d16, backend: vulkan})");
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.json()["arms"][1]["device"] == "RTX 4060");
  CHECK(reply.rows().at(0)["value"].get<double>() == Approx(80));
}

TEST_CASE("the edited backends that a run does not test are named") {
  const Subject subject;
  for (const std::string backend : {"cpu", "vulkan", "metal"}) {
    subject.write("upstream/ggml/src/ggml-" + backend + "/ops.cpp", "\n");
  }
  subject.commit("Add an operation");
  subject.describe();
  subject.call("run", {"--set", "change={revert: HEAD}"});
  check_mentions(subject.ablab({"report", "last"}).out,
                 {"does not test: metal, vulkan.", "macOS", "--set build.cmake.GGML_VULKAN=ON"});
}

TEST_CASE("a review judges each edited backend that runs here", "[slow]") {
  Sandbox box;
  box.use_demo();
  box.write("upstream/ggml/src/ggml-vulkan/ops.c", "int rate = 100;\n");
  box.write("upstream/ggml/src/ggml-cpu/ops.c", "\n");
  append_file(
      box.path("upstream/CMakeLists.txt"),
      "if(GGML_VULKAN)\nadd_library(ggml-vulkan MODULE ggml/src/ggml-vulkan/ops.c)\nendif()\n");
  box.edit("upstream/backend.c", "  MatVec kernel = NULL;", R"c(
  if (dlopen("./libggml-vulkan.so", RTLD_NOW)) {
    puts("  Vulkan0: Toy (9 MiB, 9 MiB free)");
    fputs("load: using device Vulkan0 (Toy) - 9 MiB free\n"
          "load: offloaded 5/5 layers to GPU\n", stderr);
  }
  MatVec kernel = NULL;)c");
  box.edit("upstream/llama-bench.c", "[-o json]", "[-o json] [-dev] [--list-devices]");
  box.edit("upstream/llama-bench.c", "return strcmp(flag, \"-t\") == 0 ||",
           "return strchr(\"ntd\", flag[1]) ||");
  box.edit("upstream/llama-bench.c", "    } else {\n      fprintf",
           "    } else if (strcmp(words[i], \"-v\") != 0) {\n      fprintf");
  box.commit("Add a backend");
  box.write("upstream/ggml/src/ggml-vulkan/ops.c", "int rate = 120;\n");
  box.write("upstream/ggml/src/ggml-cpu/ops.c", "\n\n");
  box.environment["GGML_VK_VISIBLE_DEVICES"] = "0";
  const auto review = [&](const Strings& more) {
    Strings words{ABLAB_PROGRAM};
    append(words, split_words("review --format=json --model=synthetic/tiny-q4_0 --set "
                              "bench.tests=[tg1] --set measure.max_pairs=2 --set tiers=best "
                              "--fail-on backend-untested"));
    append(words, more);
    return box.run_program(words, "upstream");
  };
  for (const Strings& more : {Strings{}, Strings{"--resume"}}) {
    const Reply both = review(more);
    INFO(both.err);
    REQUIRE(both.code == 0);
    REQUIRE(both.json().size() == 2);
    CHECK(both.json()[1]["arms"][1]["device"] == "Toy");
    CHECK(both.json()[1]["changed_files"][0]["file"] == "libggml-vulkan.so");
    CHECK_FALSE(has_text(both.json()[0].dump(), "Toy"));
  }
  const Reply one = review({"--set", "bench.backend=cpu"});
  CHECK(one.code == 4);
  check_mentions(one.warning("backend-untested"), {"does not test: vulkan"});
}

TEST_CASE("a review of Metal alone is refused before any build") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/ggml/src/ggml-metal/ops.metal", "\n");
  box.commit("Add a kernel");
  const Reply alone = box.run_program({ABLAB_PROGRAM, "review", "HEAD"}, "upstream");
  CHECK(alone.code == 3);
  check_mentions(alone.err, {"needs macOS"});
  CHECK_FALSE(fs::exists(box.path("cache/ablab/builds")));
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
bench: {{model: synthetic/tiny-q4_0, tests: tg1, threads: 1, output: any}}
measure: {{max_pairs: 2}}
)",
                                             folders.back());
  const Strings server{"--set",
                       "bench={kind: llama-server, model: synthetic/tiny-q4_0, workloads: {name: "
                       "w, prompt: a, tokens: 2}}"};
  for (const Strings& words : {Strings{}, server, Strings{"--sandbox"}}) {
    const Reply reply = box.run_yaml(experiment, words);
    INFO(reply.err);
    REQUIRE(reply.code == 0);
    CHECK(reply.rows().at(0)["schedule"] == "lockstep");
    CHECK(reply.rows()[0]["operations"].empty());
    check_mentions(reply.json()["summary"], {"llvmpipe"});
    CHECK(reply.json()["loading_share"] > 0);
  }
  // Mesa names its shader cache only when it cannot write there.
  CHECK_FALSE(has_text(box.read(box.last_result() + "/logs/launches.log"), "shader cache"));
  const Reply hidden = box.run_yaml(experiment, {"--set", "arms.1.env=null"});
  CHECK(hidden.code == 3);
  check_mentions(hidden.err, {"no vulkan device llvmpipe"});
}

}  // namespace ablab::test
