#include "llama/recipe.hpp"

#include "llama/devices.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

/// ggml depends on every variant, so that building llama-bench would build them all.
constexpr const char* k_prelude = R"(
function(add_dependencies target)
  set(kept ${ARGN})
  list(FILTER kept EXCLUDE REGEX "^ggml-cpu-[^-]+$")
  if(kept)
    _add_dependencies(${target} ${kept})
  endif()
endfunction()
)";

bool offers_variants(const fs::path& source) {
  return has_text(try_read_file(source / "ggml/CMakeLists.txt").value_or("") +
                      try_read_file(source / "CMakeLists.txt").value_or(""),
                  "GGML_CPU_ALL_VARIANTS");
}

bool rules_out_variants(const Options& options) {
  const auto is = [&](const char* name, const Strings& values) {
    return options.contains(name) && contains(values, options.at(name));
  };
  const Strings off{"OFF", "0"};
  return is("GGML_CPU_ALL_VARIANTS", off) || is("GGML_BACKEND_DL", off) ||
         is("BUILD_SHARED_LIBS", off) || is("GGML_NATIVE", {"ON", "1"}) ||
         options.contains("GGML_CPU_ARM_ARCH");
}

}  // namespace

Recipe make_recipe(const Experiment& experiment, const std::vector<Arm>& arms) {
  const BenchSpec& bench = experiment.bench;
  Recipe recipe{.prelude = k_prelude, .rules_out_modular = rules_out_variants};
  // Trees of other ages lack some of these, which is harmless.
  Strings off = split_words(
      "LLAMA_BUILD_APP LLAMA_BUILD_UI LLAMA_USE_PREBUILT_UI LLAMA_BUILD_WEBUI "
      "LLAMA_USE_PREBUILT_WEBUI LLAMA_CURL LLAMA_OPENSSL GGML_CCACHE LLAMA_CCACHE");
  if (bench.kind != BenchKind::command) {
    recipe.targets = {name_of(bench.kind)};
    append(off, {"LLAMA_BUILD_TESTS", "LLAMA_BUILD_SERVER"});
  }
  for (const std::string& name : off) {
    recipe.options[name] =
        name == "LLAMA_BUILD_SERVER" && bench.kind == BenchKind::llama_server ? "ON" : "OFF";
  }
  for (const Arm& arm : arms) {
    if (const std::string backend = device_spec_of(bench, arm.spec).backend;
        !backend.empty() && backend != "cpu") {
      recipe.options[replace_pattern(backend, ".+", R"(GGML_\U$&)")] = "ON";
    }
  }
  if (!rules_out_variants(experiment.build.cmake) && std::ranges::all_of(arms, [](const Arm& arm) {
        return arm.source.empty() || offers_variants(arm.source);
      })) {
    recipe.modular = {{"BUILD_SHARED_LIBS", "ON"},
                      {"GGML_BACKEND_DL", "ON"},
                      {"GGML_CPU_ALL_VARIANTS", "ON"},
                      {"GGML_NATIVE", "OFF"}};
    // Their defaults follow GGML_NATIVE.
    recipe.follow_modular =
        split_words("GGML_SSE42 GGML_AVX GGML_AVX2 GGML_BMI2 GGML_F16C GGML_FMA GGML_VXE");
  }
  return recipe;
}

}  // namespace ablab::llama
