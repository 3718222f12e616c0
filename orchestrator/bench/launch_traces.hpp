#pragma once

#include "bench/command_launch.hpp"
#include "exec/file_use.hpp"

namespace ablab {

/// A trial launch that shows what kind of program this is and what it prints. It is not a sample.
struct FirstLaunch {
  CommandLaunch launch;
  /// The start and the end of each output stream.
  std::string out;
  std::string err;
  double wall_s = 0;
  PrintedCases cases;
  /// Set if the launch failed, or if its cases could not be read.
  std::optional<OperationError> error;
};

/// Finds out which files a command uses, by tracing one launch for each arm and set of parameters.
/// A single trace can miss an occasional write. Any method may start the trace, and then throws
/// Refusal if the launch destroys its own input.
class LaunchTraces {
public:
  LaunchTraces(const BenchmarkSetup& setup, Daemons& daemons)
      : m_setup(setup), m_daemons(daemons) {}

  /// Throws Refusal if a launch changes its own input, or if one arm would reach another's server.
  /// Call it before any untraced launch, which could change the input unnoticed.
  void expect_repeatable(const Options& params);
  /// The traced launches: one for each of CommandLaunch::programs().
  const std::vector<FirstLaunch>& first_launches(const Variant& variant, const Options& params);
  FirstLaunch launch_again(const CommandLaunch& launch);
  ItemNames& item_names() { return m_item_names; }
  /// Describes a shared file that keeps the arms from running at once; empty if there is none.
  std::string find_shared_file(const Options& params);
  /// The files that a launch reads in the variant's tree; nothing if the trace is incomplete.
  std::optional<NamedFiles> used_sources(const Variant& variant, const Options& params);
  /// How the traced launch failed; empty if it succeeded or has not run.
  std::string failure_of(const Variant& variant, const Options& params) const;

private:
  const FileUse& file_use(const Variant& variant, const Options& params);
  FirstLaunch trace(const Variant& variant, const CommandLaunch& launch, FileUse& use);
  FirstLaunch read(const CommandLaunch& launch, const std::string& arm, const Command& command,
                   const ProcessResult& finished);
  void refuse_users_modules(const Variant& variant, const CommandLaunch& launch,
                            const FileUse& use) const;
  void refuse_consumption(const Variant& variant, const CommandLaunch& launch, const FileUse& use,
                          bool has_cases) const;
  bool has_lasting_files(const Options& params) const;

  const BenchmarkSetup& m_setup;
  Daemons& m_daemons;
  /// By arm and parameters.
  std::map<std::pair<std::string, Options>, FileUse> m_uses;
  std::map<std::pair<std::string, Options>, std::vector<FirstLaunch>> m_first_launches;
  ItemNames m_item_names;
};

}  // namespace ablab
