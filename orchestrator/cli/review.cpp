// Turns the command line of `review` into an experiment.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "experiment/changes.hpp"
#include "git/working_copy.hpp"
#include "jobs/project_file.hpp"
#include "jobs/ssh.hpp"
#include "record/json.hpp"
#include "record/kinds.hpp"

namespace ablab::cli {
namespace {

using Checkout = std::optional<git::LocalRepository>;

void describe_checkout(const Checkout& checkout, const Arguments& arguments, Node& root) {
  if (!checkout || !arguments.url.empty()) {
    throw InputError(
        "name a change, as in 'ablab review pr/123', or run it with no --url in a git checkout.");
  }
  const std::string current = checkout->current_branch();
  const std::string branch = current.empty() ? "HEAD" : current;
  const bool is_of_edits = arguments.base.empty() &&
                           git::list_uncommitted(*checkout, own_folders(arguments)).has_edits();
  root.add("name", Node::of_quoted(is_of_edits ? "edits" : branch));
  root.add("upstream",
           map_with({{"url", checkout->work_folder().string()}, {"ref", arguments.base}}));
  root.add("arms", Node::of_list({map_with({{"name", "without"}}), map_with({{"name", "with"}})}));
}

Change named_change(const Arguments& arguments) {
  return read_changes(Node::of_quoted(arguments.apply), Direction::apply, folders_here()).at(0);
}

bool names_pull_request(const Arguments& arguments) {
  return !arguments.apply.empty() && named_change(arguments).target.starts_with("pr/");
}

void describe_change(const Checkout& checkout, const Arguments& arguments, Node& root) {
  std::string url = arguments.url.empty() ? repository_of_pull(arguments.apply) : arguments.url;
  if (url.empty() && checkout &&
      !(names_pull_request(arguments) && checkout->remote_urls().empty())) {
    url = checkout->work_folder().string();
  }
  root.add("name", Node::of_quoted(with_short_ids(named_change(arguments).target)));
  root.add("upstream",
           map_with({{"url", url.empty() ? k_llama_url : url}, {"ref", arguments.base}}));
  root.add("change", map_with({{"apply", arguments.apply}}));
}

/// If the change is A..B and both are prebuilt releases, adds them to `root` and returns true.
bool describe_two_releases(const Arguments& arguments, Node& root, Terminal& terminal) {
  const Strings ends = search(arguments.apply, R"(\A([^/]+?)\.\.\.?([^/]+)\z)");
  if (ends.empty() && !arguments.releases.empty()) {
    throw InputError("--releases needs two tags, as in 'ablab review b9180..b9934'.");
  }
  if (ends.empty() || !describe_releases({ends[1], ends[2]}, find_own_checkout(arguments, ends[1]),
                                         arguments, root, terminal)) {
    return false;
  }
  root.add("name", Node::of_quoted(arguments.apply));
  root.add("arms", Node::of_list({map_with({{"name", ends[1]}, {"release", ends[1]}}),
                                  map_with({{"name", ends[2]}, {"release", ends[2]}})}));
  return true;
}

/// The user's settings that guide `review` in picking llama-bench cases to measure. Returns nothing
/// if there are no such cases to pick, as when the user has listed the exact cases.
std::optional<llama::Steering> steering_of(Node root, const Arguments& arguments,
                                           const BenchSpec& bench) {
  for (const std::string& assignment : arguments.overrides) {
    apply_override(root, assignment);
  }
  const auto given = [&](const char* key, const Strings& values) {
    return root.at("bench").find(key) != nullptr ? values : Strings{};
  };
  const llama::Steering steering{
      arguments.models.empty() ? given("model", bench.models) : bench.models,
      given("tests", bench.tests), bench.params, arguments.apply.empty()};
  return traits_of(bench).tests_count_tokens && bench.cells.empty() && bench.line.empty()
             ? std::optional(steering)
             : std::nullopt;
}

/// The seconds after which a review may stop at its first clear finding. With nullopt it never
/// stops early. Under --fail-on worse, llama.cpp's benchmarks get nullopt: they could otherwise
/// stop at an improvement and miss a regression.
std::optional<double> patience_for(const Arguments& arguments, const BenchSpec& bench) {
  constexpr double k_patience_s = 30;
  const bool is_command = traits_of(bench).runs_any_command;
  if (arguments.resume || contains(arguments.fail_on, "worse")) {
    return is_command && !arguments.resume ? std::optional(0.0) : std::nullopt;
  }
  const bool asks_for_more =
      !search(join(arguments.overrides, "\n"), R"(^measure\b.*(budget|precision|pairs))").empty();
  return asks_for_more ? std::nullopt
                       : std::optional(is_command || !arguments.apply.empty() ? k_patience_s : 0);
}

}  // namespace

int review_command(const Arguments& given, Terminal& terminal) {
  Arguments arguments = given;
  arguments.workdir = given.workdir.empty() ? state_folder().string() : given.workdir;
  const Checkout checkout = git::find_checkout(fs::current_path());
  Node root;
  const bool is_built = !describe_two_releases(arguments, root, terminal);
  if (is_built) {
    (arguments.apply.empty() ? describe_checkout : describe_change)(checkout, arguments, root);
  }
  if (is_llama_line(arguments)) {
    describe_line(arguments, root, terminal);
  }
  const bool is_in_checkout =
      is_built && checkout &&
      root.at("upstream").at("url").text() == checkout->work_folder().string();
  const auto parse = [&](const Node& project, const Arguments& given_here) {
    Experiment parsed = parse_with_project(root, project, given_here, terminal, Arms::required);
    parsed.allow_unpublished |= is_in_checkout;
    if (is_built) {
      parsed.reviewed = arguments.apply.empty() ? Reviewed::checkout : Reviewed::named_change;
    }
    if (names_pull_request(arguments)) {
      parsed.sandbox.is_enabled |= !parsed.sandbox.is_chosen;
      const bool is_llama =
          is_in_checkout && fs::exists(checkout->work_folder() / "include/llama.h");
      parsed.parent_url = is_llama ? k_llama_url : "";
    }
    settle_sandbox(parsed, arguments);
    return parsed;
  };
  Cache cache;
  const Workspace workspace{working_folder(arguments), cache, terminal};
  if (is_built && arguments.hosts.empty()) {
    announce_first_build(root.at("upstream").at("url").text(), arguments, cache, terminal);
  }
  // To find .ablab.yaml, parse with just the --set options that locate the sources. The other --set
  // options may be invalid until that file has been read.
  Arguments for_base = arguments;
  std::erase_if(for_base.overrides, [](const std::string& assignment) {
    return search(assignment, R"(\A(upstream|change|sandbox)\b)").empty();
  });
  const Node project = is_built ? read_project_file(parse({}, for_base), workspace) : Node{};
  if (is_llama_line(arguments)) {
    root.add("measure", map_with(k_measure_for_line));
  } else if (project.at("measure").find("budget") == nullptr) {
    root.add("measure", map_with({{"budget", "100s"}}));
  }

  Review review{.experiment = parse(project, arguments), .is_of_checkout = arguments.apply.empty()};
  review.experiment.patience_s = patience_for(arguments, review.experiment.bench);
  review.steering =
      is_built ? steering_of(project, arguments, review.experiment.bench) : std::nullopt;
  if (arguments.dry_run) {
    const std::string yaml = experiment_format().to_yaml(plan_review(review, workspace));
    terminal.print(arguments.format == "json" ? dump({{"experiment", yaml}}, 2) : yaml);
    return k_finished;
  }
  const Start start = arguments.resume ? Start::resume : Start::afresh;
  if (!arguments.hosts.empty()) {
    return show_job_results(
        run_over_ssh(review.experiment, &review, arguments.hosts, workspace, start), arguments,
        terminal);
  }
  return show_results(review_each_backend(review, workspace, start), arguments, terminal);
}

}  // namespace ablab::cli
