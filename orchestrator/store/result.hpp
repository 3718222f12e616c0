#pragma once

#include "platform/files.hpp"
#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// The run as it is stored and reported.
Run without_private_names(const Run& run);

/// One run's folder under results/.
class ResultFolder {
public:
  explicit ResultFolder(fs::path path) : m_path(std::move(path)) {}
  /// The name as a result's id spells it: a slug, with private names taken out.
  static std::string id_part(const std::string& name);
  /// A new folder, named after the present time and `name`.
  static ResultFolder create(const fs::path& results, const std::string& name);
  /// By folder, by a file in it, by id, or by the start of an id. Throws InputError.
  static ResultFolder find(const fs::path& results, const std::string& folder_or_id);
  /// Oldest first. A run that failed before its first sample left only logs, and is not listed.
  static std::vector<ResultFolder> list(const fs::path& results);

  /// Oldest first, however far they got.
  static std::vector<ResultFolder> list_bisections(const fs::path& results);

  const fs::path& path() const { return m_path; }
  std::string id() const { return m_path.filename().string(); }
  fs::path logs() const { return m_path / "logs"; }
  /// Written last, so a result without it was cut short.
  fs::path json_report() const { return m_path / "result.json"; }

  /// The result of a bisection's step, counted from 0. It need not exist yet.
  ResultFolder step(size_t index) const;
  bool has_run() const;
  /// Notes that a command which measured it has printed it.
  void mark_shown() const;
  /// A text that sorts by the time of that; empty if none has.
  std::string last_shown() const;

  void save(const Run& run) const;
  /// The run of its ends tells what is private.
  void save(const Bisection& bisection, Run ends) const;
  /// Takes a copy of a step's inputs and samples as its own.
  void adopt(const ResultFolder& step) const;
  void discard_samples() const;
  void add_correction(const Correction& correction) const;
  void append(const Pair& pair) const;
  void append(const FailedPair& failure) const;
  void append(const Fallback& fallback) const;
  /// Readies the folder for more samples after those of `earlier`, which may be itself.
  void continue_from(const ResultFolder& earlier) const;

  /// These throw OperationError for a damaged or newer result.
  std::optional<Bisection> load_bisection() const;
  Run load_run() const;
  /// A last line that a crash cut short is left out.
  Samples load_samples(const Run& run) const;
  /// The judgements that it was given; nothing if it is unfinished.
  std::optional<Analysis> load_analysis(const Run& run) const;

private:
  fs::path samples_file() const { return m_path / "samples.jsonl"; }
  SamplesSeal seal_samples() const;
  /// Those of the result whose samples this one holds.
  std::vector<Correction> inherited_retractions(const Run& run) const;
  std::vector<Correction> load_corrections() const;

  fs::path m_path;
};

}  // namespace ablab
