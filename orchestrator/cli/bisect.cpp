#include "jobs/bisect.hpp"

#include "cli/commands.hpp"
#include "report/report.hpp"

namespace ablab::cli {

int bisect_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal, Arms::ignored);
  settle_sandbox(experiment, arguments);
  Cache cache;
  const Result result = bisect_experiment(
      experiment, {arguments.good, arguments.bad, arguments.paths, arguments.timeout_is_slow},
      {working_folder(arguments), cache, terminal},
      arguments.resume ? Start::resume : Start::afresh);
  terminal.print(arguments.format == "json"
                     ? render_bisect_json(result.run, result.analysis, shown_path(result.folder))
                     : render({&result, 1}, arguments));
  ResultFolder(result.folder).mark_shown();
  return close_result(result, arguments, terminal);
}

}  // namespace ablab::cli
