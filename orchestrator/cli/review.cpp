// Turns the command line of `review` into an experiment.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "experiment/changes.hpp"
#include "git/working_copy.hpp"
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

Node bench_of(const Arguments& arguments) {
  Node bench;
  if (!arguments.command.empty()) {
    bench.add("kind", Node::of_text("command"));
    bench.add("run", list_with(benchmark_command(arguments)));
    if (const std::string directory = benchmark_directory(arguments); !directory.empty()) {
      bench.add("directory", Node::of_quoted(directory));
    }
  }
  if (!arguments.models.empty()) {
    bench.add("model", list_with(arguments.models));
  }
  return bench;
}

/// Nothing if the user has left no choice.
std::optional<llama::Steering> steering_of(Node root, const Arguments& arguments,
                                           const BenchSpec& bench) {
  for (const std::string& assignment : arguments.overrides) {
    apply_override(root, assignment);
  }
  const auto given = [&](const char* key, const Strings& values) {
    return root.at("bench").find(key) != nullptr ? values : Strings{};
  };
  const llama::Steering steering{given("model", bench.models), given("tests", bench.tests),
                                 bench.params, arguments.apply.empty()};
  const bool is_open = steering.models.empty() || steering.tests.empty();
  return traits_of(bench).tests_count_tokens && bench.cells.empty() && is_open
             ? std::optional(steering)
             : std::nullopt;
}

}  // namespace

int review_command(const Arguments& given, Terminal& terminal) {
  Arguments arguments = given;
  arguments.workdir = given.workdir.empty() ? state_folder().string() : given.workdir;
  const Checkout checkout = git::find_checkout(fs::current_path());
  Node root;
  (arguments.apply.empty() ? describe_checkout : describe_change)(checkout, arguments, root);
  if (const Node bench = bench_of(arguments); bench.kind == Node::Kind::map) {
    root.add("bench", bench);
  }
  if (const Options options = options_of_own_build(arguments); !options.empty()) {
    Node build;
    build.add("cmake", map_with(options));
    root.add("build", build);
  }
  root.add("measure", map_with({{"budget", "100s"}}));

  Review review{parse_experiment(write_document(root), "the command line", fs::current_path(),
                                 arguments, terminal)};
  Experiment& experiment = review.experiment;
  const bool is_in_checkout =
      checkout && experiment.upstream.url == checkout->work_folder().string();
  experiment.allow_unpublished |= is_in_checkout;
  review.is_of_checkout = arguments.apply.empty();
  experiment.reviewed = review.is_of_checkout ? Reviewed::checkout : Reviewed::named_change;
  review.steering = steering_of(root, arguments, experiment.bench);
  if (names_pull_request(arguments)) {
    experiment.sandbox.is_enabled |= !experiment.sandbox.is_chosen;
    const bool is_llama = is_in_checkout && fs::exists(checkout->work_folder() / "include/llama.h");
    experiment.parent_url = is_llama ? k_llama_url : "";
  }
  settle_sandbox(experiment, arguments);

  Cache cache;
  const Workspace workspace{working_folder(arguments), cache, terminal};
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
  return show_result(run_review(review, workspace, start), arguments, terminal);
}

}  // namespace ablab::cli
