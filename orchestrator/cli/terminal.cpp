#include "cli/terminal.hpp"

#include <fmt/format.h>

#include <iostream>

#include "base/error.hpp"
#include "base/units.hpp"
#include "platform/system.hpp"

namespace ablab::cli {

Terminal::Terminal() : m_width(terminal_width(fileno(stderr))), m_last_output_s(now_s()) {}

void Terminal::clear_progress() {
  if (std::exchange(m_progress_shown, false)) {
    std::cerr << "\r\x1b[K";
  }
}

std::string Terminal::without_secrets(std::string text) const {
  for (const std::string& secret : m_secrets) {
    text = replace_all(std::move(text), secret, "<hidden>");
  }
  return text;
}

void Terminal::note(const std::string& text) {
  clear_progress();
  std::cerr << printable(without_secrets(text)) << '\n';
  m_last_output_s = now_s();
}

void Terminal::warn(const std::string& text) {
  note("warning: " + text);
}

void Terminal::progress(const std::string& text, std::optional<double> seconds_left) {
  const double interval_s = m_width ? 0.2 : 20;
  if (now_s() - m_last_output_s < interval_s) {
    return;
  }
  const std::string estimate =
      seconds_left ? fmt::format(", about {} left", format_duration(*seconds_left)) : "";
  if (!m_width) {
    note(text + estimate);
    return;
  }
  // A line that wraps cannot be redrawn. The estimate is the part to keep.
  const size_t room = *m_width - std::min(*m_width, estimate.size() + 1);
  std::cerr << fmt::format("\r{}{}\x1b[K", printable(without_secrets(text)).substr(0, room),
                           estimate);
  m_progress_shown = true;
  m_last_output_s = now_s();
}

void Terminal::print(const std::string& text) {
  clear_progress();
  if (!(std::cout << text << std::flush)) {
    throw OperationError("cannot write to standard output. Is the disk full?");
  }
}

void Terminal::error(const std::string& text) {
  clear_progress();
  std::cerr << "ablab: " << printable_lines(without_secrets(text)) << '\n';
}

}  // namespace ablab::cli
