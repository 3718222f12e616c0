#include "pipeline/isolation.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "binary/functions.hpp"
#include "build/compare.hpp"
#include "record/json.hpp"

namespace ablab {
namespace {

/// Beyond this, as between two releases, a list of functions tells nothing.
constexpr size_t k_max_compared_files = 40;

bool was_ignored(const Arm& arm, const std::string& option) {
  return contains(arm.build->stamp().unused_options, option);
}

void check_option_was_used(const Bench& bench, const std::string& option, Run& run) {
  Strings ignored_by;
  Strings known;
  bool used = false;
  for (const Arm& arm : bench.arms) {
    const bool given =
        bench.experiment.build.cmake.contains(option) || arm.spec.cmake.contains(option);
    if (!arm.build || !given) {
      continue;
    }
    used |= !was_ignored(arm, option);
    if (was_ignored(arm, option)) {
      ignored_by.push_back(fmt::format("'{}'", arm.spec.name));
      for (const auto& [name, entry] : arm.build->project().cache) {
        if (entry.type != "UNINITIALIZED" && !entry.advanced) {
          add_unique(known, name);
        }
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
  add_unique(run.warnings, {"option-in-one-arm", fmt::format("The option {} does not exist in {}.",
                                                             option, join(ignored_by, " and "))});
}

cmake::Configuration configuration_of(const Bench& bench, const Driver& driver, const Run& run,
                                      size_t index) {
  const Arm& arm = bench.arms[index];
  return {arm.spec.name,
          arm.build->project(),
          arm.build->needed_targets(driver.tier_targets(index, run.tiers)),
          {arm.build->root(), arm.source}};
}

/// The options that the two arms set differently, and those that build.allow names.
Strings declared_between(const Bench& bench, const Arm& a, const Arm& b, Strings declared) {
  append(declared, bench.experiment.build.allow);
  for (const Arm* arm : {&a, &b}) {
    for (const auto& option : arm->spec.cmake) {
      declared.push_back(option.first);
    }
  }
  return declared;
}

class CodeComparer {
public:
  CodeComparer(const Cache& cache, Run& run) : m_cache(cache), m_run(run) {}

  std::string code_digest(const LoadedFiles& files) {
    Strings parts;
    for (const auto& [name, path] : files) {
      append(parts, {name, digest(path)});
    }
    return hash_parts(parts);
  }

  void list_changes(const std::string& tier, const std::string& arm, const LoadedFiles& baseline,
                    const LoadedFiles& files) {
    LoadedFiles either = baseline;
    either.insert(files.begin(), files.end());
    for (const auto& entry : either) {
      const std::string& name = entry.first;
      const fs::path before = baseline.contains(name) ? baseline.at(name) : fs::path();
      const fs::path after = files.contains(name) ? files.at(name) : fs::path();
      if (digest(before) == digest(after)) {
        continue;
      }
      const Strings key{arm, name, digest(before), digest(after)};
      if (!m_listed.contains(key)) {
        m_listed[key] = m_run.file_changes.size();
        m_run.file_changes.push_back(describe({.arm = arm, .file = name}, before, after));
      }
      m_run.file_changes[m_listed[key]].tiers.push_back(tier);
    }
  }

private:
  const std::string& digest(const fs::path& file) {
    if (!m_digests.contains(file)) {
      m_digests[file] = file.empty() ? "" : m_cache.digest(file);
    }
    return m_digests[file];
  }

  FileChange describe(FileChange change, const fs::path& before, const fs::path& after) {
    if (before.empty() || after.empty()) {
      change.remark = before.empty() ? "the baseline does not have it" : "only the baseline has it";
      return change;
    }
    if (++m_compared > k_max_compared_files) {
      change.remark = "functions are not listed, as too many files differ";
      return change;
    }
    try {
      change.functions =
          Json::parse(m_cache.remember({"functions", ABLAB_VERSION, digest(before), digest(after)},
                                       [&] { return dump(changed_functions(before, after)); }));
      change.remark =
          change.functions.empty() ? "no named function changed: data or layout differs" : "";
    } catch (const OperationError& error) {
      change.remark =
          fmt::format("its functions cannot be compared: {}", split(error.what(), '\n')[0]);
    }
    return change;
  }

  const Cache& m_cache;
  Run& m_run;
  std::map<fs::path, std::string> m_digests;
  std::map<Strings, size_t> m_listed;
  size_t m_compared = 0;
};

}  // namespace

void check_options_were_used(const Bench& bench, Run& run) {
  Options given = bench.experiment.build.cmake;
  for (const Arm& arm : bench.arms) {
    given.insert(arm.spec.cmake.begin(), arm.spec.cmake.end());
  }
  for (const auto& option : given) {
    check_option_was_used(bench, option.first, run);
  }
}

Strings compare_configurations(const Bench& bench, const Driver& driver, const Strings& implied,
                               Run& run) {
  std::optional<size_t> first;
  Strings undeclared;
  for (size_t index = 0; index < bench.arms.size(); ++index) {
    if (!bench.arms[index].build || first.emplace(first.value_or(index)) == index) {
      continue;
    }
    const Arm& reference = bench.arms[*first];
    const cmake::Comparison comparison = cmake::compare(
        configuration_of(bench, driver, run, *first), configuration_of(bench, driver, run, index),
        declared_between(bench, reference, bench.arms[index], implied));
    append(run.warnings, comparison.warnings);
    if (*first == 0) {
      append(run.build_differences, comparison.explained);
    }
    for (const BuildDifference& difference : comparison.undeclared) {
      run.build_differences.push_back(difference);
      undeclared.push_back(printable(
          fmt::format("{} is '{}' in '{}' and '{}' in '{}'", difference.subject,
                      difference.baseline, reference.spec.name, difference.value, difference.arm)));
    }
  }
  return undeclared;
}

void identify_code(const Bench& bench, const Driver& driver, Run& run) {
  CodeComparer comparer(bench.cache, run);
  std::map<std::string, std::vector<Identity>> by_tier;
  for (Cell& cell : run.cells) {
    std::vector<Identity>& identities = by_tier[cell.tier];
    for (size_t arm = identities.size(); arm < bench.arms.size(); ++arm) {
      identities.push_back({comparer.code_digest(driver.loaded_files(cell.tier, arm)),
                            hash_parts(driver.settings(arm))});
    }
    cell.identities = identities;
  }
}

void list_changed_code(const Bench& bench, const Driver& driver, Run& run) {
  CodeComparer comparer(bench.cache, run);
  for (const Tier& tier : run.tiers) {
    for (size_t arm = 1; tier.skipped.empty() && arm < bench.arms.size(); ++arm) {
      comparer.list_changes(tier.name, bench.arms[arm].spec.name, driver.loaded_files(tier.name, 0),
                            driver.loaded_files(tier.name, arm));
    }
  }
}

}  // namespace ablab
