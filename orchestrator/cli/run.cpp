#include "cli/commands.hpp"
#include "report/content.hpp"

namespace ablab::cli {

int run_command(const Arguments& arguments, Terminal& terminal) {
  const Experiment experiment = load_experiment(arguments.file, arguments.overrides);
  Cache cache;
  const Result result = run_experiment(experiment, {working_folder(arguments), cache, terminal},
                                       arguments.resume ? Start::resume : Start::afresh);
  if (has_pairs(result.analysis) || !result.failure) {
    terminal.print(render(result, arguments.format));
  }
  return close_result(result, arguments, terminal);
}

}  // namespace ablab::cli
