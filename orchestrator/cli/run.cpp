#include "cli/commands.hpp"
#include "jobs/audit.hpp"
#include "jobs/slurm.hpp"
#include "jobs/ssh.hpp"

namespace ablab::cli {

int run_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal);
  settle_sandbox(experiment, arguments, terminal);
  Cache cache;
  const Workspace workspace{working_folder(arguments), cache, terminal};
  const Start start = arguments.resume ? Start::resume : Start::afresh;
  if (!arguments.constraints.empty() || !arguments.hosts.empty()) {
    return show_job_results(
        arguments.hosts.empty()
            ? run_on_cluster(experiment, arguments.constraints, workspace, start)
            : run_over_ssh(experiment, nullptr, arguments.hosts, workspace, start),
        arguments, terminal);
  }
  const auto superseded = arguments.supersedes.empty()
                              ? std::nullopt
                              : std::optional(find_result(arguments, arguments.supersedes));
  const Result result = run_experiment(experiment, workspace, start);
  if (superseded && result.analysis.status == Status::complete) {
    terminal.note("it supersedes " + correct_result(*superseded, "", result.run.id).run.id);
  }
  return show_result(result, arguments, terminal);
}

}  // namespace ablab::cli
