#include "ggml/tiers.hpp"

#include <fmt/format.h>

namespace ablab::ggml {
namespace {

constexpr const char* k_cpu_module = R"(\Alibggml-cpu(?:-(.+))?\.so\z)";
constexpr const char* k_other_module = R"(\Alibggml-(?!base|cpu)(.*)\.so\z)";

/// Maps ggml's features to CPU flags, to avoid building modules that cannot run here. The list need
/// not be complete: a module also checks the CPU itself when it is loaded.
const Options k_cpu_flag_of{{"SSE42", "sse4_2"},
                            {"AVX", "avx"},
                            {"AVX2", "avx2"},
                            {"F16C", "f16c"},
                            {"FMA", "fma"},
                            {"BMI2", "bmi2"},
                            {"AVX_VNNI", "avx_vnni"},
                            {"AVX512", "avx512f"},
                            {"AVX512_VBMI", "avx512vbmi"},
                            {"AVX512_VNNI", "avx512_vnni"},
                            {"AVX512_BF16", "avx512_bf16"},
                            {"AMX_TILE", "amx_tile"},
                            {"AMX_INT8", "amx_int8"},
                            {"DOTPROD", "asimddp"},
                            {"FP16_VECTOR_ARITHMETIC", "asimdhp"},
                            {"SVE", "sve"},
                            {"SVE2", "sve2"},
                            {"MATMUL_INT8", "i8mm"},
                            {"SME", "sme"}};

/// Reads the module's CPU features from compile definitions such as GGML_AVX2. Prefers the module's
/// "-feats" target, which has few unrelated definitions.
Strings features_of(const cmake::Project& project, const cmake::Target& module) {
  const cmake::Target* scorer = project.find(module.name + "-feats");
  Strings features;
  for (const std::string& definition : (scorer != nullptr ? *scorer : module).definitions) {
    const Strings feature =
        search(definition, R"(\AGGML_(?!BACKEND_|SHARED\z|BUILD\z)(?:USE_)?(\w+)\z)");
    if (!feature.empty()) {
      features.push_back(feature[1]);
    }
  }
  return features;
}

std::string why_unbuildable(const Strings& features, const cmake::Project& project) {
  const std::string compiler =
      project.compilers.contains("C") ? project.compilers.at("C").version : "";
  return contains(features, "SME") && !search(compiler, R"(\AGNU (\d|1[0-3])\.)").empty()
             ? fmt::format("SME needs GCC 14, and this is {}", compiler)
             : "";
}

/// The files that ggml could load as backends, with the targets that make them.
std::map<fs::path, const cmake::Target*> loadable_files(const Variant& variant,
                                                        const fs::path& program) {
  std::map<fs::path, const cmake::Target*> files;
  if (variant.build) {
    for (const cmake::Target& target : variant.build->project().targets) {
      if (target.type == "MODULE_LIBRARY") {
        files[target.artifact] = &target;
      }
    }
    return files;
  }
  if (!variant.arm.release.empty()) {
    // List no modules for a downloaded release: it runs unmodified, and ggml picks the module.
    return files;
  }
  for (const auto& entry : fs::directory_iterator(program.parent_path())) {
    files[entry.path()] = nullptr;
  }
  return files;
}

std::string why_skipped(const Tier& tier, const std::vector<std::vector<Module>>& modules_by_arm,
                        const Strings& cpu_flags) {
  Strings missing;
  for (const auto& modules : modules_by_arm) {
    const Module* module = module_for(modules, tier.name);
    if (module == nullptr && !modules.empty()) {
      return "not every side has it";
    }
    if (module != nullptr && !module->obstacle.empty()) {
      return module->obstacle;
    }
    for (const std::string& feature : module != nullptr ? module->features : Strings{}) {
      if (k_cpu_flag_of.contains(feature) && !contains(cpu_flags, k_cpu_flag_of.at(feature))) {
        add_unique(missing, feature);
      }
    }
  }
  return missing.empty()
             ? ""
             : fmt::format("not supported here, as this CPU lacks {}", join(missing, ", "));
}

}  // namespace

fs::path find_own_program(const Variant& variant, const std::string& name) {
  if (variant.build) {
    const cmake::Target* target = variant.build->project().find(name);
    if (target == nullptr) {
      throw InputError(
          fmt::format("'{}' has no CMake target {}. For another project, end 'review' with -- "
                      "COMMAND, or set bench.kind to command.",
                      variant.arm.name, name));
    }
    return target->artifact;
  }
  for (const fs::path& place : {variant.folder() / name, variant.folder() / "bin" / name}) {
    if (fs::is_regular_file(place)) {
      return fs::canonical(place);
    }
  }
  throw InputError(
      fmt::format("there is no {} in {}. Correct 'prebuilt' in '{}', or set bench.kind to command.",
                  name, variant.folder().string(), variant.arm.name));
}

std::vector<fs::path> Modules::files_in(const std::string& tier) const {
  const Module* own = module_for(cpu, tier);
  if (own == nullptr) {
    return {};
  }
  std::vector files{own->file};
  std::ranges::transform(others, std::back_inserter(files), &Module::file);
  return files;
}

Modules find_modules(const Variant& variant, const fs::path& program) {
  Modules modules;
  std::vector<Module> plain;
  for (const auto& [file, target] : loadable_files(variant, program)) {
    const std::string name = file.filename().string();
    Module module{.target = target != nullptr ? target->name : "", .file = file};
    if (const Strings backend = search(name, k_other_module); !backend.empty()) {
      module.tier = backend[1];
      modules.others.push_back(module);
    } else if (const Strings tier = search(name, k_cpu_module); !tier.empty()) {
      module.tier = tier[1].empty() ? k_only_tier : tier[1];
      if (target != nullptr) {
        module.features = features_of(variant.build->project(), *target);
        module.obstacle = why_unbuildable(module.features, variant.build->project());
      }
      (tier[1].empty() ? plain : modules.cpu).push_back(module);
    }
  }
  std::ranges::stable_sort(modules.cpu, {}, [](const Module& one) { return one.features.size(); });
  // In a prebuilt package, libggml-cpu.so may be an ordinary linked library rather than a module.
  if (modules.cpu.empty() && variant.build) {
    modules.cpu = plain;
  }
  return modules;
}

bool is_chosen(const Module& backend, const DeviceSpec& spec) {
  return spec.is_set() && (spec.backend.empty() || spec.backend == backend.tier);
}

const Module* module_for(const std::vector<Module>& modules, const std::string& tier) {
  const auto found = std::ranges::find_if(modules, [&](const Module& module) {
    return module.tier == tier || module.tier == k_only_tier;
  });
  return found == modules.end() ? nullptr : &*found;
}

std::vector<Tier> select_tiers(const std::vector<std::vector<Module>>& modules_by_arm,
                               const Strings& wanted, const Strings& cpu_flags) {
  Strings known;
  std::map<std::string, Strings> features;
  for (const auto& modules : modules_by_arm) {
    for (const Module& module : modules) {
      if (module.tier != k_only_tier) {
        add_unique(known, module.tier);
      }
      if (!module.target.empty()) {
        features.try_emplace(module.tier, module.features);
      }
    }
  }
  if (known.empty()) {
    known = {k_only_tier};
  }

  const bool wants_best = wanted == Strings{"best"};
  std::vector<Tier> tiers;
  for (const std::string& name :
       wanted.empty() || wanted == Strings{"all"} || wants_best ? known : wanted) {
    if (!contains(known, name)) {
      throw InputError(fmt::format("'tiers' names '{}', which this build does not have. {}", name,
                                   suggest(name, known)));
    }
    Tier tier{.name = name, .features_known = features.contains(name)};
    tier.features = features[name];
    tier.skipped = why_skipped(tier, modules_by_arm, cpu_flags);
    tiers.push_back(tier);
  }
  if (wants_best && std::ranges::count(tiers, "", &Tier::skipped) > 0) {
    std::erase_if(tiers, [](const Tier& tier) { return !tier.skipped.empty(); });
    // A prebuilt package's modules have no known features to rank them by, so keep them all.
    tiers.erase(tiers.begin(), tiers.back().features_known ? tiers.end() - 1 : tiers.begin());
  }
  return tiers;
}

}  // namespace ablab::ggml
