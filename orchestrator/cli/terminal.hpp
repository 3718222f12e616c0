#pragma once

#include "base/observer.hpp"

namespace ablab::cli {

/// Writes messages to stderr. On a terminal, progress is one line that is redrawn; elsewhere it is
/// a plain line now and then.
class Terminal : public Observer {
public:
  Terminal();

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void progress(const std::string& text, std::optional<double> seconds_left) override;

  /// Writes a command's result to stdout.
  void print(const std::string& text);
  void error(const std::string& text);

private:
  void clear_progress();

  std::optional<size_t> m_width;
  bool m_progress_shown = false;
  double m_last_output_s;
};

}  // namespace ablab::cli
