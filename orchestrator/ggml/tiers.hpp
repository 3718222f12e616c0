#pragma once

#include "bench/variant.hpp"
#include "record/run.hpp"

namespace ablab::ggml {

/// One CPU backend module of one arm.
struct Module {
  /// k_only_tier for a module that is no variant.
  std::string tier;
  Strings features;
  /// Empty for a prebuilt arm.
  std::string target;
  fs::path file;
  /// Why it cannot be built; empty if it can.
  std::string obstacle;
};

/// The modules that an arm has for one program.
struct Modules {
  /// The plainest come first. There are none if its CPU backend is linked in.
  std::vector<Module> cpu;
  /// Those of its other backends, with names such as "cuda" as their tiers.
  std::vector<Module> others;

  /// The tier's CPU module and the others; nothing if the CPU backend is linked in.
  std::vector<fs::path> files_in(const std::string& tier) const;
};

/// An arm's program of this name, which need not be built yet.
fs::path find_own_program(const Variant& variant, const std::string& name);

Modules find_modules(const Variant& variant, const fs::path& program);

/// Whether the experiment asks for this one of the other backends.
bool is_chosen(const Module& backend, const DeviceSpec& spec);

/// The module that an arm uses in a tier. An arm without variants uses what it has in every tier.
const Module* module_for(const std::vector<Module>& modules, const std::string& tier);

/// The tiers that `wanted` names; all if it is empty or says "all", and the richest that runs if it
/// says "best". Marks those that some arm lacks or that need a feature missing from `cpu_flags`.
/// Throws InputError for a name that no arm has.
std::vector<Tier> select_tiers(const std::vector<std::vector<Module>>& modules_by_arm,
                               const Strings& wanted, const Strings& cpu_flags);

}  // namespace ablab::ggml
