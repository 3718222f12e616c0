#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iconv.h>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <numeric>
#include <sstream>

namespace ablab {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

bool is_alphanumeric(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

Strings split_words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  Strings words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string trim(std::string_view text) {
  constexpr std::string_view k_blank = " \t\r\n";
  const size_t first = text.find_first_not_of(k_blank);
  if (first == std::string_view::npos) {
    return {};
  }
  return std::string(text.substr(first, text.find_last_not_of(k_blank) - first + 1));
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  boost::algorithm::replace_all(text, from, to);
  return text;
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool has_word(std::string_view text, std::string_view word) {
  const auto joins = [&](size_t place) {
    return place < text.size() &&
           (is_alphanumeric(text[place]) || has_text("_+@", text.substr(place, 1)));
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!joins(at - 1) && !joins(at + word.size())) {
      return true;
    }
  }
  return false;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string indented_tail(std::string_view text, size_t count) {
  constexpr size_t k_longest_line = 400;
  const Strings lines = split(trim(text), '\n');
  std::string tail;
  for (size_t i = lines.size() - std::min(count, lines.size()); i < lines.size(); ++i) {
    tail += fmt::format("  {}\n", printable(lines[i].substr(0, k_longest_line)));
  }
  return tail;
}

std::string list_some(const Strings& items, size_t max_count) {
  if (items.size() <= max_count) {
    return join(items, ", ");
  }
  const Strings shown(items.begin(), items.begin() + static_cast<ptrdiff_t>(max_count));
  return fmt::format("{} and {} more", join(shown, ", "), items.size() - max_count);
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggest(std::string_view wrong, const Strings& valid) {
  const auto distance = [&](const std::string& name) {
    return edit_distance(lower(wrong), lower(name));
  };
  const auto nearest = std::ranges::min_element(valid, {}, distance);
  if (nearest == valid.end()) {
    return "There are none to choose from.";
  }
  if (distance(*nearest) <= std::max<size_t>(2, wrong.size() / 3)) {
    return fmt::format("Did you mean '{}'?", *nearest);
  }
  return fmt::format("Choose from: {}.", list_some(valid, 40));
}

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
      return is_alphanumeric(letter) || has_text("_-+=/.,:@%", {&letter, 1});
    });
    quoted.push_back(plain ? word : fmt::format("'{}'", replace_all(word, "'", "'\\''")));
  }
  return join(quoted, " ");
}

std::string printable(std::string_view text) {
  std::string result = printable_lines(std::string(text));
  std::ranges::replace_if(
      result, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  return result;
}

std::string printable_lines(const std::string& text) {
  return replace_pattern(text, R"([\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f])", " ");
}

std::string without_byte_order_mark(const std::string& bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    std::string utf16 = bytes;
    std::string utf8(2 * bytes.size(), '\0');
    char* in = utf16.data();
    char* out = utf8.data();
    size_t in_left = utf16.size();
    size_t out_left = utf8.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    return in_left == 0 ? utf8.erase(utf8.size() - out_left) : bytes;
  }
  return bytes.starts_with("\xef\xbb\xbf") ? bytes.substr(3) : bytes;
}

std::string slug(std::string_view text) {
  constexpr size_t k_longest = 60;
  const std::string result = join(
      split_words(replace_pattern(std::string(text.substr(0, k_longest)), "[^A-Za-z0-9_]", " ")),
      "-");
  return result.empty() ? "x" : result;
}

}  // namespace ablab
