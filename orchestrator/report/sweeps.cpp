#include "report/sweeps.hpp"

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {

std::vector<Sweep> find_sweeps(const Run& run, const Analysis& analysis) {
  std::map<std::pair<std::string, std::string>, Sweep> sweeps;
  for (const Row& row : speed_rows(run, analysis)) {
    const Cell& cell = run.cells[row.cell];
    const Strings test = search(cell.test, R"(\A(.*?)(?:@d(\d+))?\z)");
    Options settings = cell.params;
    settings.try_emplace("depth", test[2].empty() ? "0" : test[2]);
    settings["threads"] = std::to_string(cell.threads);
    for (const auto& [axis, value] : settings) {
      const auto number = parse_number(value);
      if (!number || !row.baseline) {
        continue;
      }
      Options others = settings;
      std::erase_if(others, [&, &name = axis](const auto& other) {
        return other.first == name || (other.first == "depth" && other.second == "0") ||
               (other.first == "threads" && !varies(run, &Cell::threads));
      });
      const std::string title =
          join(split_words(join({cell.tier == k_only_tier ? "" : cell.tier, test[1],
                                 run.models.size() > 1 ? cell.model : "", settings_text(others),
                                 speed_metric_count(run) > 1 ? run.metrics[row.metric].name : "",
                                 run.arms.size() > 2 ? run.arms[row.arm].name : ""},
                                " ")),
               " ");
      sweeps.try_emplace({axis, title}, Sweep{title, axis})
          .first->second.points.emplace_back(*number, row);
    }
  }
  std::vector<Sweep> found;
  for (auto& [key, sweep] : sweeps) {
    std::ranges::sort(sweep.points, {}, &std::pair<double, Row>::first);
    if (sweep.points.size() >= 3) {
      found.push_back(std::move(sweep));
    }
  }
  return found;
}

}  // namespace ablab
