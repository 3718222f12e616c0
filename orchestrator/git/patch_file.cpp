#include "git/patch_file.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"

namespace ablab::git {
namespace {

constexpr const char* k_cover_subject = R"(^Subject: \[[^\]]*\b0+/\d+\])";
/// How many context lines may be missing at a hunk's end. Editors strip a file's last blank lines.
constexpr size_t k_max_lost_context = 2;

bool matches(const std::string& line, const char* pattern) {
  return !search(line, pattern).empty();
}

class PatchParser {
public:
  explicit PatchParser(const std::string& text) : m_lines(split(text, '\n')) {}

  PatchSeries parse() {
    while (m_at < m_lines.size()) {
      if (starts_diff() && !m_in_cover_letter) {
        read_diff();
      } else {
        read_other_line();
      }
    }
    return std::move(m_series);
  }

private:
  const std::string& line(size_t ahead = 0) const {
    static const std::string k_past_the_end;
    return m_at + ahead < m_lines.size() ? m_lines[m_at + ahead] : k_past_the_end;
  }

  [[noreturn]] void fail(const std::string& complaint) const {
    throw OperationError(fmt::format("line {} {}", m_at + 1, complaint));
  }

  bool starts_names() const { return line().starts_with("--- ") && line(1).starts_with("+++ "); }
  bool starts_diff() const { return line().starts_with("diff --git ") || starts_names(); }

  void read_other_line() {
    if (matches(line(), R"(\AFrom \S+ +\w{3} \w{3} +\d+ \d\d:|\Acommit [0-9a-f]{7,}\b)")) {
      m_in_message = m_starts_step = m_has_commits = true;
      m_in_cover_letter = false;
    }
    m_in_cover_letter |= matches(line(), k_cover_subject);
    if (!m_in_message) {
      refuse_left_out_change();
    }
    ++m_at;
  }

  void refuse_left_out_change() const {
    if (matches(line(), R"(\A(Only in .*: |(Binary files|Files|Symbolic links) .* and .* differ|)"
                        R"(File .* is a .* while file ))")) {
      fail(
          fmt::format("says '{}', so the patch lacks that change. Make it with 'git diff --binary' "
                      "or 'diff -ruN', or delete the line if the file does not matter.",
                      printable(line().substr(0, 200))));
    }
    if (line().starts_with("@@ -") || line().starts_with("diff --cc ")) {
      fail(
          "starts a hunk that has no file, or the diff of a merge. Make the patch again with "
          "'git diff A B'.");
    }
  }

  void read_diff() {
    FileDiff diff;
    m_in_message = false;
    const std::string git_header = read_git_header(diff);
    std::string name = git_header.substr(0, git_header.find('\n'));
    diff.text = git_header;
    if (starts_names()) {
      diff.in_place &= !line().starts_with("--- /dev/null");
      name = git_header.empty() ? line(1).substr(0, line(1).find('\t')) : name;
      if (!git_header.empty() && compares_other_paths(git_header)) {
        m_series.compares_folders = true;
        // The "diff --git" header names two different paths, which git would take for a rename. So
        // drop the header, unless it is needed to change the file's mode.
        diff.text = matches(git_header, R"(^old mode )") ? diff.text : "";
      }
      diff.text += fmt::format("{}\n{}\n", line(), line(1));
      m_at += 2;
      while (line().starts_with("@@ -")) {
        read_hunk(diff);
      }
      refuse_stray_lines();
    }
    place(std::move(diff), git_header, name);
  }

  /// Reads the lines from `diff --git` up to the `---` line, including any binary content.
  std::string read_git_header(FileDiff& diff) {
    if (!line().starts_with("diff --git ")) {
      return {};
    }
    std::string header = m_lines[m_at++] + "\n";
    while (matches(line(), R"(\A((old|new|deleted file|new file) mode |(rename|copy) (from|to) |)"
                           R"((dis)?similarity index |index |Binary files |GIT binary patch))")) {
      header += m_lines[m_at++] + "\n";
    }
    while (line().starts_with("literal ") || line().starts_with("delta ")) {
      while (!trim(line()).empty()) {
        header += m_lines[m_at++] + "\n";
      }
      header += "\n";
      ++m_at;
    }
    diff.is_moved = matches(header, "^(rename|copy) ");
    diff.in_place = !matches(header, R"(^(new file|rename|copy) )");
    if (const Strings ids = search(header, R"(^index ([0-9a-f]+)\.\.([0-9a-f]+))"); !ids.empty()) {
      diff.old_blob = ids[1];
      diff.new_blob = ids[2];
    }
    return header;
  }

  bool compares_other_paths(const std::string& git_header) const {
    const auto path_in = [](const std::string& names) {
      return replace_pattern(trim(names.substr(4)), R"(\A"?[^/]*/)", "");
    };
    return !matches(git_header, R"(^(new file|deleted file|rename|copy) )") &&
           path_in(line()) != path_in(line(1));
  }

  void read_hunk(FileDiff& diff) {
    const Strings counts = search(line(), R"(\A@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@)");
    if (counts.empty()) {
      fail("is not the header of a hunk. Make the patch again.");
    }
    size_t old_left = counts[1].empty() ? 1 : std::stoul(counts[1]);
    size_t new_left = counts[2].empty() ? 1 : std::stoul(counts[2]);
    diff.in_place &= !line().starts_with("@@ -0,0 ");
    diff.text += m_lines[m_at++] + "\n";
    BareHunk changed;
    bool has_context = false;
    char sign = '@';
    for (; old_left + new_left > 0 || line().starts_with('\\'); ++m_at) {
      const bool lost_only_context =
          sign == ' ' && old_left == new_left && old_left <= k_max_lost_context;
      sign = line().empty() || line() == "\r" ? ' ' : line()[0];
      const size_t old_lines = sign == ' ' || sign == '-' ? 1 : 0;
      const size_t new_lines = sign == ' ' || sign == '+' ? 1 : 0;
      if ((m_at >= m_lines.size() && !lost_only_context) || old_lines > old_left ||
          new_lines > new_left || (old_lines + new_lines == 0 && sign != '\\')) {
        fail(
            "does not fit the line counts of its hunk, so the patch was cut or edited. Make it "
            "again.");
      }
      old_left -= old_lines;
      new_left -= new_lines;
      has_context |= sign == ' ';
      if (sign == '-' || sign == '+') {
        (sign == '-' ? changed.removed : changed.added) += line().substr(1) + "\n";
      }
      diff.text += line() + "\n";
    }
    if (!has_context) {
      diff.bare_hunks.push_back(std::move(changed));
    }
  }

  /// Fails if + or - lines follow the end of a hunk. That happens when a patch is edited by hand.
  void refuse_stray_lines() {
    for (; m_at < m_lines.size() && !starts_diff() && !matches(line(), R"(\A---? ?\r?\z)") &&
           matches(line(), R"(\A([-+ \\]|\r?\z))");
         ++m_at) {
      if (line().starts_with('+') || line().starts_with('-')) {
        fail(
            "lies past the end of its hunk, so its change would be lost. Make the patch again, or "
            "correct the counts in the hunk's header.");
      }
    }
  }

  /// Adds the diff to the current step (one commit of the series), or starts a new step. Patches
  /// joined with `cat` have no separator, so a file's second appearance also starts a new step.
  void place(FileDiff diff, const std::string& git_header, const std::string& name) {
    const Strings moved =
        search(git_header, R"re(^(rename|copy) from "?(.*?)"?\r?\n\w+ to "?(.*?)"?$)re");
    const Strings same = search(name, R"re(\Adiff --git (?:"?\w/)?(.*?)"? (?:"?\w/)?\1"?\r?\z)re");
    const std::string to = !moved.empty() ? moved[3] : (same.empty() ? name : same[1]);
    const std::string from = !moved.empty() && moved[1] == "rename" ? moved[2] : to;
    if (std::exchange(m_starts_step, false) ||
        (!m_has_commits && (m_touched.contains(from) || m_touched.contains(to)))) {
      m_series.steps.emplace_back();
      m_touched.clear();
    }
    m_touched.insert({from, to});
    m_series.steps.back().push_back(std::move(diff));
  }

  Strings m_lines;
  size_t m_at = 0;
  PatchSeries m_series;
  /// The files that the current step changes.
  std::set<std::string> m_touched;
  bool m_starts_step = true;
  bool m_has_commits = false;
  bool m_in_message = false;
  bool m_in_cover_letter = false;
};

}  // namespace

Strings readings_of(const std::string& bytes) {
  std::string text = without_byte_order_mark(bytes);
  // A patch that was copied from a terminal has trailing spaces on every line.
  if (matches(text, R"(^\+\+\+ .* $)")) {
    text = replace_pattern(text, " +$", "");
  }
  // CRLF in the header lines means that an editor converted the whole patch. The files to patch may
  // use LF or CRLF, so return a version of the patch for each case.
  if (!matches(text, R"(^(@@ .*@@|\+\+\+ |diff --git )[^\r\n]*\r\n)") ||
      matches(text, R"(^(\+\+\+ |diff --git )[^\r\n]*\n)")) {
    return {text.ends_with('\n') ? text : text + "\n"};
  }
  text += text.ends_with('\n') ? "" : "\r\n";
  return {replace_all(text, "\r\n", "\n"),
          replace_pattern(text, R"(^((?:diff |index |--- |\+\+\+ |@@ )[^\r\n]*)\r\n)", "$1\n")};
}

PatchSeries parse_patch(const std::string& text) {
  return PatchParser(text).parse();
}

bool is_cover_letter(const std::string& bytes) {
  const std::string text = without_byte_order_mark(bytes);
  return matches(text, k_cover_subject) && search_all(text, "^Subject: ").size() == 1;
}

}  // namespace ablab::git
