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

std::string base_of_checkout(const git::LocalRepository& checkout, const Arguments& arguments) {
  const std::string head = checkout.resolve("HEAD").value_or("");
  const git::Uncommitted files = git::list_uncommitted(checkout, own_folders(arguments));
  const bool is_edited = !files.edited.empty() || !files.submodules.empty();
  // New files alone are as likely to be somebody's notes as the change.
  std::optional<std::string> base = head;
  if (!arguments.base.empty()) {
    base = checkout.resolve(arguments.base);
  } else if (!is_edited && !head.empty()) {
    base = git::branch_point(checkout, head).value_or(head);
  }
  if (base.value_or("").empty()) {
    throw InputError(fmt::format("this checkout has no commit '{}'. Name one with --base.",
                                 arguments.base.empty() ? "HEAD" : arguments.base));
  }
  if (base == head && !is_edited && files.untracked.empty()) {
    throw NoChange("no changes. Edit a file, or name a change or an older --base.");
  }
  return *base;
}

void describe_checkout(const Checkout& checkout, const Arguments& arguments, Node& root) {
  if (!checkout || !arguments.url.empty()) {
    throw InputError(
        "name a change, as in 'ablab review pr/123', or run it with no --url in a git checkout.");
  }
  const std::string base = base_of_checkout(*checkout, arguments);
  const std::string branch = checkout->current_branch();
  root.add("name",
           Node::of_quoted(base == checkout->resolve("HEAD") || branch.empty() ? "edits" : branch));
  root.add("upstream", map_with({{"url", checkout->work_folder().string()}}));
  root.add("arms", Node::of_list({map_with({{"name", "without"}, {"ref", base}}),
                                  map_with({{"name", "with"}})}));
}

void describe_change(const Checkout& checkout, const Arguments& arguments, Node& root) {
  const Change change =
      read_changes(Node::of_quoted(arguments.apply), Direction::apply, folders_here()).at(0);
  std::string url = arguments.url.empty() ? repository_of_pull(arguments.apply) : arguments.url;
  std::string base = arguments.base;
  if (url.empty() && checkout &&
      !(change.target.starts_with("pr/") && checkout->remote_urls().empty())) {
    url = checkout->work_folder().string();
    // The checkout may be on that very branch.
    if (const auto tip = checkout->resolve("refs/heads/" + change.target);
        tip && base.empty() && change.target.find_first_of("~^.") == std::string::npos) {
      base = git::branch_point(*checkout, *tip).value_or("");
    }
  }
  root.add("name", Node::of_quoted(with_short_ids(change.target)));
  root.add("upstream", map_with({{"url", url.empty() ? k_llama_url : url}, {"ref", base}}));
  root.add("change", map_with({{"apply", arguments.apply}}));
}

Node bench_of(const Arguments& arguments) {
  Node bench;
  if (!arguments.command.empty()) {
    bench.add("kind", Node::of_text("command"));
    bench.add("run", list_with(benchmark_command(arguments)));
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
  root.add("measure", map_with({{"budget", "100s"}}));

  Review review{parse_experiment(write_document(root), "the command line", fs::current_path(),
                                 arguments, terminal)};
  review.experiment.allow_unpublished |=
      checkout && review.experiment.upstream.url == checkout->work_folder().string();
  review.experiment.starts_where_change_does = true;
  review.steering = steering_of(root, arguments, review.experiment.bench);
  review.is_of_checkout = arguments.apply.empty();
  review.experiment.sandbox.is_enabled |= has_pull_request(review.experiment);
  settle_sandbox(review.experiment, arguments, terminal);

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
