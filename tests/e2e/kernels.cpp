// Real nvcc and glslc, which need no GPU.
#include <fmt/format.h>

#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// An arm that replaces text in a file of upstream/.
std::string arm_with(const Sandbox& box, const std::string& name, const std::string& file,
                     const std::string& from, const std::string& to) {
  box.edit("upstream/" + file, from, to);
  box.write(name + ".patch", box.git({"diff"}) + "\n");
  box.git({"checkout", "-q", "."});
  return fmt::format("  - {{name: {0}, apply: {0}.patch}}\n", name);
}

/// By arm, the kernels that are named for all its files.
std::map<std::string, Strings> changed_kernels(const Reply& reply) {
  std::map<std::string, Strings> kernels;
  const Json result = reply.json();
  for (const Json& file : result["changed_files"]) {
    append(kernels[file["arm"]], file["kernels"].get<Strings>());
  }
  return kernels;
}

}  // namespace

TEST_CASE("CUDA twins are identical and an edited kernel is named", "[slow]") {
  if (!find_program("nvcc") || !find_program("cuobjdump")) {
    WARN("SKIPPED: nvcc and cuobjdump are not both on PATH");
    return;
  }
  Sandbox box;
  box.write("upstream/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(subject CUDA)
add_library(gpu MODULE scale.cu other.cu)
)");
  box.write("upstream/scale.cu", R"(#include <cstdio>
namespace { __global__ void shift(float* x) { if (*x < 0) printf(__FILE__); *x += 1; } }
template <int N> __global__ void scale(float* x) { *x *= N * 3; }
void run(float* x) { shift<<<1, 1>>>(x); scale<2><<<1, 1>>>(x); }
#ifndef __CUDA_ARCH__
int threads() { return 32; }
#endif
)");
  box.write("upstream/other.cu", "__global__ void other(float* x) { *x = 0; }\n");
  box.commit("Start");
  const bool has_ccache = GENERATE(true, false);
  Strings words;
  if (!has_ccache) {
    // The toolkit is often not on PATH.
    const fs::path toolkit = find_program("cuobjdump").value().parent_path();
    Strings path = split(box.environment["PATH"], ':');
    std::erase(path, toolkit == "/usr/bin" ? "" : toolkit.string());
    box.environment["PATH"] = join(path, ":");
    words = {"--set", "build.cmake.CMAKE_CUDA_COMPILER=" + (toolkit / "nvcc").string()};
  }
  const Reply reply =
      box.run_yaml("upstream: {url: upstream}\narms:\n  - {name: stock}\n" +
                       arm_with(box, "comment", "scale.cu", "N * 3; }", "N * 3; }  // Thrice.") +
                       arm_with(box, "kernel", "scale.cu", "N * 3", "N * 5") +
                       arm_with(box, "host", "scale.cu", "return 32", "return 64") +
                       "bench: {kind: command, run: [test, -s, '{build}/libgpu.so']}\nmeasure: "
                       "{max_pairs: 2}\n" +
                       (has_ccache ? "build: {cmake: {CMAKE_CUDA_ARCHITECTURES: 86-real}}"
                                   : "build: {cmake: {CMAKE_CUDA_ARCHITECTURES: 86-virtual, "
                                     "CMAKE_CUDA_COMPILER_LAUNCHER: env}}"),
                   words);
  INFO(reply.err);
  const std::map<std::string, Strings> expected{{"kernel", {"void scale<2>(float*)"}},
                                                {"host", {}}};
  CHECK(changed_kernels(reply) == expected);
  CHECK(search_all(reply.err, "compiled 1 source and reused 1").size() == (has_ccache ? 3 : 0));
  check_mentions(box.ablab({"report", "last"}).out, {"Changed GPU kernels: scale<2>."});
}

TEST_CASE("only an edited shader compiles again and it is named", "[slow]") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/factor.glsl", "const float factor = 2;\n");
  const std::string main =
      "layout(binding = 0) buffer B { float x; };\nvoid main() { x *= factor; }\n";
  box.write("upstream/twice.comp", "#version 450\n#include \"factor.glsl\"\n" + main);
  box.write("upstream/thrice.comp", "#version 450\nconst float factor = 3;\n" + main);
  append_file(box.path("upstream/CMakeLists.txt"), R"(
option(GGML_VULKAN "")
foreach(name twice thrice)
  add_custom_command(OUTPUT ${name}.spv COMMAND ${Vulkan_GLSLC_EXECUTABLE} -fshader-stage=compute
                     ${CMAKE_SOURCE_DIR}/${name}.comp -o ${name}.spv -mfmt=c -MD -MF ${name}.d)
  file(WRITE ${CMAKE_BINARY_DIR}/${name}.c "const unsigned ${name}_data[] =\n#include \"${name}.spv\"\n;")
  list(APPEND files ${name}.spv ${CMAKE_BINARY_DIR}/${name}.c)
endforeach()
add_library(shaders MODULE ${files})
)");
  box.commit("Add shaders");
  const Reply reply =
      box.run_yaml("upstream: {url: upstream}\narms:\n  - {name: stock}\n" +
                   arm_with(box, "comment", "thrice.comp", "= 3;", "= 3;  // Odd.") +
                   arm_with(box, "header", "factor.glsl", "2", "4") + R"(
build: {cmake: {GGML_VULKAN: ON}}
tiers: best
bench: {kind: command, run: ['{build}/bin/llama-bench', -p, 0, -n, 0]}
measure: {max_pairs: 2}
)");
  INFO(reply.err);
  CHECK(changed_kernels(reply) == std::map<std::string, Strings>{{"header", {"twice"}}});
  // The shader, and for the header also the array that holds it.
  check_mentions(reply.err, {"compiled 1 source and", "compiled 2 sources and"});
}

}  // namespace ablab::test
