// The local and the remote commands for runs that use --ssh or --slurm.
#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "jobs/ssh.hpp"

namespace ablab::cli {

int show_job_results(const JobResults& gathered, const Arguments& arguments, Terminal& terminal) {
  if (!gathered.results.empty()) {
    terminal.print(render(gathered.results, arguments, Listed::always));
    terminal.note("the joint report is in " + shown_path(gathered.folder));
  }
  for (const Result& result : gathered.results) {
    ResultFolder(result.folder).mark_shown();
  }
  const int code = exit_code_for(gathered.results, arguments, terminal);
  if (!gathered.failures.empty()) {
    throw OperationError(
        join(gathered.failures, "\n") +
        "\nThe same command with --resume collects or submits only what is missing.");
  }
  return code;
}

int job_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal);
  experiment.name = fmt::format("{} on {}", experiment.name, arguments.constraints.at(0));
  experiment.job = {arguments.job, environment_value("SLURMD_NODENAME").value_or(""),
                    experiment.folder};
  Cache cache;
  const Workspace workspace{working_folder(arguments), cache, terminal};
  terminal.note(experiment.job.node.empty() ? "started" : "started on " + experiment.job.node);
  const std::optional<Review> review = load_review(experiment);
  const Result result = review ? run_review(*review, workspace, Start::resume)
                               : run_experiment(experiment, workspace, Start::resume);
  return close_results({&result, 1}, arguments, terminal);
}

int host_command(const Arguments& /*arguments*/, Terminal& terminal) {
  std::ostringstream input;
  input << std::cin.rdbuf();
  const std::optional<ssh::Message> request = ssh::decode(input.view());
  if (!request) {
    throw InputError("this is ablab " ABLAB_VERSION ", and the request is cut short or another's.");
  }
  Cache cache;
  terminal.print(ssh::encode(answer(*request, {state_folder() / "jobs", cache, terminal})));
  return k_finished;
}

}  // namespace ablab::cli
