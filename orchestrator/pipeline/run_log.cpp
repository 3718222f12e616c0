#include "pipeline/run_log.hpp"

#include <fmt/format.h>

#include "platform/system.hpp"

namespace ablab {

void RunLog::note(const std::string& text) {
  record(text);
  m_next.note(text);
}

void RunLog::warn(const std::string& text) {
  record("warning: " + text);
  m_next.warn(text);
}

void RunLog::progress(const std::string& text, std::optional<double> seconds_left) {
  m_next.progress(text, seconds_left);
}

void RunLog::record(const std::string& text) {
  m_unwritten += fmt::format("{} {}\n", utc_now("%H:%M:%S"), text);
  if (!m_file.empty()) {
    append_file(m_file, std::exchange(m_unwritten, ""));
  }
}

void RunLog::write_to(const fs::path& file) {
  m_file = file;
  append_file(m_file, std::exchange(m_unwritten, ""));
}

void add_warnings(RunJournal& journal, const Warnings& warnings, Observer& observer) {
  for (const Warning& warning : warnings) {
    if (!contains(journal.warnings, warning)) {
      journal.warnings.push_back(warning);
      observer.warn(warning.message);
    }
  }
}

void add_stage_time(RunJournal& journal, const std::string& stage, double start_s) {
  journal.stage_times.push_back({stage, now_s() - start_s});
}

}  // namespace ablab
