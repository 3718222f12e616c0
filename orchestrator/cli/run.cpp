#include "base/error.hpp"
#include "cli/commands.hpp"
#include "jobs/audit.hpp"
#include "jobs/slurm.hpp"
#include "platform/system.hpp"
#include "report/content.hpp"

namespace ablab::cli {

namespace {

int run_with_slurm(const Experiment& experiment, const Arguments& arguments, Terminal& terminal) {
  Cache cache;
  const ClusterResults gathered = run_on_cluster(experiment, arguments.constraints,
                                                 {working_folder(arguments), cache, terminal},
                                                 arguments.resume ? Start::resume : Start::afresh);
  if (!gathered.results.empty()) {
    terminal.print(render(gathered.results, arguments, Listed::always));
    terminal.note("the joint report is in " + shown_path(gathered.folder));
  }
  const int code = exit_code_for(gathered.results, arguments, terminal);
  if (!gathered.failures.empty()) {
    throw OperationError(join(gathered.failures, "\n") +
                         "\nThe same command with --resume submits only what is missing.");
  }
  return code;
}

}  // namespace

int job_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal);
  experiment.name = name_on(experiment.name, arguments.constraints.at(0));
  experiment.job = {arguments.job, environment_value("SLURMD_NODENAME").value_or(""),
                    experiment.folder};
  Cache cache;
  terminal.note("started on " + experiment.job.node);
  return close_result(
      run_experiment(experiment, {working_folder(arguments), cache, terminal}, Start::resume),
      arguments, terminal);
}

int run_command(const Arguments& arguments, Terminal& terminal) {
  const Experiment experiment = load_experiment(arguments, terminal);
  if (!arguments.constraints.empty()) {
    return run_with_slurm(experiment, arguments, terminal);
  }
  const auto superseded = arguments.supersedes.empty()
                              ? std::nullopt
                              : std::optional(find_result(arguments, arguments.supersedes));
  Cache cache;
  const Result result = run_experiment(experiment, {working_folder(arguments), cache, terminal},
                                       arguments.resume ? Start::resume : Start::afresh);
  if (superseded && result.analysis.status == Status::complete) {
    terminal.note("it supersedes " + correct_result(*superseded, "", result.run.id).run.id);
  }
  return show_result(result, arguments, terminal);
}

}  // namespace ablab::cli
