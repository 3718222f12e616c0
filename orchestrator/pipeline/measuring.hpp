#pragma once

#include "jobs/run.hpp"
#include "pipeline/lab.hpp"

// The last stage, for runs and for the steps of a bisection alike.

namespace ablab {

/// Passes news on, and keeps it for the result's log.
class RunLog : public Observer {
public:
  explicit RunLog(Observer& next) : m_next(next) {}

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void progress(const std::string& text, std::optional<double> seconds_left) override;

  void record(const std::string& text);
  /// What came before is written now.
  void write_to(const fs::path& file);

private:
  Observer& m_next;
  fs::path m_file;
  std::string m_unwritten;
};

/// Readies `folder` for the samples of a prepared lab, after those of `earlier` if there is one.
/// Throws Refusal if they cannot be pooled.
void open_result(Lab& lab, const ResultFolder& folder, const std::optional<ResultFolder>& earlier);

/// Is asked after each pair, with the cell that got it.
using StopEarly = std::function<bool(const Samples&, size_t cell)>;

/// Takes pairs until the planner or `stop_early` ends it, storing each. Returns what else ended it.
std::exception_ptr measure(Lab& lab, const ResultFolder& folder, RunLog& log,
                           const StopEarly& stop_early = {});

/// Loads the result, and writes its reports beside its samples.
Result publish(const ResultFolder& folder);

}  // namespace ablab
