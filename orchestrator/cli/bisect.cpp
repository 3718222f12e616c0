#include "jobs/bisect.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "git/working_copy.hpp"
#include "jobs/project_file.hpp"
#include "report/report.hpp"
#include "store/secrets.hpp"

namespace ablab::cli {
namespace {

Experiment experiment_without_file(const Arguments& arguments, Terminal& terminal) {
  const auto checkout = find_own_checkout(arguments, arguments.good);
  const auto text =
      checkout ? try_read_file(checkout->work_folder() / k_project_file) : std::nullopt;
  Node root = map_with({{"name", "bisect"}});
  const bool is_built =
      !describe_releases({arguments.good, arguments.bad}, checkout, arguments, root, terminal);
  if (is_built) {
    const std::string url = arguments.url.empty() ? k_llama_url : arguments.url;
    root.add("upstream", map_with({{"url", checkout ? checkout->work_folder().string() : url}}));
  }
  if (is_llama_line(arguments)) {
    describe_line(arguments, root, terminal);
    Options measure = k_measure_for_line;
    // The search times each commit with one whole launch. Time the pairs the same way, so that the
    // figures are comparable.
    measure["schedule"] = "launches";
    root.add("measure", map_with(measure));
  } else if (is_built && !text && arguments.command.empty()) {
    root.add("tiers", Node::of_text("best"));
  }
  Experiment experiment =
      parse_with_project(root, text && is_built ? parse_project_file(*text) : Node{}, arguments,
                         terminal, Arms::ignored);
  experiment.allow_unpublished |= checkout.has_value();
  return experiment;
}

ReleaseSearch follow_up(const Experiment& experiment, const Arguments& arguments) {
  const std::string& url = experiment.upstream.url;
  ReleaseSearch search{git::without_credentials(url.empty() ? k_llama_url : url)};
  for (const std::string& assignment : arguments.overrides) {
    append(search.arguments, {"--set", assignment});
  }
  for (const std::string& request : arguments.requests) {
    append(search.arguments, {"--request", request});
  }
  if (!arguments.file.empty()) {
    append(search.arguments, {"--set", "releases=null", arguments.file});
  } else if (!arguments.command.empty()) {
    search.arguments.emplace_back("--");
    append(search.arguments, without_keys(arguments.command));
  }
  return search;
}

}  // namespace

int bisect_command(const Arguments& given, Terminal& terminal) {
  Arguments arguments = given;
  if (!given.file.empty() && !given.command.empty()) {
    throw InputError("give an experiment file or a command after --, and not both.");
  }
  for (const auto& [name, value] :
       Options{{"upstream.url", given.url}, {"releases", given.releases}}) {
    if (!given.file.empty() && !value.empty()) {
      arguments.overrides.push_back(
          fmt::format("{}={}", name, write_document(Node::of_quoted(value))));
    }
  }
  if (given.file.empty() && given.workdir.empty()) {
    arguments.workdir = state_folder().string();
  }
  Experiment experiment = given.file.empty() ? experiment_without_file(arguments, terminal)
                                             : load_experiment(arguments, terminal, Arms::ignored);
  settle_sandbox(experiment, arguments);
  Cache cache;
  if (experiment.releases.empty()) {
    announce_first_build(experiment.upstream.url, arguments, cache, terminal);
  }
  const Result result = bisect_experiment(experiment,
                                          {arguments.good, arguments.bad, arguments.paths,
                                           arguments.timeout_is_slow, follow_up(experiment, given)},
                                          {working_folder(arguments), cache, terminal},
                                          arguments.resume ? Start::resume : Start::afresh);
  terminal.print(arguments.format == "json"
                     ? render_bisect_json(result.run, result.analysis, shown_path(result.folder))
                     : render({&result, 1}, arguments));
  ResultFolder(result.folder).mark_shown();
  return close_results({&result, 1}, arguments, terminal);
}

}  // namespace ablab::cli
