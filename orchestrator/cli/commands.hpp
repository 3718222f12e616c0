#pragma once

#include "cli/terminal.hpp"
#include "git/local_repository.hpp"
#include "jobs/submission.hpp"
#include "pipeline/kinds.hpp"
#include "report/report.hpp"

namespace CLI {
class App;
}

// One function for each subcommand. Each returns the exit code, or throws.

namespace ablab::cli {

enum ExitCode : int {
  k_finished = 0,
  k_operation_failed = 1,
  k_bad_input = 2,
  k_refused = 3,
  k_gate_matched = 4,
  k_interrupted = 130,
};

constexpr const char* k_llama_url = "https://github.com/ggml-org/llama.cpp";

/// What the command line said. Each subcommand reads its own part.
struct Arguments {
  /// Empty if --workdir was not given.
  std::string workdir;
  std::string format = "text";
  std::string file;
  Strings overrides;
  Strings fail_on;
  bool verbose = false;
  bool resume = false;
  bool allow_unpublished = false;
  /// Nothing if neither --sandbox nor --no-sandbox was given.
  std::optional<bool> sandbox;
  std::string supersedes;
  Strings constraints;
  Strings hosts;
  /// The whole command line.
  Strings words;
  std::string job;

  std::string good;
  std::string bad;
  Strings paths;
  bool timeout_is_slow = false;

  Strings results;
  std::string reason;
  std::string superseded_by;

  Strings lacks;
  Strings contains;
  std::string documents;
  Strings names;

  std::string url;
  std::string ref;
  std::string apply;
  std::string revert;
  std::string model;

  std::string base;
  Strings models;
  std::string perplexity;
  /// "auto" if the option has no value.
  std::string releases;
  Strings requests;
  /// What follows "--".
  Strings command;

  /// Options of `compare`. The commands to compare are in `command`, and their names in `names`.
  Strings prepare;
  Strings conclude;
  std::string setup;
  std::string cleanup;
  std::string input;
  bool ignores_failure = false;
  std::vector<std::pair<std::string, std::string>> parameter_lists;
  Strings parameter_scan;
  double parameter_step = 1;

  bool dry_run = false;
  Strings parts;
  bool cleans_all = false;
  bool is_confirmed = false;
  double seconds = 15;
  std::string shell;
};

int run_command(const Arguments& arguments, Terminal& terminal);
int review_command(const Arguments& given, Terminal& terminal);
int compare_command(const Arguments& given, Terminal& terminal);
int bisect_command(const Arguments& arguments, Terminal& terminal);
int demo_command(const Arguments& arguments, Terminal& terminal);
int plan_command(const Arguments& arguments, Terminal& terminal);
int init_command(const Arguments& arguments, Terminal& terminal);
int report_command(const Arguments& arguments, Terminal& terminal);
int audit_command(const Arguments& arguments, Terminal& terminal);
int retract_command(const Arguments& arguments, Terminal& terminal);
int list_command(const Arguments& arguments, Terminal& terminal);
int clean_command(const Arguments& arguments, Terminal& terminal);
int doctor_command(const Arguments& arguments, Terminal& terminal);
/// The fixed piece of work that `doctor` times.
int workload_command(const Arguments& arguments, Terminal& terminal);

/// The hidden command that runs an experiment as a job on a Slurm node or an ssh host.
int job_command(const Arguments& arguments, Terminal& terminal);
/// The hidden command that ssh starts on a host. It answers one request from stdin.
int host_command(const Arguments& arguments, Terminal& terminal);

std::string man_page(const CLI::App& app);
/// `shell` is "bash" or "zsh".
std::string completion_script(const CLI::App& app, const std::string& shell);

/// Applies --sandbox and --no-sandbox. Throws Refusal if a sandbox is needed here and cannot start.
void settle_sandbox(Experiment& experiment, const Arguments& arguments);
/// Prints the joint report, and throws if a job did not finish.
int show_job_results(const JobResults& gathered, const Arguments& arguments, Terminal& terminal);

/// Lists the stored results, oldest first. Without --workdir, it includes those in state_folder().
std::vector<ResultFolder> list_results(const Arguments& arguments);
ResultFolder find_result(const Arguments& arguments, const std::string& name);
Experiment load_experiment(const Arguments& arguments, Terminal& terminal,
                           Arms arms = Arms::required);
/// `origin` names the text in error messages. Relative paths in the text start at `folder`.
Experiment parse_experiment(const std::string& yaml, const fs::path& origin, const fs::path& folder,
                            const Arguments& arguments, Terminal& terminal,
                            Arms arms = Arms::required, const Node& defaults = {});
/// Builds the experiment for `review` or `bisect`. In order of priority, its settings come from
/// `root`, the command after "--", and the project's .ablab.yaml.
Experiment parse_with_project(Node root, Node project, const Arguments& arguments,
                              Terminal& terminal, Arms arms);
/// Whether the command after "--" runs llama-server or llama-bench. The code calls this a "line".
bool is_llama_line(const Arguments& arguments);
/// Adds the user's llama.cpp command to `root`, and tells the user how ablab alters that command.
void describe_line(const Arguments& arguments, Node& root, Terminal& terminal);
/// Limits for a user's llama.cpp command. The budget is long because models can load slowly.
inline const Options k_measure_for_line{{"budget", "2h"}, {"max_pairs", "24"}};
/// The git checkout that contains the current folder. Returns nothing if --url is given. Also
/// returns nothing if `tag` names a llama.cpp release and the checkout is another project's.
std::optional<git::LocalRepository> find_own_checkout(const Arguments& arguments,
                                                      const std::string& tag);
/// If `refs` are to be downloaded as releases, adds the keys for that to `root` and returns true.
bool describe_releases(const Strings& refs, const std::optional<git::LocalRepository>& checkout,
                       const Arguments& arguments, Node& root, Terminal& terminal);
/// Before the first build with this cache, says what will be downloaded and compiled.
void announce_first_build(const std::string& url, const Arguments& arguments, const Cache& cache,
                          Terminal& terminal);
/// Helpers for building an experiment's YAML from the command line. map_with omits empty values.
Node map_with(const Options& entries);
Node list_with(const Strings& words);
/// The command after "--", rewritten so that each arm runs its own build of the program. The
/// checkout's folder in the program's path becomes {build}.
Strings benchmark_command(const Arguments& arguments);
/// The CMake options that the user changed from the defaults in their own build folder. That folder
/// is found from the path of the program after "--".
Options options_of_own_build(const Arguments& arguments);
/// The current folder as a bench.directory, such as "{source}/tests". Empty at the checkout's top.
std::string benchmark_directory(const Arguments& arguments);
Folders folders_here();
fs::path working_folder(const Arguments& arguments);
/// The folders that ablab creates in the working folder: results/ and worktrees/.
std::vector<fs::path> own_folders(const Arguments& arguments);
/// ablab's folder in XDG_STATE_HOME: the default working folder when there is no experiment file.
fs::path state_folder();
/// `path` for display: relative to the current folder if it lies inside that.
std::string shown_path(const fs::path& path);
enum class Listed { if_several, always };
std::string render(Results results, const Arguments& arguments, Listed listed = Listed::if_several);
/// Prints new results, then calls close_results().
int show_results(Results results, const Arguments& arguments, Terminal& terminal);
/// Says where the results are saved. Rethrows a result's failure, or else returns the exit code.
int close_results(Results results, const Arguments& arguments, Terminal& terminal);
/// Returns 3 for an invalid result, 4 if --fail-on matches a speed row or a warning, else 0.
int exit_code_for(const Result& result, const Arguments& arguments, Terminal& terminal);
int exit_code_for(Results results, const Arguments& arguments, Terminal& terminal);

}  // namespace ablab::cli
