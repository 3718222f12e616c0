#pragma once

#include "pipeline/stages.hpp"
#include "store/result.hpp"

// Which stored run --resume continues, and whether it may.

namespace ablab {

enum class Start { afresh, resume };

/// Those whose id suggests this name, newest first.
std::vector<std::pair<ResultFolder, Run>> runs_named(const std::string& name,
                                                     const std::filesystem::path& results);

/// Whether its measuring ended and its reports were written.
bool is_finished(const ResultFolder& folder);

/// The newest run with this one's fingerprint.
std::optional<ResultFolder> find_same_run(const PinnedExperiment& pinned, const fs::path& results);

/// For when there is no such run. Throws Refusal if one has the same name, so that it must have
/// changed. Otherwise throws InputError, unless the last run died before its first sample.
void refuse_if_changed(const Run& run, const fs::path& results, bool died_early);

/// Throws Refusal if its samples have been declared wrong or replaced.
void refuse_corrected(const ResultFolder& earlier);

/// Throws InputError if cells are open and the new budget is spent already.
void refuse_spent_budget(const ResultFolder& earlier, const MeasureSpec& measure);

/// Throws Refusal if the machine, a model or a program has changed.
void refuse_other_conditions(const Run& earlier, const PreparedExperiment& prepared,
                             const Cache& cache);

/// Notes that a run is under way, so that --resume knows of one that died before its first sample.
class Attempt {
public:
  Attempt(const Cache& cache, fs::path results, std::string name);

  /// Whether the last run of this name never got as far as its reports.
  bool follows_unfinished() const { return m_earlier.has_value(); }
  void begin() const;
  /// A new folder. On resuming, that of the unfinished run serves if it holds only logs.
  ResultFolder make_folder(Start start) const;
  void finish() const { fs::remove(m_note); }

private:
  fs::path m_results;
  std::string m_name;
  fs::path m_note;
  std::optional<std::string> m_earlier;
};

}  // namespace ablab
