#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "record/json.hpp"
#include "report/content.hpp"

namespace ablab::cli {

int report_command(const Arguments& arguments, Terminal& terminal) {
  std::vector<Result> results;
  for (const std::string& name : arguments.results) {
    results.push_back(load_result(ResultFolder::find(working_folder(arguments) / "results", name)));
  }
  Strings reports;
  for (const Result& result : results) {
    reports.push_back(render(result, arguments.format));
  }
  const bool json_list = arguments.format == "json" && reports.size() > 1;
  terminal.print(json_list ? fmt::format("[\n{}]\n", join(reports, ",\n")) : join(reports, "\n"));

  std::vector<int> codes;
  codes.reserve(results.size());
  for (const Result& result : results) {
    codes.push_back(exit_code_for(result, arguments, terminal));
  }
  return contains(codes, k_refused) ? k_refused : std::ranges::max(codes);
}

int list_command(const Arguments& arguments, Terminal& terminal) {
  Table table{{{"id"}, {"status"}, {"verdicts"}}, {}};
  Json list = Json::array();
  for (const ResultFolder& folder : ResultFolder::list(working_folder(arguments) / "results")) {
    try {
      const Result result = load_result(folder);
      std::map<std::string, size_t> counts;
      for (const Row& row : result.analysis.rows) {
        if (!result.run.metrics[row.metric].side) {
          ++counts[name_of(row.verdict)];
        }
      }
      Strings verdicts;
      for (const auto& [verdict, count] : counts) {
        verdicts.push_back(fmt::format("{} {}", count, verdict));
      }
      table.rows.push_back({folder.id(), name_of(result.analysis.status), join(verdicts, ", ")});
      list.push_back({{"id", folder.id()},
                      {"path", shown_path(folder.path())},
                      {"name", result.run.name},
                      {"started", result.run.started},
                      {"status", result.analysis.status},
                      {"verdicts", counts}});
    } catch (const StepError& error) {
      terminal.warn(error.what());
    }
  }
  if (arguments.format == "json") {
    terminal.print(dump(list, 2));
  } else if (table.rows.empty()) {
    terminal.note("no results here yet. Try 'ablab demo', or name another --workdir.");
  } else {
    terminal.print(render_aligned(table));
  }
  return k_finished;
}

}  // namespace ablab::cli
