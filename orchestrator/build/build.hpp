#pragma once

#include "base/observer.hpp"
#include "build/compiler_cache.hpp"
#include "build/stamp.hpp"
#include "exec/process.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// CMake or the compiler refused the sources.
class BuildError : public OperationError {
public:
  using OperationError::OperationError;
};

struct BuildRequest {
  /// For messages.
  std::string arm;
  fs::path worktree;
  /// The id of the tree that is checked out there, and a digest of its files' names.
  std::string tree;
  std::string file_names;
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// Empty for all.
  Strings targets;
  /// What "native" means here.
  std::string cpu;
  fs::path log;
  double timeout_s = k_no_timeout;
};

/// A build folder in the cache, named by a digest of its inputs.
///
/// Every build sees its worktree through a link at the same relative path, and that path is all
/// that the compiler records, so equal sources give equal bytes.
class Build {
public:
  /// Configures, unless an earlier configuration still holds.
  Build(BuildRequest request, const fs::path& builds, CompilerCache compiler_cache,
        Observer& observer);

  /// Whether the request's targets and these have been made.
  bool has_built(const Strings& more_targets) const;
  /// Makes the request's targets and these.
  CacheUse compile(const Strings& more_targets);
  /// The request's targets and these, with all that they depend on.
  std::vector<const Target*> needed_targets(const Strings& more_targets) const;

  /// Visits each file that the compiler read, with the object that it was making.
  void for_each_dependency(
      const std::function<void(const std::string& object, std::string_view path)>& visit) const;
  /// The command that runs Ninja here.
  Strings ninja(const Strings& arguments) const;

  const Project& project() const { return m_project; }
  const BuildRequest& request() const { return m_request; }
  const Stamp& stamp() const { return m_stamp; }
  const fs::path& root() const { return m_root; }
  fs::path folder() const { return m_root / "build"; }

private:
  bool load_if_current();
  void configure();
  void link_source() const;
  Strings with_own_targets(const Strings& more_targets) const;
  ProcessResult run_step(const std::string& step, Strings argv, const LineHandler& on_line) const;
  void stamp_outside_inputs();

  BuildRequest m_request;
  CompilerCache m_compiler_cache;
  Observer& m_observer;
  Environment m_environment;
  fs::path m_root;
  Project m_project;
  Stamp m_stamp;
};

}  // namespace ablab::cmake
