#pragma once

#include "base/observer.hpp"
#include "build/compiler_cache.hpp"
#include "build/stamp.hpp"
#include "exec/process.hpp"
#include "git/repository.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// Configuring or compiling the sources failed.
class BuildError : public OperationError {
public:
  using OperationError::OperationError;
};

struct BuildRequest {
  /// The build's name in messages.
  std::string label;
  git::Repository clone;
  std::string commit;
  Strings excluded;
  /// For each Git LFS file of the tree, the local file that holds its content.
  NamedFiles lfs_files;
  /// If set, the source folder becomes a git repository with one empty commit and these tags. A
  /// build that calls `git describe` then gets the same version with and without the change.
  std::optional<Strings> tags;
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// The targets to build; empty means all.
  Strings targets;
  fs::path log;
  double timeout_s = k_no_timeout;
  std::optional<SandboxRules> sandbox;
  /// Where the build file is, inside the tree.
  std::string directory;
  /// Commands that build inside the source tree instead of CMake; empty for a CMake build.
  Commands commands;
  CompilerCache compiler_cache;
};

/// A batch is a group of builds that are made together. Each build records its batch ids.
struct Batch {
  std::string id;
  /// A cached build whose batch ids all start with this prefix counts as fresh, and is reused. The
  /// steps of one bisection have a common prefix, so that they can share builds.
  std::string fresh_prefix;
};

/// Builds one source tree, in a cache folder that is named by a digest of the inputs. The sources
/// are copied to source/, and CMake's output goes to build/. Custom commands build inside source/.
/// The compiler records only relative paths and a fixed date, so equal sources give equal bytes.
class Build {
public:
  /// Configures builds that will be compared with each other.
  ///
  /// A build may read inputs that ablab cannot track, such as the network. Builds made at different
  /// times could therefore differ. So cached builds are reused only if they were made together.
  static std::vector<Build> open_together(const std::vector<BuildRequest>& requests,
                                          const fs::path& cache, const Batch& batch,
                                          Observer& observer);

  /// Whether the request's targets and `more_targets` have been built.
  bool has_built(const Strings& more_targets) const;
  /// Builds the request's targets and `more_targets`.
  CacheUse compile(const Strings& more_targets, Observer& observer);
  /// The request's targets and `more_targets`, with all that they depend on.
  std::vector<const Target*> needed_targets(const Strings& more_targets) const;

  /// Maps each file that the compiler read to the objects using it. Paths are relative to folder().
  ObjectsBySource read_dependencies() const;
  /// Records the new metadata of files that ablab moved away and back. Otherwise the files would
  /// look modified, and the cached build would not be reused.
  void accept_touched(const std::vector<fs::path>& files);

  /// A command with the timeout, sandbox and variables that configuring and compiling use.
  Command working_command(Strings argv) const;
  /// The command that runs Ninja here.
  Command ninja(const Strings& arguments) const;

  const Project& project() const { return m_project; }
  const BuildRequest& request() const { return m_request; }
  const Stamp& stamp() const { return m_stamp; }
  const fs::path& root() const { return m_root; }
  fs::path source() const { return m_root / "source"; }
  fs::path folder() const { return is_in_tree() ? source() : m_root / "build"; }
  /// Whether custom commands build the tree instead of CMake. If so, project() is empty.
  bool is_in_tree() const { return !m_request.commands.empty(); }

private:
  Build(BuildRequest request, const fs::path& cache, std::string batch);

  bool load_if_current();
  Project describe() const;
  void expect_own_product(const fs::path& file) const;
  void unpack() const;
  Command configuring_command() const;
  void finish_configuring(const ProcessResult& finished);
  void run_ninja(const Strings& targets, Observer& observer);
  void build_in_tree();
  std::vector<fs::path> find_generated_files() const;
  void run_commands(const std::vector<fs::path>& generated) const;
  Command in_tree_command(Strings words) const;
  Command command(Strings argv) const;
  Strings with_own_targets(const Strings& more_targets) const;
  LineHandler logger(const Command& command, const LineHandler& on_line = {}) const;
  void expect_success(const std::string& action, const Command& command,
                      const ProcessResult& finished) const;
  void stamp_outside_inputs(const ObjectsBySource& dependencies);
  void write_stamp();

  BuildRequest m_request;
  std::string m_batch;
  Environment m_environment;
  /// The id of the tree without the excluded paths.
  std::string m_tree;
  fs::path m_root;
  Project m_project;
  Stamp m_stamp;
};

}  // namespace ablab::cmake
