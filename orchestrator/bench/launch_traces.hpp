#pragma once

#include "bench/command_launch.hpp"
#include "exec/file_use.hpp"

namespace ablab {

/// A launch that gives no sample, and only shows what kind of program this is and what it prints.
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

/// Finds out which files the launches of `kind: command` use. It traces one launch for each arm and
/// set of parameters, on first need. Any member may throw Refusal if that launch consumes its
/// input. A single trace cannot show a write that happens only now and then.
class LaunchTraces {
public:
  LaunchTraces(const BenchmarkSetup& setup, Daemons& daemons)
      : m_setup(setup), m_daemons(daemons) {}

  /// Throws Refusal if a launch uses up its input, or if one arm's server would answer another arm.
  /// Call it before any other launch, which could use up the input unnoticed.
  void expect_repeatable(const Options& params);
  /// The traced launches: one for each of CommandLaunch::programs().
  const std::vector<FirstLaunch>& first_launches(const Variant& variant, const Options& params);
  FirstLaunch launch_again(const CommandLaunch& launch);
  ItemNames& item_names() { return m_item_names; }
  /// Why the arms may not run at the same time; empty if they may.
  std::string find_shared_file(const Options& params);
  /// The files that a launch reads in the variant's tree; nothing if the trace is incomplete.
  std::optional<NamedFiles> used_sources(const Variant& variant, const Options& params);
  /// How the traced launch failed; empty if it did not, or if none was taken.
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
