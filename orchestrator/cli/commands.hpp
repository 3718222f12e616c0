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
  /// Empty if it was not given.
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

  /// Of `compare`. Its commands are in `command`, and their names in `names`.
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

/// What runs an experiment on another machine.
int job_command(const Arguments& arguments, Terminal& terminal);
/// What ssh starts there.
int host_command(const Arguments& arguments, Terminal& terminal);

std::string man_page(const CLI::App& app);
/// For bash or zsh.
std::string completion_script(const CLI::App& app, const std::string& shell);

/// Applies the flags, and throws Refusal if the sandbox is wanted here and cannot start.
void settle_sandbox(Experiment& experiment, const Arguments& arguments);
/// Prints the joint report, and throws if a job did not finish.
int show_job_results(const JobResults& gathered, const Arguments& arguments, Terminal& terminal);

/// Oldest first. Without --workdir, those of `review` are among them.
std::vector<ResultFolder> list_results(const Arguments& arguments);
ResultFolder find_result(const Arguments& arguments, const std::string& name);
Experiment load_experiment(const Arguments& arguments, Terminal& terminal,
                           Arms arms = Arms::required);
/// `origin` is what errors call the text, and its paths start at `folder`.
Experiment parse_experiment(const std::string& yaml, const fs::path& origin, const fs::path& folder,
                            const Arguments& arguments, Terminal& terminal,
                            Arms arms = Arms::required, const Node& defaults = {});
/// That of `review` or `bisect`: `root`, then the command after "--", then the project's keys.
Experiment parse_with_project(Node root, Node project, const Arguments& arguments,
                              Terminal& terminal, Arms arms);
/// Whether the command after "--" is a line for llama-server or llama-bench.
bool is_llama_line(const Arguments& arguments);
/// Adds the keys that run that line to `root`, and says what ablab changes in it.
void describe_line(const Arguments& arguments, Node& root, Terminal& terminal);
/// A load may take minutes, so a count of pairs limits the measuring before the time does.
inline const Options k_measure_for_line{{"budget", "2h"}, {"max_pairs", "24"}};
/// The checkout that the command is about, if it is run in one. `tag` is a ref that it names.
std::optional<git::LocalRepository> find_own_checkout(const Arguments& arguments,
                                                      const std::string& tag);
/// Adds `releases` and `upstream` to `root` if the two refs are to be taken from releases.
bool describe_releases(const Strings& refs, const Arguments& arguments, Node& root,
                       Terminal& terminal);
/// Before the first build with this cache, says what will be downloaded and compiled.
void announce_first_build(const std::string& url, const Arguments& arguments, const Cache& cache,
                          Terminal& terminal);
/// For the experiments that commands write. Empty values are left out of the map.
Node map_with(const Options& entries);
Node list_with(const Strings& words);
/// What follows "--", with {build} in the place of the checkout in the path to the program.
Strings benchmark_command(const Arguments& arguments);
/// The project's options that the user has switched in the CMake folder that holds the command.
Options options_of_own_build(const Arguments& arguments);
/// The bench.directory that stands for the current folder; empty at the top of the checkout.
std::string benchmark_directory(const Arguments& arguments);
Folders folders_here();
fs::path working_folder(const Arguments& arguments);
/// Those that ablab makes in the working folder.
std::vector<fs::path> own_folders(const Arguments& arguments);
/// The working folder of the commands that leave nothing in the current one.
fs::path state_folder();
/// Relative to the current folder if it lies inside.
std::string shown_path(const fs::path& path);
enum class Listed { if_several, always };
std::string render(Results results, const Arguments& arguments, Listed listed = Listed::if_several);
/// Prints new results, and closes them.
int show_results(Results results, const Arguments& arguments, Terminal& terminal);
/// Says where new results are, throws what cut the last short, and otherwise gives the exit code.
int close_results(Results results, const Arguments& arguments, Terminal& terminal);
/// 3 for an invalid result, 4 if --fail-on matches a speed row, else 0.
int exit_code_for(const Result& result, const Arguments& arguments, Terminal& terminal);
int exit_code_for(Results results, const Arguments& arguments, Terminal& terminal);

}  // namespace ablab::cli
