#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "record/json.hpp"
#include "report/content.hpp"

namespace ablab::cli {

int report_command(const Arguments& arguments, Terminal& terminal) {
  std::vector<Result> results;
  for (const std::string& name : arguments.results) {
    results.push_back(load_result(find_result(arguments, name)));
  }
  terminal.print(render(results, arguments));
  return exit_code_for(results, arguments, terminal);
}

int list_command(const Arguments& arguments, Terminal& terminal) {
  Table table{{{"id"}, {"change"}, {"delta"}, {"status"}, {"verdicts"}, {"remark"}}, {}};
  Json list = Json::array();
  for (const ResultFolder& folder : list_results(arguments)) {
    try {
      const Result result = load_result(folder);
      std::map<std::string, size_t> counts;
      for (const Row& row : result.analysis.rows) {
        if (!result.run.metrics[row.metric].side) {
          ++counts[name_of(row.verdict())];
        }
      }
      Strings verdicts;
      for (const auto& [verdict, count] : counts) {
        verdicts.push_back(fmt::format("{} {}", count, verdict));
      }
      Strings remarks = correction_lines(result.run);
      append(remarks, result.run.is_reproducible() ? Strings{} : Strings{"not reproducible"});
      append(remarks,
             result.run.bisection ? Strings{bisection_section(result.run).title} : Strings{});
      table.rows.push_back(
          {folder.id(), change_name(result.run), headline_delta(result.run, result.analysis),
           name_of(result.analysis.status), join(verdicts, ", "), join(remarks, "; ")});
      list.push_back({{"id", folder.id()},
                      {"path", shown_path(folder.path())},
                      {"name", result.run.name},
                      {"change", change_name(result.run)},
                      {"headline", headline_delta(result.run, result.analysis)},
                      {"started", result.run.started},
                      {"status", result.analysis.status},
                      {"corrections", result.run.corrections},
                      {"reproducible", result.run.is_reproducible()},
                      {"verdicts", counts}});
    } catch (const OperationError& error) {
      terminal.warn(error.what());
    }
  }
  if (arguments.format == "json") {
    terminal.print(dump(list, 2));
  } else if (table.rows.empty()) {
    terminal.note("no results here yet. Try 'ablab demo', or name another --workdir.");
  } else {
    terminal.print(render_aligned(without_empty_columns(table)));
  }
  return k_finished;
}

}  // namespace ablab::cli
