#pragma once

#include <map>
#include <memory>

#include "build/build.hpp"
#include "exec/turns.hpp"
#include "planner/pair_plan.hpp"
#include "platform/machine.hpp"
#include "store/cache.hpp"

namespace ablab {

/// An arm with its files in place.
struct Arm {
  ArmSpec spec;
  /// Its worktree and its build; both empty for a prebuilt arm.
  fs::path source;
  std::optional<cmake::Build> build;
  /// The files in which its source differs from the baseline's.
  Strings changed_files;

  fs::path folder() const { return build ? build->folder() : spec.prebuilt; }
};

/// How a kind of benchmark wants its subject built. The experiment's own settings win.
struct Recipe {
  Options options;
  std::string prelude;
  /// Empty for all.
  Strings targets;
  /// Options for the arms whose own do not rule them out, and others that then differ as well.
  Options modular;
  bool (*rules_out_modular)(const Options&) = nullptr;
  Strings follow_modular;
};

/// By a name that is the same in every arm.
using LoadedFiles = std::map<std::string, fs::path>;

/// What a driver works with. All of it outlives the driver.
struct Bench {
  const Experiment& experiment;
  const std::vector<Arm>& arms;
  const CpuPool& cpus;
  Cache& cache;
  Observer& observer;
};

struct StagedCommand {
  Command command;
  /// Throws Refusal if it ran other code than was staged. May be empty.
  std::function<void(const ProcessResult&)> verify;
};

/// One kind of benchmark: from a cell to a launch, and from its output to a sample.
/// Its functions are called in the order in which they are declared.
class Driver {
public:
  virtual ~Driver() = default;

  /// Paths that need not be checked out.
  virtual Strings excluded_paths() const { return {}; }
  /// Called once the arms' sources are in place.
  virtual Recipe recipe() const { return {}; }
  /// Called once the arms are configured. Tiers that cannot run say why.
  virtual std::vector<Tier> select_tiers() { return {{k_only_tier, {}, {}}}; }
  /// What an arm must build for these tiers, beyond the recipe's targets.
  virtual Strings tier_targets(size_t /*arm*/, const std::vector<Tier>& /*tiers*/) const {
    return {};
  }
  /// The cells of one tier.
  virtual std::vector<Cell> cells(const std::string& tier) const = 0;
  /// Without peak memory, which every kind gets. Asked again after prepare().
  virtual std::vector<Metric> metrics() const = 0;

  /// Called once the arms are built. Adds the run's models, and marks tiers that turn out not to
  /// load. `scratch` is for trial launches.
  virtual void prepare(Run& run, const fs::path& scratch, const fs::path& log) = 0;
  virtual LoadedFiles loaded_files(const std::string& tier, size_t arm) const = 0;
  /// Whether launches read the arms' worktrees.
  virtual bool reads_sources() const { return false; }
  /// The experiment's arguments for this arm.
  virtual Strings arguments(size_t arm) const = 0;
  /// For checks, beyond those that every kind has.
  virtual Options placeholders() const { return {}; }
  /// For a check: another of the arm's programs, with this tier's module alone.
  virtual StagedCommand stage_in_tier(const Arm& /*arm*/, const Strings& /*argv*/,
                                      const std::string& /*tier*/,
                                      const fs::path& /*folder*/) const {
    throw InputError("this kind of benchmark has no tiers");
  }
  /// The arguments and environment by which an arm's launches may differ from another's.
  virtual Strings settings(size_t arm) const = 0;
  /// Why turns cannot be used; empty if they can.
  virtual std::string why_no_turns() const = 0;
  virtual MarkTest mark_test() const { return nullptr; }

  /// Stages what one launch needs in the empty `folder`.
  virtual Command stage(const Cell& cell, size_t arm, const PairPlan& step,
                        const fs::path& folder) = 0;
  /// Takes a whole launch. It may add to the command what must be chosen at the last moment.
  virtual ProcessResult launch(const Cell& /*cell*/, size_t /*arm*/, const PairPlan& /*step*/,
                               Command& command) {
    return run(command);
  }
  /// Fills in the values, the repetitions and the work of a launch that exited with status 0.
  /// Throws BadOutput if it gave no sample, and Refusal if it ran the wrong code.
  virtual Launch read(const Cell& cell, size_t arm, const PairPlan& step, const TimedLaunch& launch,
                      const fs::path& folder) = 0;
  /// Doubts raised by the output read so far.
  virtual Warnings output_warnings() const { return {}; }
};

/// The benchmark's output is not a sample. The message is the cause alone.
class BadOutput : public OperationError {
public:
  using OperationError::OperationError;
};

/// PATH and HOME, and the arm's own variables.
Environment launch_environment(const ArmSpec& arm);
/// An arm's arguments and variables, for Driver::settings.
Strings declared_settings(const Strings& arguments, const ArmSpec& arm);
/// The regular files at or below `folder`, named by `prefix` and their relative path.
LoadedFiles files_below(const fs::path& folder, const std::string& prefix);

}  // namespace ablab
