// A result in a few words.
#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {

std::string change_name(const Run& run) {
  const ArmRecord& arm = run.arms.at(1);
  if (run.uncommitted.empty() || !contains(arm.recipe, "apply uncommitted.patch") ||
      contains(run.arms[0].recipe, "apply uncommitted.patch")) {
    Strings own = arm.recipe;
    std::erase_if(own, [&](const std::string& step) { return contains(run.arms[0].recipe, step); });
    return own.empty() ? arm.name : replace_pattern(join(own, ", "), R"(\Aapply )", "");
  }
  Strings files;
  for (const std::string& file : run.uncommitted) {
    files.push_back(std::filesystem::path(file).filename().string());
  }
  return fmt::format("edits to {} (+{} -{})", list_some(files, 2),
                     search_all(arm.diff, R"(^\+(?!\+\+ ))").size(),
                     search_all(arm.diff, R"(^-(?!-- ))").size());
}

std::string headline_delta(const Run& run, const Analysis& analysis) {
  const std::vector<Row> rows = speed_rows(run, analysis);
  const auto row = std::ranges::max_element(rows, {}, [](const Row& one) {
    return std::tuple(priority_of(one), !one.control, std::abs(one.estimate.delta.value_or(0)));
  });
  return row == rows.end() || !row->estimate.delta
             ? ""
             : fmt::format("{} {}", format_change(*row->estimate.delta), row_name(run, *row));
}

}  // namespace ablab
