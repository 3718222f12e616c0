// Devices, and CPUs of kinds that the test machine lacks.
#include <fmt/format.h>

#include "ggml/backends.hpp"
#include "ggml/threads.hpp"
#include "llama/bench_io.hpp"
#include "llama/candidates.hpp"
#include "llama/offload.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// The files of /sys and /proc that ablab reads, as the kernel lays them out.
class SystemTree : public Sandbox {
public:
  /// Adds cores of so many threads, numbered as on Intel's desktop CPUs.
  void add_cores(int cores, int threads, int capacity = 1024) {
    for (int added = 0; added < cores * threads; ++added) {
      const int cpu = static_cast<int>(m_cpus.size());
      const int first = cpu - added % threads;
      write(fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu),
            threads == 1 ? fmt::format("{}\n", cpu) : fmt::format("{}-{}\n", first, first + 1));
      write(fmt::format("sys/devices/system/cpu/cpu{}/cpu_capacity", cpu),
            fmt::format("{}\n", capacity));
      m_cpus.push_back(cpu);
    }
    write("sys/devices/system/cpu/online", fmt::format("0-{}\n", m_cpus.back()));
  }

  CpuPool pool(const std::vector<int>& wanted = {}) const {
    return CpuPool(wanted, Topology(path()), m_cpus);
  }

  Strings warnings(size_t threads) const {
    Strings codes;
    for (const Warning& warning :
         ggml::review_threads(threads, pool(), describe_machine(Topology(path()), m_cpus))) {
      codes.push_back(warning.code);
    }
    return codes;
  }

private:
  std::vector<int> m_cpus;
};

}  // namespace

TEST_CASE("the default threads leave out E-cores") {
  SystemTree i9_13900k;
  i9_13900k.add_cores(8, 2);
  i9_13900k.add_cores(16, 1);
  i9_13900k.write("sys/devices/cpu_atom/cpus", "16-31\n");
  CHECK(i9_13900k.pool().default_threads() == 8);
  CHECK(i9_13900k.pool().pick(8) == std::vector{0, 2, 4, 6, 8, 10, 12, 14});
  CHECK(i9_13900k.pool({16, 17, 18}).default_threads() == 3);
  CHECK(i9_13900k.warnings(8).empty());
  CHECK(i9_13900k.warnings(24) == Strings{"efficiency-cores"});
}

TEST_CASE("the default threads leave out Arm's little cores") {
  SystemTree gb10;
  gb10.add_cores(5, 1, 718);
  gb10.add_cores(5, 1, 997);
  gb10.add_cores(5, 1, 731);
  gb10.add_cores(4, 1, 1017);
  gb10.add_cores(1, 1);
  CHECK(gb10.pool().default_threads() == 10);
  CHECK(gb10.pool().pick(10) == std::vector{5, 6, 7, 8, 9, 15, 16, 17, 18, 19});
  CHECK(gb10.warnings(10).empty());
  CHECK(gb10.warnings(20) == Strings{"efficiency-cores"});
}

TEST_CASE("the default threads keep to the quota of every control group above") {
  SystemTree server;
  server.add_cores(32, 2);
  CHECK(server.pool().default_threads() == 32);
  SECTION("version 2") {
    server.write("proc/self/cgroup", "0::/ci.slice/job.scope\n");
    server.write("sys/fs/cgroup/ci.slice/cpu.max", "450000 100000\n");
    server.write("sys/fs/cgroup/ci.slice/job.scope/cpu.max", "max 100000\n");
  }
  SECTION("version 1, in a container that sees its own group as the root") {
    server.write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f2e\n0::/\n");
    server.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    server.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  }
  CHECK(server.pool().default_threads() == 4);
  CHECK(server.warnings(4).empty());
  CHECK(server.warnings(5) == Strings{"cpu-quota"});
}

TEST_CASE("two NUMA nodes are warned of") {
  SystemTree server;
  server.add_cores(32, 2);
  server.write("sys/devices/system/node/online", "0-1\n");
  // A GPU's memory is a node without CPUs.
  server.write("sys/devices/system/node/node0/cpulist", "0-63\n");
  server.write("sys/devices/system/node/node1/cpulist", "\n");
  CHECK(server.warnings(32).empty());
  server.write("sys/devices/system/node/node0/cpulist", "0-31\n");
  server.write("sys/devices/system/node/node1/cpulist", "32-63\n");
  CHECK(server.warnings(32) == Strings{"numa"});
  CHECK(Topology(server.path()).numa_nodes({32, 40}) == 1);
}

TEST_CASE("a device is chosen by its description and never by its index") {
  const ggml::Devices listed = llama::listed_devices(
      "Available devices:\n  CUDA0: NVIDIA T4 (15000 MiB, 900 MiB free)\n"
      "  CUDA1: NVIDIA GeForce RTX 4090 (24000 MiB, 23000 MiB free)\n"
      "  Vulkan0: NVIDIA GeForce RTX 4090 (24000 MiB, 23000 MiB free)\n");
  const auto refusal = [&](const DeviceSpec& spec) {
    return error_of<Refusal>([&] { ggml::choose_devices(spec, listed, "a"); });
  };
  CHECK(ggml::choose_devices({"cuda", {"rtx 4090"}}, listed, "a").at(0).id == "CUDA1");
  CHECK(ggml::choose_devices({"vulkan"}, listed, "a").at(0).id == "Vulkan0");
  check_mentions(refusal({"", {"4090"}}), {"more than one"});
  check_mentions(refusal({"cuda", {"4090", "RTX"}}), {"more than one name"});
  check_mentions(refusal({"hip"}), {"would run on the CPU", "NVIDIA T4 (cuda)"});
}

TEST_CASE("a fallback or a partial offload or a swapped device is refused") {
  const std::string right = "(RTX 4090) (0000:01:00.0)";
  const auto refusal = [](const std::string& device, int layers, const Strings& arguments = {}) {
    const std::string log = fmt::format(
        "load: using device CUDA1 {} - 1 MiB free\nload: offloaded {}/33 layers to GPU\n", device,
        layers);
    return error_of<Refusal>([&] {
      llama::verify_offload({{"CUDA1", "RTX 4090", "0000:01:00.0"}}, arguments,
                            device.empty() ? "" : log, "a");
    });
  };
  CHECK(refusal(right, 33) == "(nothing was thrown)");
  CHECK(refusal(right, 20, {"-ngl", "20"}) == "(nothing was thrown)");
  CHECK(refusal(right, 9, {"-md", "d.gguf", "-ngld", "9"}) == "(nothing was thrown)");
  check_mentions(refusal(right, 20, {"-ngl", "999"}), {"only 20 of 33"});
  check_mentions(refusal("(T4) (0000:01:00.0)", 33), {"numbers have changed"});
  check_mentions(refusal("(RTX 4090) (0000:02:00.0)", 33), {"numbers have changed"});
  CHECK_NOTHROW(llama::verify_offload(
      {{"CUDA0", "T4"}, {"CUDA1", "T4"}}, {},
      "l: - device 0: CUDA0\nl: - device 1: CUDA1\nl: using device Meta() (Meta()) "
      "(unknown id) - 1 MiB free\nl: offloaded 3/3 layers to GPU",
      "a"));
  check_mentions(refusal("", 0), {"fell back to the CPU"});
  CHECK(llama::used_devices("l: using device Vulkan0 (Arc(tm) A770 (DG2)) - 1 MiB free")
            .at(0)
            .description == "Arc(tm) A770 (DG2)");
}

TEST_CASE("a draft model and a prompt follow the choice of device") {
  const auto added = [](const ggml::Devices& devices, const char* given, const char* help) {
    return join(llama::device_arguments(devices, split_words(given), help), " ");
  };
  const char* server = "--port -dev, -devd, -ngld,";
  CHECK(added({{"CUDA0"}, {"CUDA1"}}, "-md d", server) ==
        "-dev CUDA0,CUDA1 -ngl 999 -devd CUDA0,CUDA1 -ngld 999");
  CHECK(added({}, "-md d -ngl 0", server) == "-dev none -devd none -ngld 0");
  CHECK(added({}, "", "-nopo,") == "-ngl 0 -nopo 1");

  const auto is_on_gpu = [](const std::string& fields) {
    return llama::parse_bench_output(
               R"([{"n_prompt": 512, "n_gen": 0, "samples_ns": [1], "gpu_info": "T4", )" + fields +
               "}]")
        .on_gpu;
  };
  CHECK(is_on_gpu(R"("n_gpu_layers": 0)"));
  CHECK_FALSE(is_on_gpu(R"("n_gpu_layers": 0, "no_op_offload": 1)"));
  CHECK_FALSE(is_on_gpu(R"("n_gpu_layers": 0, "devices": "none")"));
}

TEST_CASE("a GPU's sweep has the types and models that the changed kernels need") {
  Strings cases;
  for (const CellSpec& cell :
       llama::list_gpu_candidates({.is_quick = true}, {"q4_0", "q5_k", "iq4_xs", "mxfp4"},
                                  {"void mul_mat_vec_q<(ggml_type)13, 1>()",
                                   "mul_mat_q<(ggml_type)39>", "matmul_iq4_xs_f32", "ssm_conv_f32"},
                                  "T4")
           .standard) {
    add_unique(cases, fs::path(cell.model).filename().string());
  }
  CHECK(cases == split_words("1b-q4_k_m 1b-q5_k 1b-mxfp4 1b-iq4_xs 135m-hybrid-q4_0"));
}

TEST_CASE("a change is for the backend whose files it edits") {
  CHECK(ggml::backend_changed_by({"ggml/src/ggml-vulkan/vulkan-shaders/a.comp", "tests/t.cpp"}) ==
        "vulkan");
  CHECK(
      ggml::backend_changed_by({"ggml/src/ggml-sycl/a.cpp", "ggml/src/ggml-cpu/ops.cpp"}).empty());
  CHECK(ggml::backend_changed_by({"ggml/src/ggml-quants.c"}).empty());
  CHECK(ggml::backend_changed_by({"ggml/src/ggml-vulkan.cpp"}) == "vulkan");
  const std::string metal = "ggml/src/ggml-metal/ggml-metal.metal";
  CHECK(ggml::backend_changed_by({metal, "ggml/src/ggml-sycl/a.cpp"}) == "sycl");
  CHECK(ggml::backend_changed_by({metal, "src/llama-graph.cpp"}).empty());
  CHECK(ggml::backend_changed_by({"ggml/src/ggml-sycl/a.cpp", "src/llama-graph.cpp"}).empty());
}

TEST_CASE("a GPU's sweep has every family of kernels if none can be named") {
  const llama::Steering steering{
      .is_quick = true,
      .diff = "@@ -1,2 +1,2 @@ vec_dot_q5_K_q8_1(\n case GGML_TYPE_Q4_0:\n-a\n+b\n"};
  Strings cases;
  for (const CellSpec& cell :
       llama::list_gpu_candidates(steering, {"q4_0", "q5_k"}, {}, "T4").standard) {
    add_unique(cases, fs::path(cell.model).filename().string());
    add_unique(cases, cell.test);
  }
  check_mentions(join(cases, " "), {"1b-q5_k", "moe", "hybrid", "tg64@d4096"});
  CHECK_FALSE(contains(cases, "1b-q4_0"));
}

}  // namespace ablab::test
