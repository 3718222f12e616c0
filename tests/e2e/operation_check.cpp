// The output of each operation of the real ggml, with known errors.
#include <fmt/format.h>

#include "support/llama_faults.hpp"
#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_two_pairs = "max_pairs: 2, schedule: launches";

/// Has the loop and the output of test-backend-ops for one case, whose input is new in each launch.
constexpr const char* k_one_product = R"c(
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char** words) {
  puts("Backend 1/1: CPU");
  if (count < 8) return 0;
  ggml_backend_t cpu = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
  struct ggml_context* context = ggml_init((struct ggml_init_params){1 << 24, NULL, true});
  struct ggml_tensor* weights = ggml_new_tensor_2d(context, GGML_TYPE_Q6_K, 256, 64);
  struct ggml_tensor* input = ggml_new_tensor_2d(context, GGML_TYPE_F32, 256, 3);
  struct ggml_tensor* product = ggml_mul_mat(context, weights, input);
  ggml_backend_alloc_ctx_tensors(context, cpu);
  static float values[256 * 64];
  srand(getpid());
  for (int index = 0; index < 256 * 64; ++index) values[index] = rand() % 2001 - 1000;
  ggml_quantize_chunk(GGML_TYPE_Q6_K, values, weights->data, 0, 64, 256, NULL);
  ggml_backend_tensor_set(input, values + 999, 0, ggml_nbytes(input));
  struct ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, product);
  ggml_backend_graph_compute(cpu, graph);
  for (int run = 1; run < 64; ++run) ggml_graph_add_node(graph, product);
  for (int64_t total = 0; total < 1000000;) {
    const int64_t start = ggml_time_us();
    ggml_backend_graph_compute(cpu, graph);
    total += ggml_time_us() - start;
  }
  puts("  MUL_MAT(type_a=q6_K,n=3):  64 runs -  1.00 us/run - 98.30 kFLOP/run - 1.00");
}
)c";

class FaultyRelease : public Sandbox {
public:
  explicit FaultyRelease(std::string folder) : m_folder(std::move(folder)) {}

  Json row_for(const FaultyArm& arm, const std::string& bench,
               const FaultyArm& baseline = {}) const {
    const Reply reply = run_yaml(faulty_experiment(m_folder, baseline, arm, bench, k_two_pairs));
    INFO(reply.err);
    REQUIRE(reply.code == 0);
    return reply.rows().at(0);
  }

private:
  std::string m_folder;
};

std::string on_cpu(const std::string& model, const std::string& test = "tg2") {
  return fmt::format("model: synthetic/tiny-{}, tests: {}, threads: 1, backend: cpu, args: -fa 1",
                     model, test);
}

}  // namespace

TEST_CASE("a product that is 0.1% too large is named and a script shows it again") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const FaultyRelease box(folders.back());
  const Json row = box.row_for({"dot 1000"}, on_cpu("q6_k"));
  CHECK(row["output"] == "differs");
  CHECK(row["output_operation"] == "MUL_MAT");
  CHECK(row["output_error"].get<double>() == Approx(1e-6).epsilon(0.01));
  check_mentions(box.ablab({"report", "last"}).out,
                 {"MUL_MAT q6_K in layer 0", "q6_K 512×512", "0.1% too large", "element ["});

  const std::string script =
      box.last_result() + "/" + search(row["output_remark"], R"(rerun/\S+)").at(0);
  const Reply again = box.run_program({"sh", script});
  CHECK(again.code == 1);
  check_mentions(again.out, {"op=MUL_MAT\n", "layer=0\n"});
  CHECK(box.run_program({"sh", script, "env", "FAULT="}).code == 0);
}

TEST_CASE("faults that show only when fused or only at a depth are named", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const FaultyRelease box(folders.back());
  const Json fused = box.row_for({"fused 1000"}, on_cpu("moe-q4_0"));
  CHECK(fused["output_operation"] == "RMS_NORM");
  check_mentions(fused["output_remark"], {"RMS_NORM+MUL", "0.1% too large"});

  const Json deep = box.row_for({"deep 1024"}, on_cpu("hybrid-q4_0"));
  CHECK(deep["output_operation"] == "FLASH_ATTN_EXT");
  check_mentions(deep["output_remark"], {"@d1031", "layer 3"});
  CHECK(box.row_for({"deep 2048"}, on_cpu("q4_0"))["output"] == "identical");
}

TEST_CASE("a change to fp16 passes with its cost and graphs that differ are unchecked", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const FaultyRelease box(folders.back());
  // A prompt this long goes to BLAS, which splits the graph.
  const Json half = box.row_for({"half"}, "model: synthetic/tiny-q6_k, tests: pp40, threads: 1");
  CHECK(half["output"] == "close");
  CHECK(half["output_operation"].is_null());
  check_mentions(box.ablab({"report", "last"}).out,
                 {"every operation matches to rounding", "SWIGLU", "about 12 bits"});

  const Json other = box.row_for({.args = "-fa, 0"}, on_cpu("q6_k"));
  CHECK(other["output"] == "unchecked");
  check_mentions(other["output_remark"], {"the graphs differ"});
  CHECK(box.row_for({.fault = "dot 1000", .args = "-fa, 0"}, on_cpu("q6_k"))["output_operation"] ==
        "MUL_MAT");
}

TEST_CASE("a wrong shader is named on a software Vulkan device", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const FaultyRelease box(folders.back());
  const FaultyArm right{.env = "GGML_VK_VISIBLE_DEVICES: 0"};
  const Json row = box.row_for(
      {"shader 1000", right.env},
      "model: synthetic/tiny-q4_0, tests: tg1, threads: 1, backend: vulkan, device: llvmpipe",
      right);
  CHECK(row["output"] == "differs");
  CHECK(row["output_operation"] == "SWIGLU");
}

TEST_CASE("the arms of test-backend-ops get the same random input") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const fs::path prefix = fs::path(folders.back()).parent_path();
  const FaultyRelease box("ops");
  box.write("ops/bin/main.c", k_one_product);
  fs::create_directory_symlink(prefix / "lib", box.path("ops/lib"));
  const Reply compiled = box.run_program(
      {"cc", "-I", (prefix / "include").string(), "main.c", "-o", "test-backend-ops", "-L../lib",
       "-Wl,-rpath,$ORIGIN/../lib", "-Wl,--allow-shlib-undefined", "-lggml", "-lggml-base"},
      "ops/bin");
  INFO(compiled.err);
  REQUIRE(compiled.code == 0);
  const std::string bench = "kind: test-backend-ops, ops: MUL_MAT";
  CHECK(box.row_for({"dot 0"}, bench)["output"] == "identical");
  CHECK(box.row_for({"dot 1000"}, bench)["output_operation"] == "MUL_MAT");
  CHECK(box.row_for({"dot 1000"}, bench + ", output: 1e-5")["output"] == "close");
}

TEST_CASE("perplexity is that of llama-perplexity however the text was saved", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const FaultyRelease box(folders.back());
  box.row_for({}, on_cpu("q6_k"));
  for (const auto& file : files_below(box.path(), "")) {
    if (file.second.extension() == ".gguf") {
      fs::copy_file(file.second, box.path("trained.gguf"), fs::copy_options::skip_existing);
    }
  }
  std::string text;
  for (int line = 0; line < 100; ++line) {
    text += fmt::format("line {} of a text\n", line * line);
  }
  box.write("plain.txt", text);
  box.write("text.txt", "\xef\xbb\xbf" + replace_all(text, "\n", "\r\n"));
  const std::string bench =
      "model: trained.gguf, tests: [tg1, tg2], threads: 1, backend: cpu, args: -fa 1, perplexity: "
      "text.txt";
  const std::string yaml = faulty_experiment(folders.back(), {}, {"half"}, bench, k_two_pairs);
  const Json all = box.run_yaml(yaml).json()["quality"];
  REQUIRE(all.size() == 1);
  const Json& quality = all[0];
  const Reply own = box.run_program({folders.back() + "/llama-perplexity", "-m", "trained.gguf",
                                     "-f", "plain.txt", "-t", "1", "-fa", "1", "-dev", "none"});
  CHECK(quality["baseline_perplexity"]["value"].get<double>() ==
        Approx(std::stod(search(own.err, R"(PPL = (\S+))").at(1))).epsilon(1e-7));
  CHECK(quality["kl_divergence"]["interval"][0] > 0);
  CHECK(quality["same_top_token"]["value"] > 0.5);
  CHECK(quality["perplexity"]["value"] != quality["baseline_perplexity"]["value"]);
  check_mentions(box.ablab({"report", "last", "--format", "markdown"}).out, {"KL divergence"});

  box.write("text.txt", "a few words");
  const Reply brief = box.run_yaml(yaml);
  CHECK(brief.code == 2);
  check_mentions(brief.err, {"Give a longer text"});
  check_mentions(box.run_yaml(yaml, {"--set", "bench.model=synthetic/tiny-q4_0"}).err,
                 {"needs a trained model"});
  check_mentions(box.run_yaml(yaml, {"--set", "bench.perplexity=absent"}).err, {"names no file"});
}

}  // namespace ablab::test
