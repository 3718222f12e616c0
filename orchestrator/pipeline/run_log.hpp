#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Forwards messages to another observer, and also records them in the result's log.
class RunLog : public Observer {
public:
  explicit RunLog(Observer& next) : m_next(next) {}

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void progress(const std::string& text, std::optional<double> seconds_left) override;
  void show_interim(const std::function<Table()>& make_table) override {
    m_next.show_interim(make_table);
  }

  void record(const std::string& text);
  /// Starts logging to `file`, beginning with the messages recorded so far.
  void write_to(const fs::path& file);

private:
  Observer& m_next;
  fs::path m_file;
  std::string m_unwritten;
};

/// Adds the warnings that the journal does not have yet, and shows them.
void add_warnings(RunJournal& journal, const Warnings& warnings, Observer& observer);
/// Records the time since `start_s` as the duration of `stage`.
void add_stage_time(RunJournal& journal, const std::string& stage, double start_s);

}  // namespace ablab
