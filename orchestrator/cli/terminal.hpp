#pragma once

#include "base/observer.hpp"
#include "base/text.hpp"

namespace ablab::cli {

/// Writes messages to stderr. On a terminal, it redraws the interim table with a progress line
/// below. Otherwise it prints progress as an occasional plain line.
class Terminal : public Observer {
public:
  Terminal();

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void progress(const std::string& text, std::optional<double> seconds_left) override;
  void show_interim(const std::function<Table()>& make_table) override;

  /// Writes a command's result to stdout.
  void print(const std::string& text);
  /// Asks a yes-or-no question. Returns false if stdin is not a terminal.
  bool confirm(const std::string& question);
  void error(const std::string& text);

  /// Masks these secrets in all later messages, which often end up in a public log.
  void hide(const Strings& secrets) { append(m_secrets, secrets); }

private:
  void clear_progress();
  void redraw();

  std::optional<size_t> m_width;
  Strings m_secrets;
  std::string m_progress;
  Strings m_interim;
  size_t m_lines_shown = 0;
  double m_next_interim_s = 0;
  double m_last_output_s;
};

}  // namespace ablab::cli
