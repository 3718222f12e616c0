#include "llama/subject.hpp"

#include "ggml/devices.hpp"
#include "ggml/subject.hpp"
#include "llama/synthetic.hpp"
#include "record/kinds.hpp"

namespace ablab::llama {
namespace {

/// Links test-backend-ops with ggml alone. By default it links all of llama.cpp, like every test.
constexpr const char* k_ops_prelude = R"(
cmake_language(DEFER CALL set_property TARGET test-backend-ops PROPERTY LINK_LIBRARIES ggml -pthread)
)";

bool ops_need_only_ggml(const TreeReader& read) {
  const std::string source = read("tests/test-backend-ops.cpp");
  return !source.empty() && search(source, R"(#include\s*("(?!ggml)|<llama))").empty();
}

/// Checks the models' weight types in ggml's source, so that a wrong type does not cost a build.
void check_models(const Strings& models, const TreeReader& read) {
  Strings names;
  for (const Strings& name :
       search_all(read("ggml/src/ggml.c"), R"re(\.type_name\s*=\s*"(\w+)")re")) {
    names.push_back(name[1]);
  }
  for (const std::string& model : names.empty() ? Strings{} : models) {
    expect_weight_types(model, weight_types_among(names));
  }
}

void expect_device_log(const TreeReader& read) {
  const std::string source = read("src/llama.cpp");
  if (!source.empty() && !has_text(source + read("src/llama-model.cpp"), "using device")) {
    throw Refusal(
        "this llama.cpp does not log which device it uses, so ablab cannot verify one. Remove "
        "bench.backend and bench.device, and turn the backend on in build.cmake.");
  }
}

class LlamaSubject : public ggml::GgmlSubject {
public:
  using GgmlSubject::GgmlSubject;

  /// Returns options for the smallest build of the program, with nothing downloaded.
  BuildDefaults build_defaults(const ArmSpec& arm,
                               const std::vector<TreeReader>& trees) const override {
    const BenchSpec& bench = experiment().bench;
    const KindTraits& kind = traits_of(bench);
    check_models(bench.models, trees.at(0));
    if (const DeviceSpec device = ggml::device_spec_of(bench, arm);
        kind.loads_models && !device.backend.empty() && ggml::offloads(device)) {
      std::ranges::for_each(trees, expect_device_log);
    }
    BuildDefaults defaults = GgmlSubject::build_defaults(arm, trees);
    // Older and newer trees lack some of these options, which is harmless.
    for (const std::string& name :
         split_words("LLAMA_BUILD_APP LLAMA_BUILD_UI LLAMA_USE_PREBUILT_UI LLAMA_BUILD_WEBUI "
                     "LLAMA_USE_PREBUILT_WEBUI LLAMA_CURL LLAMA_OPENSSL LLAMA_CCACHE")) {
      defaults.options[name] = "OFF";
    }
    if (!bench.line.empty() &&
        (bench.models.empty() ||
         !search(join(bench.args, " "), R"((\A| )--?hf|https?://)").empty())) {
      // The user's line downloads a model, so keep the support for downloads.
      defaults.options.erase("LLAMA_CURL");
      defaults.options.erase("LLAMA_OPENSSL");
    }
    if (!kind.runs_any_command) {
      // Only test-backend-ops loads no model. Building it requires LLAMA_BUILD_TESTS.
      const bool is_test = !kind.loads_models;
      defaults.options["LLAMA_BUILD_TESTS"] = is_test ? "ON" : "OFF";
      defaults.options["LLAMA_BUILD_SERVER"] = kind.serves_requests ? "ON" : "OFF";
      defaults.prelude +=
          is_test && std::ranges::all_of(trees, ops_need_only_ggml) ? k_ops_prelude : "";
    }
    return defaults;
  }
};

}  // namespace

Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has) {
  const BenchSpec& bench = experiment.bench;
  const bool is_command = traits_of(bench).runs_any_command;
  if (is_command && !tree_has("include/llama.h") && !tree_has("llama.h")) {
    return {};
  }
  Strings words;
  for_each_argument_list(experiment, [&](const Strings& more) { append(words, more); });
  append(words, {bench.command.input, bench.command.directory});
  Strings paths{"models", "docs"};
  std::erase_if(paths, [&](const std::string& path) {
    return is_command && has_text(join(words, " "), "{source}/" + path);
  });
  return paths;
}

std::unique_ptr<Subject> make_subject(const Experiment& experiment) {
  return std::make_unique<LlamaSubject>(experiment);
}

}  // namespace ablab::llama
