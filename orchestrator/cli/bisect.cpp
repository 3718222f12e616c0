#include "jobs/bisect.hpp"

#include "cli/commands.hpp"
#include "git/working_copy.hpp"
#include "jobs/project_file.hpp"
#include "report/report.hpp"

namespace ablab::cli {
namespace {

Experiment experiment_of_checkout(const Arguments& arguments, Terminal& terminal) {
  const auto checkout = git::find_checkout(fs::current_path());
  const auto text =
      checkout ? try_read_file(checkout->work_folder() / k_project_file) : std::nullopt;
  if (!checkout || (!text && arguments.command.empty())) {
    throw InputError(
        "name an experiment file. In a git checkout, .ablab.yaml or a command after -- does as "
        "well.");
  }
  Node root = map_with({{"name", "bisect"}});
  root.add("upstream", map_with({{"url", checkout->work_folder().string()}}));
  Experiment experiment = parse_with_project(root, text ? parse_project_file(*text) : Node{},
                                             arguments, terminal, Arms::ignored);
  experiment.allow_unpublished = true;
  return experiment;
}

}  // namespace

int bisect_command(const Arguments& given, Terminal& terminal) {
  Arguments arguments = given;
  if (!given.file.empty() && !given.command.empty()) {
    throw InputError("give an experiment file or a command after --, and not both.");
  }
  if (given.file.empty() && given.workdir.empty()) {
    arguments.workdir = state_folder().string();
  }
  Experiment experiment = given.file.empty() ? experiment_of_checkout(arguments, terminal)
                                             : load_experiment(arguments, terminal, Arms::ignored);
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
  return close_results({&result, 1}, arguments, terminal);
}

}  // namespace ablab::cli
