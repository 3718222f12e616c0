#pragma once

#include "bench/variant.hpp"
#include "record/run.hpp"

namespace ablab::ggml {

/// One CPU backend module of one arm.
struct Module {
  /// The tier's name; k_only_tier if the build has a single CPU module rather than variants.
  std::string tier;
  Strings features;
  /// The module's CMake target; empty for a prebuilt arm.
  std::string target;
  fs::path file;
  /// Why the module cannot be built; empty if it can.
  std::string obstacle;
};

/// The modules that an arm has for one program.
struct Modules {
  /// The CPU modules, those with the fewest features first. Empty if the CPU backend is linked in.
  std::vector<Module> cpu;
  /// The modules of other backends. Their `tier` is the backend's name, such as "cuda".
  std::vector<Module> others;

  /// The files of the tier's CPU module and of all `others`; empty if the CPU backend is linked in.
  std::vector<fs::path> files_in(const std::string& tier) const;
};

/// Returns the path of the arm's program with this name, which need not be built yet.
fs::path find_own_program(const Variant& variant, const std::string& name);

Modules find_modules(const Variant& variant, const fs::path& program);

/// Whether the experiment asks for this non-CPU backend.
bool is_chosen(const Module& backend, const DeviceSpec& spec);

/// The module that an arm uses in a tier. An arm with no CPU variants has one module for all tiers.
const Module* module_for(const std::vector<Module>& modules, const std::string& tier);

/// Returns the tiers that `wanted` names. Empty or "all" means every tier, and "best" means the
/// most capable one that runs here. Marks a tier as skipped if an arm lacks it or the CPU cannot
/// run it. Throws InputError for a name that no arm has.
std::vector<Tier> select_tiers(const std::vector<std::vector<Module>>& modules_by_arm,
                               const Strings& wanted, const Strings& cpu_flags);

}  // namespace ablab::ggml
