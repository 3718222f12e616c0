#pragma once

#include "platform/files.hpp"
#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// The run with secrets and private names hidden, as it is stored and reported.
Run without_private_names(const Run& run);

/// One run's folder under results/.
class ResultFolder {
public:
  explicit ResultFolder(fs::path path) : m_path(std::move(path)) {}
  /// Converts `name` to the slug that is used in a result's id, with private names removed.
  static std::string id_part(const std::string& name);
  /// A new folder, named after the present time and `name`.
  static ResultFolder create(const fs::path& results, const std::string& name);
  /// Finds a result by its folder, a file in it, its id or the start of its id. Throws InputError.
  static ResultFolder find(const fs::path& results, const std::string& folder_or_id);
  /// Oldest first. A run that failed before its first sample left only logs, and is not listed.
  static std::vector<ResultFolder> list(const fs::path& results);

  /// All bisections, finished or not, oldest first.
  static std::vector<ResultFolder> list_bisections(const fs::path& results);

  const fs::path& path() const { return m_path; }
  std::string id() const { return m_path.filename().string(); }
  fs::path logs() const { return m_path / "logs"; }
  /// This file is written last, so a result without it was interrupted.
  fs::path json_report() const { return m_path / "result.json"; }

  /// The result of a bisection's step, counted from 0. It need not exist yet.
  ResultFolder step(size_t index) const;
  bool has_run() const;
  /// Records that this result was just printed, so that the name "last" refers to it.
  void mark_shown() const;
  /// The time of the last mark_shown(), as text that sorts by time; empty if there was none.
  std::string last_shown() const;

  void save(const Run& run) const;
  /// `ends` is the run that compared the first and last commits. It lists the secrets to hide.
  void save(const Bisection& bisection, Run ends) const;
  /// Makes one step of a bisection this folder's main result, by copying its inputs and samples.
  void adopt(const ResultFolder& step) const;
  void discard_samples() const;
  void add_correction(const Correction& correction) const;
  void append(const Pair& pair) const;
  void append(const FailedPair& failure) const;
  void append(const Fallback& fallback) const;
  /// Starts this folder's samples with those of `earlier`, which may be this same result.
  void continue_from(const ResultFolder& earlier) const;

  /// The load functions throw OperationError if the result is damaged, or has a newer format.
  std::optional<Bisection> load_bisection() const;
  Run load_run() const;
  /// Ignores an incomplete last line, which a crash can leave in the samples file.
  Samples load_samples(const Run& run) const;
  /// The analysis that was stored with the result; nothing if the run is unfinished.
  std::optional<Analysis> load_analysis(const Run& run) const;

private:
  fs::path samples_file() const { return m_path / "samples.jsonl"; }
  SamplesSeal seal_samples() const;
  /// The retractions (notes that withdraw a result) of the earlier result that `run` continues.
  std::vector<Correction> inherited_retractions(const Run& run) const;
  std::vector<Correction> load_corrections() const;

  fs::path m_path;
};

}  // namespace ablab
