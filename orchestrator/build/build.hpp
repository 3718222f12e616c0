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
  /// By path, the content of the files that the tree keeps in Git LFS.
  NamedFiles lfs_files;
  /// If set, the sources are a git repository with one empty commit and these tags. That gives
  /// `git describe` an answer which does not depend on the change.
  std::optional<Strings> tags;
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// Empty for all.
  Strings targets;
  fs::path log;
  double timeout_s = k_no_timeout;
  std::optional<SandboxRules> sandbox;
  /// Where the build file is, inside the tree.
  std::string directory;
  /// If there are any, they build in the tree, in place of CMake.
  Commands commands;
  CompilerCache compiler_cache;
};

/// Names one go of building. A build records each batch that has worked on it.
struct Batch {
  std::string id;
  /// Builds whose batches all start with this count as fresh.
  std::string fresh_prefix;
};

/// The one place that builds a tree. Each build has a folder in the cache, named by a digest of
/// its inputs, that holds its own copy of the sources in source/ and its products in build/,
/// unless commands build them among the sources.
/// The compiler records only relative paths and a fixed date, so equal sources give equal bytes.
class Build {
public:
  /// Configures builds that will be compared with each other.
  ///
  /// A build can read anything, even the network, so no list of its inputs is complete. Cached
  /// builds are therefore used only if all were made in the same batches, and so saw the same
  /// world. Otherwise all are made again, from the compiler cache.
  static std::vector<Build> open_together(const std::vector<BuildRequest>& requests,
                                          const fs::path& cache, const Batch& batch,
                                          Observer& observer);

  /// Whether the request's targets and these have been made.
  bool has_built(const Strings& more_targets) const;
  /// Makes the request's targets and these.
  CacheUse compile(const Strings& more_targets, Observer& observer);
  /// The request's targets and these, with all that they depend on.
  std::vector<const Target*> needed_targets(const Strings& more_targets) const;

  /// Each file that the compiler read, by its path from folder().
  ObjectsBySource read_dependencies() const;
  /// Records that these files were moved away and back, which changes their stamps.
  void accept_touched(const std::vector<fs::path>& files);

  /// With the limits and variables of configuring and compiling.
  Command working_command(Strings argv) const;
  /// The command that runs Ninja here.
  Command ninja(const Strings& arguments) const;

  const Project& project() const { return m_project; }
  const BuildRequest& request() const { return m_request; }
  const Stamp& stamp() const { return m_stamp; }
  const fs::path& root() const { return m_root; }
  fs::path source() const { return m_root / "source"; }
  fs::path folder() const { return is_in_tree() ? source() : m_root / "build"; }
  /// If so, project() is empty, as only CMake describes one.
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
