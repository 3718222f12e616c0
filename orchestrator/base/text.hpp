#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ablab {

using Strings = std::vector<std::string>;

/// Keeps empty parts, except at the end: "a,,b," gives {"a", "", "b"}.
Strings split(std::string_view text, char separator);
Strings split_words(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool has_text(std::string_view text, std::string_view part);
/// Whether `word` occurs as a whole word. + and @ count as letters, so pp512 is not in pp512+tg128.
bool has_word(std::string_view text, std::string_view word);
bool is_digits(std::string_view text);

/// The capture groups of the first match of a Perl-style pattern, with the whole match at index 0;
/// empty when nothing matches. Throws std::runtime_error for a malformed pattern.
Strings search(const std::string& text, const std::string& pattern);
/// Like search(), for every match.
std::vector<Strings> search_all(const std::string& text, const std::string& pattern);
/// A pattern that matches just this text.
std::string literal_pattern(const std::string& text);
/// The offsets of a match in a text, and of the match's first capture group.
struct Capture {
  size_t match_start = 0;
  size_t start = 0;
  size_t end = 0;
  size_t match_end = 0;
  std::string label;
};
/// Finds every match. The group whose name is given by `label`, if any, fills Capture::label. The
/// first of the other groups gives Capture::start and Capture::end.
std::vector<Capture> find_captures(const std::string& text, const std::string& pattern,
                                   const char* label = "");
std::string replace_pattern(const std::string& text, const std::string& pattern,
                            const std::string& replacement);

/// The last `count` lines, each indented by two spaces.
std::string indented_tail(std::string_view text, size_t count);

/// "a, b, c and 4 more".
std::string list_some(const Strings& items, size_t max_count);
/// "1 pair", "2 pairs".
std::string count_of(size_t count, std::string_view noun);

/// A sentence that suggests the valid name closest to `wrong`. If none is close, it lists them all.
std::string suggest(std::string_view wrong, const Strings& valid);

/// Joins the words, quoted as a shell would need them. For display: ablab never starts a shell.
std::string shell_words(const Strings& words);

/// Replaces control characters with spaces, so that untrusted text cannot break a line or control a
/// terminal.
std::string printable(std::string_view text);

/// Like printable(), but keeps line breaks and tabs.
std::string printable_lines(const std::string& text);
/// Removes terminal colour escape sequences.
std::string without_colours(const std::string& text);
/// Removes a byte order mark, and converts the text to UTF-8 if the mark says that it is UTF-16.
std::string without_byte_order_mark(const std::string& bytes);
/// A name that is safe as one component of a path.
std::string slug(std::string_view text);

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename Item>
void add_unique(std::vector<Item>& list, const Item& item) {
  if (!contains(list, item)) {
    list.push_back(item);
  }
}

/// The result of `function` for each item. `function` may be a pointer to a member.
template <typename Range, typename Function>
auto transformed(const Range& range, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, decltype(*range.begin())>>> results;
  std::ranges::transform(range, std::back_inserter(results), function);
  return results;
}

}  // namespace ablab
