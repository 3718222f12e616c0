#include "cli/commands.hpp"
#include "lab/audit.hpp"
#include "report/content.hpp"

namespace ablab::cli {

int run_command(const Arguments& arguments, Terminal& terminal) {
  const Experiment experiment = load_experiment(arguments);
  const auto superseded = arguments.supersedes.empty()
                              ? std::nullopt
                              : std::optional(find_result(arguments, arguments.supersedes));
  Cache cache;
  const Result result = run_experiment(experiment, {working_folder(arguments), cache, terminal},
                                       arguments.resume ? Start::resume : Start::afresh);
  if (has_pairs(result.analysis) || !result.failure) {
    terminal.print(render({&result, 1}, arguments.format));
  }
  if (superseded && result.analysis.status == Status::complete) {
    terminal.note("it supersedes " + correct_result(*superseded, "", result.run.id).run.id);
  }
  return close_result(result, arguments, terminal);
}

}  // namespace ablab::cli
