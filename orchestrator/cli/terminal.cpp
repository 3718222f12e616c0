#include "cli/terminal.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <iostream>

#include "base/units.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "store/secrets.hpp"

namespace ablab::cli {

Terminal::Terminal() : m_width(terminal_width(fileno(stderr))), m_last_output_s(now_s()) {}

void Terminal::clear_progress() {
  if (const size_t lines = std::exchange(m_lines_shown, 0)) {
    std::cerr << (lines > 1 ? fmt::format("\x1b[{}A\r\x1b[J", lines - 1) : "\r\x1b[K");
  }
}

void Terminal::redraw() {
  Strings lines = m_interim;
  lines.push_back(m_progress);
  for (std::string& line : lines) {
    line = printable(without_secrets(line, m_secrets));
  }
  clear_progress();
  // Turn off line wrapping while printing, because a wrapped line cannot be redrawn.
  std::cerr << fmt::format("\x1b[?7l{}\x1b[?7h", join(lines, "\n"));
  m_lines_shown = lines.size();
  m_last_output_s = now_s();
}

void Terminal::note(const std::string& text) {
  clear_progress();
  std::cerr << printable(without_secrets(text, m_secrets)) << '\n';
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
  // If the line is too long, cut the text and keep the time estimate.
  const size_t room = *m_width - std::min(*m_width, estimate.size() + 1);
  m_progress = without_secrets(text, m_secrets).substr(0, room) + estimate;
  redraw();
}

void Terminal::show_interim(const std::function<Table()>& make_table) {
  const double start_s = now_s();
  if (!m_width || start_s < m_next_interim_s) {
    return;
  }
  Table table = make_table();
  // Lines that have scrolled out of sight cannot be redrawn.
  const size_t room = std::max<size_t>(terminal_height(fileno(stderr)), 4) - 3;
  if (table.rows.size() > room) {
    table.rows = most_important_rows(table, room);
  }
  m_interim = split(render_aligned(table), '\n');
  redraw();
  // Redraw a slow table less often, so that drawing takes at most about 2% of the time.
  m_next_interim_s = now_s() + std::max(0.2, 50 * (now_s() - start_s));
}

void Terminal::print(const std::string& text) {
  m_interim.clear();
  clear_progress();
  // EPIPE is no error: a reader such as head closes the pipe once it has what it wants.
  if ((std::fwrite(text.data(), 1, text.size(), stdout) < text.size() ||
       std::fflush(stdout) != 0) &&
      errno != EPIPE) {
    throw_system_error("cannot write to standard output");
  }
}

bool Terminal::confirm(const std::string& question) {
  if (!terminal_width(fileno(stdin))) {
    return false;
  }
  note(question + " [y/N]");
  std::string answer;
  std::getline(std::cin, answer);
  return contains(Strings{"y", "yes"}, lower(trim(answer)));
}

void Terminal::error(const std::string& text) {
  clear_progress();
  std::cerr << "ablab: " << printable_lines(without_secrets(text, m_secrets)) << '\n';
}

}  // namespace ablab::cli
