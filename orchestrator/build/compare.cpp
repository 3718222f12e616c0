#include "build/compare.hpp"

#include <fmt/format.h>

#include <array>

namespace ablab::cmake {
namespace {

/// Whether NAME=VALUE only labels the release, as VERSION=1.2 does. A plain number such as
/// KERNEL_VERSION=2 does not count, since it may select different code.
bool is_version_string(const std::string& assignment) {
  return !search(assignment, R"((\A|_)((VERSION_(MAJOR|MINOR|PATCH)|BUILD_NUMBER|COMMIT)=|)"
                             R"(VERSION(_STRING)?=\D*\d+\.\d))")
              .empty();
}

std::string normalised(const std::string& text, const Configuration& configuration) {
  return replace_all(text, configuration.root.string(), "<arm>");
}

void add_difference(const BuildDifference& difference, const std::string& option, bool is_explained,
                    Comparison& result) {
  if (difference.baseline != difference.value) {
    (is_explained ? result.explained : result.undeclared).push_back(difference);
    append(result.undeclared_options, is_explained ? Strings{} : Strings{option});
  }
}

std::string normalised(const CacheEntry& entry, const Configuration& configuration) {
  if (entry.type != "BOOL") {
    return normalised(entry.value, configuration);
  }
  const std::string word = lower(entry.value);
  const bool off = contains(Strings{"", "0", "off", "no", "false", "n", "ignore"}, word) ||
                   word.ends_with("notfound");
  const bool on = contains(Strings{"1", "on", "yes", "true", "y"}, word);
  if (on || off) {
    return on ? "ON" : "OFF";
  }
  return entry.value;
}

bool declares_toolchain(const Strings& declared) {
  return std::ranges::any_of(declared, [](const std::string& name) {
    return name.ends_with("_COMPILER") || name == "CMAKE_TOOLCHAIN_FILE";
  });
}

void compare_caches(const Configuration& baseline, const Configuration& arm,
                    const Strings& declared, Comparison& result) {
  for (const auto& [name, entry] : baseline.project.cache) {
    const auto other = arm.project.cache.find(name);
    if (other == arm.project.cache.end() ||
        (entry.type != "BOOL" && is_version_string(name + "=" + entry.value))) {
      continue;
    }
    const BuildDifference difference{arm.arm, "option " + name, normalised(entry, baseline),
                                     normalised(other->second, arm)};
    // If the compiler is meant to differ, the tools and libraries that CMake finds may differ too.
    const bool found = declares_toolchain(declared) && entry.advanced;
    const bool follows = entry.type != "BOOL" && (found || name.ends_with("VERSION"));
    add_difference(difference, name, contains(declared, name) || follows, result);
  }
}

void find_lone_options(const Configuration& one, const Configuration& other,
                       const Strings& declared, Warnings& warnings) {
  Strings lone;
  for (const auto& [name, entry] : one.project.cache) {
    const bool follows = declares_toolchain(declared) && entry.advanced;
    if (!other.project.cache.contains(name) && !contains(declared, name) && !follows) {
      lone.push_back(fmt::format("{}={}", name, normalised(entry, one)));
    }
  }
  if (!lone.empty()) {
    warnings.push_back(
        {"option-in-one-arm",
         fmt::format("'{}' has options that '{}' lacks: {}. If that is meant, name them in "
                     "build.allow.",
                     one.arm, other.arm, list_some(lone, 8))});
  }
}

void compare_compilers(const Configuration& baseline, const Configuration& arm,
                       const Strings& declared, Comparison& result) {
  for (const auto& [language, compiler] : baseline.project.compilers) {
    const auto other = arm.project.compilers.find(language);
    if (other == arm.project.compilers.end()) {
      continue;
    }
    const auto describe = [](const Compiler& one, const Configuration& configuration) {
      return fmt::format("{} ({})", one.version, normalised(one.path.string(), configuration));
    };
    const std::string option = fmt::format("CMAKE_{}_COMPILER", language);
    const BuildDifference difference{arm.arm, "compiler " + option, describe(compiler, baseline),
                                     describe(other->second, arm)};
    const bool allowed = contains(declared, option) || contains(declared, "CMAKE_TOOLCHAIN_FILE") ||
                         (language == "ASM" && declares_toolchain(declared));
    add_difference(difference, option, allowed, result);
  }
}

/// The flags only in `before`, and the flags only in `after`. If just the order differs, returns
/// both lists in full.
std::pair<std::string, std::string> flag_difference(const Strings& before, const Strings& after) {
  const auto only_in = [](const Strings& flags, const Strings& others) {
    Strings own;
    for (const std::string& flag : flags) {
      if (!contains(others, flag)) {
        add_unique(own, flag);
      }
    }
    return join(own, " ");
  };
  std::pair difference(only_in(before, after), only_in(after, before));
  if (difference.first.empty() && difference.second.empty()) {
    return {join(before, " "), join(after, " ")};
  }
  return difference;
}

Strings comparable(const Strings& flags, const Configuration& configuration) {
  Strings result;
  // Mask the build's folder before splitting into words, as its name may contain spaces.
  for (const std::string& flag : split_words(normalised(join(flags, " "), configuration))) {
    if (!flag.starts_with("-D") || !is_version_string(flag.substr(2))) {
      result.push_back(replace_pattern(flag, R"(\.so(\.\d+)+\z)", ".so"));
    }
  }
  return result;
}

/// The target's flags by build step, such as "C compile" or "link".
std::map<std::string, Strings> flags_of(const Target& target, const Configuration& configuration) {
  std::map<std::string, Strings> steps{{"link", comparable(target.link_flags, configuration)}};
  for (const auto& [language, flags] : target.compile_flags) {
    steps[language + " compile"] = comparable(flags, configuration);
  }
  return steps;
}

void compare_flags(const Configuration& baseline, const Configuration& arm, Comparison& result) {
  std::map<std::array<std::string, 3>, Strings> targets_by_difference;
  for (const Target* target : baseline.targets) {
    const Target* twin = arm.project.find(target->name);
    if (twin == nullptr) {
      continue;
    }
    auto twin_flags = flags_of(*twin, arm);
    for (const auto& [step, flags] : flags_of(*target, baseline)) {
      if (flags != twin_flags[step]) {
        const auto [before, after] = flag_difference(flags, twin_flags[step]);
        targets_by_difference[{step, before, after}].push_back(target->name);
      }
    }
  }
  for (const auto& [difference, targets] : targets_by_difference) {
    const auto& [step, before, after] = difference;
    result.explained.push_back(
        {arm.arm, fmt::format("{} flags of {}", step, list_some(targets, 4)), before, after});
  }
}

}  // namespace

Comparison compare(const Configuration& baseline, const Configuration& arm,
                   const Strings& declared) {
  Comparison result;
  compare_caches(baseline, arm, declared, result);
  compare_compilers(baseline, arm, declared, result);
  compare_flags(baseline, arm, result);
  find_lone_options(baseline, arm, declared, result.warnings);
  find_lone_options(arm, baseline, declared, result.warnings);
  return result;
}

}  // namespace ablab::cmake
