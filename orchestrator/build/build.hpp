#pragma once

#include "base/observer.hpp"
#include "build/compiler_cache.hpp"
#include "build/stamp.hpp"
#include "exec/process.hpp"
#include "git/repository.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// CMake or the compiler refused the sources.
class BuildError : public OperationError {
public:
  using OperationError::OperationError;
};

struct BuildRequest {
  /// For messages.
  std::string label;
  git::Repository clone;
  std::string commit;
  Strings excluded;
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// Empty for all.
  Strings targets;
  fs::path log;
  double timeout_s = k_no_timeout;
  const Executor* executor = &local_executor();
};

/// Where builds are kept.
struct BuildCache {
  fs::path builds;
  CompilerCache objects;
};

/// The one place that builds a tree. Each build has a folder in the cache, named by a digest of
/// its inputs, that holds its own copy of the sources in source/ and its products in build/.
/// The compiler records only relative paths, so equal sources give equal bytes.
class Build {
public:
  /// Unpacks and configures, unless an earlier configuration still holds.
  Build(BuildRequest request, const BuildCache& cache, Observer& observer);

  /// Whether the request's targets and these have been made.
  bool has_built(const Strings& more_targets) const;
  /// Makes the request's targets and these.
  CacheUse compile(const Strings& more_targets, Observer& observer);
  /// The request's targets and these, with all that they depend on.
  std::vector<const Target*> needed_targets(const Strings& more_targets) const;

  /// Visits each file that the compiler read, with the object that it was making.
  void for_each_dependency(
      const std::function<void(const std::string& object, std::string_view path)>& visit) const;
  /// The command that runs Ninja here.
  Command ninja(const Strings& arguments) const;

  const Project& project() const { return m_project; }
  const BuildRequest& request() const { return m_request; }
  const Stamp& stamp() const { return m_stamp; }
  const fs::path& root() const { return m_root; }
  fs::path source() const { return m_root / "source"; }
  fs::path folder() const { return m_root / "build"; }

private:
  bool load_if_current();
  void configure();
  Command command(Strings argv) const;
  Strings with_own_targets(const Strings& more_targets) const;
  ProcessResult run_logged(const std::string& action, Command command,
                           const LineHandler& on_line) const;
  void stamp_outside_inputs();
  void write_stamp();

  BuildRequest m_request;
  CompilerCache m_compiler_cache;
  Environment m_environment;
  /// The id of the tree without the excluded paths.
  std::string m_tree;
  fs::path m_root;
  Project m_project;
  Stamp m_stamp;
};

}  // namespace ablab::cmake
