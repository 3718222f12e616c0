#pragma once

#include "bench/variant.hpp"
#include "record/run.hpp"

namespace ablab::llama {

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

/// An arm's llama-bench or llama-server, which need not be built yet.
fs::path find_own_program(const Variant& variant, const std::string& name);

/// The CPU modules that an arm has for `program`, plainest first; none if its CPU backend is
/// linked in.
std::vector<Module> find_modules(const Variant& variant, const fs::path& program);

/// Its other backend modules, with names such as "cuda" as their tiers.
std::vector<Module> other_backends(const Variant& variant, const fs::path& program);

/// Whether the experiment asks for this one of the other backends.
bool is_chosen(const Module& backend, const DeviceSpec& spec);

/// What must be built for the tiers that run.
Strings module_targets(const std::vector<Module>& modules, const std::vector<Tier>& tiers);

/// The module that an arm uses in a tier. An arm without variants uses what it has in every tier.
const Module* module_for(const std::vector<Module>& modules, const std::string& tier);

/// The tiers that `wanted` names; all if it is empty or says "all", and the richest that runs if it
/// says "best". Marks those that some arm lacks or that need a feature missing from `cpu_flags`.
/// Throws InputError for a name that no arm has.
std::vector<Tier> select_tiers(const std::vector<std::vector<Module>>& modules_by_arm,
                               const Strings& wanted, const Strings& cpu_flags);

}  // namespace ablab::llama
