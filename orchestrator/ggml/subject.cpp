#include "ggml/subject.hpp"

#include "ggml/backends.hpp"
#include "ggml/devices.hpp"
#include "ggml/staged_program.hpp"
#include "platform/machine.hpp"
#include "record/kinds.hpp"

namespace ablab::ggml {
namespace {

/// The ggml target depends on every CPU variant, including variants that this compiler cannot
/// build. This CMake code drops those dependencies, so that each variant is built only on request.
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

bool offers_variants(const TreeReader& read) {
  const std::string lists =
      read("ggml/CMakeLists.txt") + read("ggml/src/CMakeLists.txt") + read("CMakeLists.txt");
  // Older trees have variants only for x86, so other CPUs need their own variant to be named too.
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
    Modules modules = find_modules(variant, argv[0]);
    // `kind: command` cannot choose a backend, so it gets every backend module that was built.
    std::erase_if(modules.others, [&](const Module& backend) {
      return traits_of(m_bench).runs_any_command
                 ? !fs::exists(backend.file)
                 : !is_chosen(backend, device_spec_of(m_bench, variant.arm));
    });
    const StagedProgram program(variant, argv[0], modules.files_in(tier));
    return {
        program.set_up(folder, {argv.begin() + 1, argv.end()}),
        [program, folder](const ProcessResult& finished) { program.verify(folder, finished.err); }};
  }

  Strings files_of_other_tiers(const Variant& variant, const fs::path& program,
                               const std::string& tier) const override {
    const std::vector<Module> modules = find_modules(variant, program).cpu;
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

}  // namespace

BuildDefaults GgmlSubject::build_defaults(const ArmSpec& arm,
                                          const std::vector<TreeReader>& trees) const {
  BuildDefaults defaults{.options = {{"GGML_CCACHE", "OFF"}},
                         .prelude = k_prelude,
                         .targets = own_targets(),
                         .needs_git = false};
  add_backends(m_experiment, trees, defaults);
  if (rules_out_variants(m_experiment.build.cmake) ||
      !std::ranges::all_of(trees, offers_variants)) {
    return defaults;
  }
  if (rules_out_variants(arm.cmake)) {
    // The arm's own options can change these too. For example, GGML_NATIVE changes GGML_AVX.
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

std::vector<Tier> GgmlSubject::tiers(const std::vector<Variant>& variants) const {
  std::vector<std::vector<Module>> modules;
  bool all_offload = true;
  for (const Variant& variant : variants) {
    modules.push_back(find_modules(variant, program_of(variant)).cpu);
    all_offload &= offloads(device_spec_of(m_experiment.bench, variant.arm));
  }
  // If every arm uses a GPU, the CPU has little to do, so one tier is enough.
  const bool wants_best = all_offload && m_experiment.tiers.empty();
  return select_tiers(modules, wants_best ? Strings{"best"} : m_experiment.tiers, cpu_flags());
}

Strings GgmlSubject::tier_targets(const Variant& variant, const std::vector<Tier>& tiers) const {
  const Modules modules = find_modules(variant, program_of(variant));
  Strings targets = own_targets();
  for (const Tier& tier : tiers) {
    if (const Module* module = module_for(modules.cpu, tier.name);
        module != nullptr && tier.skipped.empty()) {
      add_unique(targets, module->target);
    }
  }
  for (const Module& backend : modules.others) {
    if (is_chosen(backend, device_spec_of(m_experiment.bench, variant.arm))) {
      targets.push_back(backend.target);
    }
  }
  return targets;
}

std::shared_ptr<const Stager> GgmlSubject::stager() const {
  return std::make_shared<ModuleStager>(m_experiment.bench);
}

Strings GgmlSubject::own_targets() const {
  const BenchSpec& bench = m_experiment.bench;
  Strings targets = bench.run.empty() ? Strings{bench.kind} : Strings{};
  append(targets, bench.perplexity.empty() ? Strings{} : Strings{"llama-perplexity"});
  return targets;
}

fs::path GgmlSubject::program_of(const Variant& variant) const {
  const BenchSpec& bench = m_experiment.bench;
  return bench.run.empty()
             ? find_own_program(variant, bench.kind)
             : fs::path(fill_placeholders(bench.run[0], variant.placeholders(m_experiment)));
}

}  // namespace ablab::ggml
