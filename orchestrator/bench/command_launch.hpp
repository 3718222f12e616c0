#pragma once

#include "bench/benchmark.hpp"
#include "bench/daemons.hpp"
#include "bench/harnesses.hpp"

namespace ablab {

/// How one arm of `kind: command` is started with one set of parameters.
class CommandLaunch {
public:
  CommandLaunch(const BenchmarkSetup& setup, const Variant& variant, Options params,
                Daemons& daemons);

  /// For `go test` or `cargo bench`, one launch for each test executable; otherwise only this
  /// launch. If the harness is known, each launch is set to run all its cases briefly.
  std::vector<CommandLaunch> programs() const;
  CommandLaunch with_cases(CaseChoice choice) const;
  CommandLaunch with_params(const Options& params) const;
  /// This launch with only the user's arguments, and none added for a harness.
  CommandLaunch without_harness() const;
  bool chooses_cases() const { return m_harness != nullptr && m_harness->steer != nullptr; }
  /// Whether the harness is only a guess, based on strings in the executable or the word "pytest".
  bool may_be_no_harness() const;
  /// The cases in this launch's output; see read_cases().
  PrintedCases cases_in(const ProcessResult& finished, ItemNames& names) const;

  /// bench.args, followed by the arm's arguments.
  Strings arguments() const;
  Strings argv() const;
  /// Everything apart from code that can make this arm's launches differ from another arm's.
  Strings settings() const;
  /// The working folder; empty if each launch gets a new one.
  fs::path directory() const;
  bool has_steps_around() const { return !prepare().empty() || !conclude().empty(); }

  /// Sets up the command for one tier. `folder` must be an empty folder for this launch alone.
  StagedCommand stage(const std::string& tier, const fs::path& folder) const;
  Command stage_in_first_tier(const fs::path& folder) const;
  /// Runs the staged command between its prepare and conclude commands.
  ProcessResult run_whole(const Command& command, const fs::path& folder) const;
  /// Gives `command` the working folder, variables and timeout that this launch uses.
  Command placed(Command command) const;
  /// Gives untimed commands, such as bench.setup, this launch's working folder and variables.
  std::vector<Command> steps(const Commands& commands, const fs::path& folder) const;
  /// Throws OperationError if the step fails. `key`, such as "setup", names it in the message.
  void run_step(const std::string& key, const Command& step) const;

private:
  Strings unfilled_argv() const;
  Strings users_argv() const;
  const Commands& prepare() const;
  const Commands& conclude() const;

  const BenchmarkSetup& m_setup;
  const Variant& m_variant;
  const CommandSpec& m_spec;
  Options m_values;
  Daemons& m_daemons;
  std::optional<cmake::RecordedProgram> m_recorded;
  const Harness* m_harness = nullptr;
  CaseChoice m_choice;
};

/// The constructor runs bench.setup, and the destructor runs bench.cleanup. The commands are filled
/// in for every arm and set of parameters, and duplicates run only once.
class SetupAndCleanup {
public:
  SetupAndCleanup(const BenchmarkSetup& setup, Daemons& daemons);
  SetupAndCleanup(const SetupAndCleanup&) = delete;
  SetupAndCleanup& operator=(const SetupAndCleanup&) = delete;
  ~SetupAndCleanup();

private:
  void run_once(const std::string& key, const Commands& commands) const;

  const BenchmarkSetup& m_setup;
  Daemons& m_daemons;
  ScratchFolder m_folder;
};

}  // namespace ablab
