#pragma once

#include "bench/command_launch.hpp"
#include "exec/file_use.hpp"

namespace ablab {

/// One that only shows what a program is, and what it prints.
struct FirstLaunch {
  CommandLaunch launch;
  /// The ends of what it printed.
  std::string out;
  std::string err;
  double wall_s = 0;
  PrintedCases cases;
  /// Set if it failed, or if its cases could not be read.
  std::optional<OperationError> error;
};

/// What the launches of `kind: command` do to files. It takes one traced launch of an arm for each
/// set of parameters, when that is first needed. Any member may throw Refusal, if that launch
/// consumes its input.
class LaunchTraces {
public:
  LaunchTraces(const BenchmarkSetup& setup, Daemons& daemons)
      : m_setup(setup), m_daemons(daemons) {}

  /// Call it before other launches, which would hide that the input gets used up. It also refuses
  /// if one arm's server would answer another arm's launches.
  void expect_repeatable(const Options& params);
  /// The traced launches: one for each of CommandLaunch::programs().
  const std::vector<FirstLaunch>& first_launches(const Variant& variant, const Options& params);
  FirstLaunch launch_again(const CommandLaunch& launch);
  ItemNames& item_names() { return m_item_names; }
  /// Why the arms may not run at the same time; empty if they may.
  std::string find_shared_file(const Options& params);
  /// Those of the variant's copy of the tree that it reads; nothing if some may have gone unseen.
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
