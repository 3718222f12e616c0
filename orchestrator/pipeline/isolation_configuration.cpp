#include <fmt/format.h>

#include "build/compare.hpp"
#include "pipeline/isolation.hpp"

namespace ablab {
namespace {

void check_option_was_used(const MatrixEntryBuilds& entry, const std::string& option,
                           Warnings& warnings) {
  Strings ignored_by;
  Strings known;
  bool used = false;
  for (const Variant& variant : entry.variants) {
    const bool given = entry.cmake.contains(option) || variant.arm.cmake.contains(option);
    if (!variant.build || !given) {
      continue;
    }
    if (!contains(variant.build->stamp().unused_options, option)) {
      used = true;
      continue;
    }
    ignored_by.push_back(fmt::format("'{}'", variant.arm.name));
    for (const auto& [name, cached] : variant.build->project().cache) {
      if (cached.type != "UNINITIALIZED" && !cached.advanced) {
        add_unique(known, name);
      }
    }
  }
  if (ignored_by.empty()) {
    return;
  }
  if (!used) {
    throw Refusal(
        fmt::format("CMake ignored the option {} in {}: it is misspelt, or was renamed. {}", option,
                    join(ignored_by, " and "), suggest(option, known)));
  }
  add_unique(warnings, {"option-in-one-arm", fmt::format("The option {} does not exist in {}.",
                                                         option, join(ignored_by, " and "))});
}

cmake::Configuration configuration_of(const MatrixEntryBuilds& entry, const Variant& variant) {
  const cmake::Build& build = variant.build.value();
  return {variant.arm.name, build.project(), build.needed_targets(entry.targets(variant)),
          build.root()};
}

}  // namespace

Warnings check_options_were_used(const MatrixEntryBuilds& entry) {
  Options given = entry.cmake;
  for (const Variant& variant : entry.variants) {
    given.insert(variant.arm.cmake.begin(), variant.arm.cmake.end());
  }
  Warnings warnings;
  for (const auto& option : given) {
    check_option_was_used(entry, option.first, warnings);
  }
  return warnings;
}

ConfigurationDifferences compare_configurations(const MatrixEntryBuilds& entry,
                                                const PinnedExperiment& pinned) {
  const Variant* reference = nullptr;
  ConfigurationDifferences found;
  Strings undeclared;
  for (const Variant& variant : entry.variants) {
    if (!variant.build || reference == nullptr) {
      reference = variant.build ? &variant : reference;
      continue;
    }
    Strings declared = entry.implied_differences;
    append(declared, pinned.experiment.build.allow);
    for (const Options* options : {&reference->arm.cmake, &variant.arm.cmake}) {
      for (const auto& option : *options) {
        declared.push_back(option.first);
      }
    }
    cmake::Comparison comparison = cmake::compare(configuration_of(entry, *reference),
                                                  configuration_of(entry, variant), declared);
    append(found.warnings, comparison.warnings);
    append(found.undeclared_options, comparison.undeclared_options);
    for (const BuildDifference& difference : comparison.undeclared) {
      undeclared.push_back(printable(
          fmt::format("{} is '{}' in '{}' and '{}' in '{}'", difference.subject,
                      difference.baseline, reference->arm.name, difference.value, difference.arm)));
    }
    // `reference` is the first arm built from source. If it is not the baseline, drop the explained
    // differences, since reports would show them as differences from the baseline.
    if (reference != entry.variants.data()) {
      comparison.explained.clear();
    }
    append(comparison.explained, comparison.undeclared);
    for (BuildDifference& difference : comparison.explained) {
      difference.subject = entry.label(difference.subject);
      found.differences.push_back(difference);
    }
  }
  if (undeclared.empty()) {
    return found;
  }
  if (!pinned.options.across_commits) {
    throw Refusal(fmt::format(
        "the sides are configured differently, and no side declares it:\n  {}\nSet each in "
        "build.cmake to make the sides agree, or name it in build.allow if it is part of the "
        "change.",
        join(undeclared, "\n  ")));
  }
  found.warnings.push_back(
      {"configuration-differs",
       fmt::format(
           "The commits are configured differently: {}. Set that in build.cmake to look past it.",
           list_some(undeclared, 6))});
  return found;
}

}  // namespace ablab
