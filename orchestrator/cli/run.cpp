#include "cli/commands.hpp"

namespace ablab::cli {

int run_command(const Arguments& arguments, Terminal& terminal) {
  const Experiment experiment = load_experiment(arguments.file, arguments.overrides);
  Cache cache;
  const Result result = run_experiment(experiment, {working_folder(arguments), cache, terminal},
                                       arguments.resume ? Start::resume : Start::afresh);
  const bool measured = std::ranges::any_of(result.analysis.rows,
                                            [](const Row& row) { return row.estimate.pairs > 0; });
  if (measured || !result.failure) {
    terminal.print(render(result, arguments.format));
  }
  terminal.note("saved in " + shown_path(result.folder));
  if (result.failure) {
    std::rethrow_exception(result.failure);
  }
  return exit_code_for(result, arguments, terminal);
}

}  // namespace ablab::cli
