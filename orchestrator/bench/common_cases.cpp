#include "bench/common_cases.hpp"

#include <fmt/format.h>

#include <set>

namespace ablab {
namespace {

CaseKey without_number(CaseKey key) {
  std::get<size_t>(key) = 0;
  return key;
}

/// Matches the cases of all arms by name. If one arm prints "sort" twice and another prints it
/// three times, the pairing is unknown, so no "sort" case is matched.
std::vector<CommonCase> gather(const std::vector<std::vector<FirstLaunch>>& arms) {
  std::vector<CommonCase> all;
  std::map<std::pair<CaseKey, size_t>, size_t> places;
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    for (size_t program = 0; program < arms[arm].size(); ++program) {
      const PrintedCases& cases = arms[arm][program].cases;
      const std::vector<CaseKey> keys = keys_of(cases);
      std::map<CaseKey, size_t> uses;
      for (const CaseKey& key : keys) {
        ++uses[without_number(key)];
      }
      for (size_t index = 0; index < keys.size(); ++index) {
        const auto [place, is_new] =
            places.try_emplace({keys[index], uses[without_number(keys[index])]}, all.size());
        if (is_new) {
          all.push_back({keys[index], trim(cases[index].name + " " + cases[index].quantity),
                         PrintedCases(arms.size()), std::vector(arms.size(), SIZE_MAX)});
        }
        all[place->second].printed[arm] = cases[index];
        all[place->second].programs[arm] = program;
      }
    }
  }
  return all;
}

/// Prefixes duplicate titles with their group's name, and numbers any that are still duplicates.
void make_titles_unique(std::vector<CommonCase>& cases) {
  std::map<std::string, std::set<std::string>> groups;
  for (const CommonCase& one : cases) {
    groups[one.title].insert(std::get<0>(one.key));
  }
  std::map<std::string, size_t> uses{{k_peak_memory, 1}};
  for (CommonCase& one : cases) {
    const std::string title = printable(
        groups[one.title].size() > 1 ? std::get<0>(one.key) + ": " + one.title : one.title);
    one.title = ++uses[title] > 1 ? fmt::format("{} #{}", title, uses[title]) : title;
  }
}

}  // namespace

std::vector<CaseKey> keys_of(const PrintedCases& cases) {
  std::map<CaseKey, size_t> uses;
  return transformed(cases, [&](const PrintedCase& one) {
    return CaseKey{one.group, one.name, one.quantity,
                   uses[{one.group, one.name, one.quantity, 0}]++};
  });
}

std::vector<CommonCase> find_common_cases(const std::vector<std::vector<FirstLaunch>>& arms,
                                          const Strings& arm_names, Warnings& warnings) {
  std::vector<CommonCase> common;
  Strings broken;
  Strings partial;
  Strings removed;
  for (const CommonCase& one : gather(arms)) {
    const auto has_failed = [](const PrintedCase& printed) { return !printed.error.empty(); };
    const auto failed = std::ranges::find_if(one.printed, has_failed);
    const auto absent = std::ranges::count(one.programs, SIZE_MAX);
    if (failed != one.printed.end()) {
      if (std::ranges::count_if(one.printed, has_failed) + absent < std::ssize(arms)) {
        throw OperationError(printable(fmt::format(
            "the case {} fails in '{}' but not in every side: {}. Mend it, or leave it out with "
            "the harness's filter.",
            one.title, arm_names[failed - one.printed.begin()], failed->error)));
      }
      broken.push_back(printable(fmt::format("{} ({})", one.title, failed->error)));
    } else if (absent == 0) {
      common.push_back(one);
    } else if (std::ranges::none_of(one.printed, &PrintedCase::is_side)) {
      partial.push_back(printable(one.title));
      append(removed, one.programs[0] == SIZE_MAX ? Strings{} : Strings{partial.back()});
    }
  }
  for (const FirstLaunch& first : arms[0]) {
    if (first.cases.empty() && !first.launch.chooses_cases()) {
      broken.push_back(printable(std::filesystem::path(first.launch.argv()[0]).filename().string() +
                                 " (its output is of no harness that ablab knows)"));
    }
  }
  const auto warn = [&](const char* code, const Strings& names, const std::string& sentence) {
    if (!names.empty()) {
      warnings.push_back({code, replace_all(sentence, "{}", list_some(names, 4))});
    }
  };
  warn("case-failed", broken, "No side gives a figure for {}, which is left out.");
  warn("case-in-one-arm", partial, "Not every side has {}, which is left out.");
  warn("case-removed", removed,
       "The change removes or renames {}, so a loss there would go unseen. Make that a change of "
       "its own.");
  make_titles_unique(common);
  return common;
}

}  // namespace ablab
