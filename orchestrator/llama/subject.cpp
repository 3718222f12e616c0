#include "llama/subject.hpp"

#include "llama/backends.hpp"
#include "llama/devices.hpp"
#include "llama/staged_program.hpp"
#include "llama/synthetic.hpp"
#include "platform/machine.hpp"

namespace ablab::llama {
namespace {

/// ggml depends on every variant, so that any build would make them all, even those that this
/// compiler cannot.
constexpr const char* k_prelude = R"(
function(add_dependencies target)
  set(kept)
  foreach(name IN LISTS ARGN)
    if(name MATCHES "^ggml-cpu-[^-]+$" AND TARGET ${name})
      set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
      if(TARGET ${name}-feats)
        set_target_properties(${name}-feats PROPERTIES EXCLUDE_FROM_ALL ON)
      endif()
    else()
      list(APPEND kept ${name})
    endif()
  endforeach()
  if(kept)
    _add_dependencies(${target} ${kept})
  endif()
endfunction()
)";

/// test-backend-ops is linked like every test, with all of llama.cpp, though it needs only ggml.
constexpr const char* k_ops_prelude = R"(
cmake_language(DEFER CALL set_property TARGET test-backend-ops PROPERTY LINK_LIBRARIES ggml -pthread)
)";

bool ops_need_only_ggml(const TreeReader& read) {
  const std::string source = read("tests/test-backend-ops.cpp");
  return !source.empty() && search(source, R"(#include\s*("(?!ggml)|<llama))").empty();
}

/// So that a wrong type does not cost a build.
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

bool offers_variants(const TreeReader& read) {
  const std::string lists =
      read("ggml/CMakeLists.txt") + read("ggml/src/CMakeLists.txt") + read("CMakeLists.txt");
  // The option is older than the variants of every architecture but x86.
  Options first_variant{
      {"aarch64", "armv8.0_1"}, {"ppc64le", "power0"}, {"s390x", "z15"}, {"riscv64", "riscv64_0"}};
  return has_text(lists, "GGML_CPU_ALL_VARIANTS") &&
         has_text(lists, first_variant[kernel().architecture]);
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

/// Stages a program of the variant with one CPU module, and the modules of its other backends.
class ModuleStager : public Stager {
public:
  explicit ModuleStager(BenchSpec bench) : m_bench(std::move(bench)) {}

  StagedCommand stage(const Variant& variant, const Strings& argv, const std::string& tier,
                      const fs::path& folder) const override {
    if (tier.empty() || tier == k_only_tier || !is_inside(argv[0], variant.folder())) {
      return Stager::stage(variant, argv, tier, folder);
    }
    const std::vector<Module> modules = find_modules(variant, argv[0]);
    const Module* module = module_for(modules, tier);
    std::vector<fs::path> files;
    if (module != nullptr) {
      files.push_back(module->file);
      for (const Module& backend : other_backends(variant, argv[0])) {
        // A command cannot name a backend, so it gets all that it would find in place.
        if (m_bench.kind == "command" ? fs::exists(backend.file)
                                      : is_chosen(backend, device_spec_of(m_bench, variant.arm))) {
          files.push_back(backend.file);
        }
      }
    }
    const StagedProgram program(variant, argv[0], files);
    Command command = program.set_up(folder);
    command.argv.insert(command.argv.end(), argv.begin() + 1, argv.end());
    return {command, [program, folder](const ProcessResult& finished) {
              program.verify(folder, finished.err);
            }};
  }

  Strings files_of_other_tiers(const Variant& variant, const fs::path& program,
                               const std::string& tier) const override {
    const std::vector<Module> modules = find_modules(variant, program);
    Strings names;
    for (const Module& module : modules) {
      if (&module != module_for(modules, tier)) {
        names.push_back(module.file.filename().string());
      }
    }
    return names;
  }

private:
  BenchSpec m_bench;
};

class GgmlSubject : public Subject {
public:
  explicit GgmlSubject(Experiment experiment)
      : m_experiment(std::move(experiment)),
        m_own_program(m_experiment.bench.run.empty() ? m_experiment.bench.kind : "") {}

  /// The smallest build of the program that downloads nothing, with the backends that are named,
  /// and with a module for each CPU variant if every tree has them.
  BuildDefaults build_defaults(const ArmSpec& arm,
                               const std::vector<TreeReader>& trees) const override {
    BuildDefaults defaults{.prelude = k_prelude, .needs_git = false};
    check_models(m_experiment.bench.models, trees.at(0));
    // Trees of other ages lack some of these, which is harmless.
    for (const std::string& name : split_words(
             "LLAMA_BUILD_APP LLAMA_BUILD_UI LLAMA_USE_PREBUILT_UI LLAMA_BUILD_WEBUI "
             "LLAMA_USE_PREBUILT_WEBUI LLAMA_CURL LLAMA_OPENSSL GGML_CCACHE LLAMA_CCACHE")) {
      defaults.options[name] = "OFF";
    }
    if (!m_own_program.empty()) {
      defaults.targets = {m_own_program};
      const bool is_ops = m_own_program == "test-backend-ops";
      defaults.options["LLAMA_BUILD_TESTS"] = is_ops ? "ON" : "OFF";
      defaults.prelude +=
          is_ops && std::ranges::all_of(trees, ops_need_only_ggml) ? k_ops_prelude : "";
      defaults.options["LLAMA_BUILD_SERVER"] = m_own_program == "llama-server" ? "ON" : "OFF";
    }
    add_backends(m_experiment, trees, defaults);
    if (rules_out_variants(m_experiment.build.cmake) ||
        !std::ranges::all_of(trees, offers_variants)) {
      return defaults;
    }
    if (rules_out_variants(arm.cmake)) {
      // The defaults of the CPU features follow GGML_NATIVE.
      defaults.implied_differences = split_words(
          "BUILD_SHARED_LIBS GGML_BACKEND_DL GGML_CPU_ALL_VARIANTS GGML_NATIVE GGML_SSE42 GGML_AVX "
          "GGML_AVX2 GGML_BMI2 GGML_F16C GGML_FMA GGML_VXE");
    } else {
      defaults.options.insert({{"BUILD_SHARED_LIBS", "ON"},
                               {"GGML_BACKEND_DL", "ON"},
                               {"GGML_CPU_ALL_VARIANTS", "ON"},
                               {"GGML_NATIVE", "OFF"}});
    }
    return defaults;
  }

  std::vector<Tier> tiers(const std::vector<Variant>& variants) const override {
    std::vector<std::vector<Module>> modules;
    bool all_offload = true;
    for (const Variant& variant : variants) {
      modules.push_back(find_modules(variant, program_of(variant)));
      all_offload &= offloads(device_spec_of(m_experiment.bench, variant.arm));
    }
    // Beside a GPU, the CPU has little left to do.
    const bool wants_best = all_offload && m_experiment.tiers.empty();
    return select_tiers(modules, wants_best ? Strings{"best"} : m_experiment.tiers, cpu_flags());
  }

  Strings tier_targets(const Variant& variant, const std::vector<Tier>& tiers) const override {
    const fs::path program = program_of(variant);
    Strings targets = m_own_program.empty() ? Strings{} : Strings{m_own_program};
    append(targets, module_targets(find_modules(variant, program), tiers));
    for (const Module& backend : other_backends(variant, program)) {
      if (is_chosen(backend, device_spec_of(m_experiment.bench, variant.arm))) {
        targets.push_back(backend.target);
      }
    }
    return targets;
  }

  std::shared_ptr<const Stager> stager() const override {
    return std::make_shared<ModuleStager>(m_experiment.bench);
  }

private:
  fs::path program_of(const Variant& variant) const {
    return m_own_program.empty() ? fs::path(fill_placeholders(m_experiment.bench.run[0],
                                                              variant.placeholders(m_experiment)))
                                 : find_own_program(variant, m_own_program);
  }

  Experiment m_experiment;
  /// The one that bench.kind names; empty if the experiment names the program.
  std::string m_own_program;
};

}  // namespace

Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has) {
  const BenchSpec& bench = experiment.bench;
  const bool is_command = bench.kind == "command";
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
  return std::make_unique<GgmlSubject>(experiment);
}

}  // namespace ablab::llama
