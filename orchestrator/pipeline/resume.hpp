#pragma once

#include "pipeline/stages.hpp"
#include "store/result.hpp"

// Finds the stored run that --resume should continue, and checks that continuing is valid.

namespace ablab {

enum class Start { afresh, resume };

/// The stored runs whose id contains this experiment name, newest first.
std::vector<std::pair<ResultFolder, Run>> runs_named(const std::string& name,
                                                     const std::filesystem::path& results);

/// Whether the run has finished measuring and has written its reports.
bool is_finished(const ResultFolder& folder);

/// The newest stored run that has the same fingerprint as `pinned`.
std::optional<ResultFolder> find_same_run(const PinnedExperiment& pinned, const fs::path& results);

/// Call this when find_same_run() finds nothing. Throws Refusal if the experiment has changed since
/// a stored run of the same name. Throws InputError if there is no run to resume. `died_early`
/// means that the last run died before its first sample; such a run may simply start again.
void refuse_if_changed(const Run& run, const fs::path& results, bool died_early);

/// Throws Refusal if the earlier result was retracted or superseded.
void refuse_corrected(const ResultFolder& earlier);

/// Throws InputError if cells are unfinished but the earlier run has already spent the new budget.
void refuse_spent_budget(const ResultFolder& earlier, const MeasureSpec& measure);

/// Throws Refusal if the machine, a model or a program has changed.
void refuse_other_conditions(const Run& earlier, const PreparedExperiment& prepared,
                             const Cache& cache);

/// Keeps a marker file during a run, so that --resume can detect a run that died without samples.
class Attempt {
public:
  Attempt(const Cache& cache, fs::path results, std::string name);

  /// Whether the previous run with this name stopped before writing its reports.
  bool follows_unfinished() const { return m_earlier.has_value(); }
  void begin() const;
  /// Creates a result folder. On resuming, reuses the previous run's folder if it holds only logs.
  ResultFolder make_folder(Start start) const;
  void finish() const { fs::remove(m_note); }

private:
  fs::path m_results;
  std::string m_name;
  fs::path m_note;
  std::optional<std::string> m_earlier;
};

}  // namespace ablab
