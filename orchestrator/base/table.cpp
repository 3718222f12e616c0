#include "base/table.hpp"
#include <map>

namespace ablab {
namespace {

size_t display_width(const std::string& utf8) {
  return static_cast<size_t>(
      std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; }));
}

template <typename Keep>
Table with_columns(const Table& table, const Keep& keep) {
  Table result{{}, std::vector<Strings>(table.rows.size()), table.priorities};
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (keep(column)) {
      result.columns.push_back(table.columns[column]);
      for (size_t row = 0; row < table.rows.size(); ++row) {
        result.rows[row].push_back(table.rows[row][column]);
      }
    }
  }
  return result;
}

}  // namespace

Table without_empty_columns(const Table& table) {
  return with_columns(table, [&](size_t column) {
    return std::ranges::any_of(table.rows,
                               [&](const Strings& row) { return !row[column].empty(); });
  });
}

std::vector<Strings> most_important_rows(const Table& table, size_t count) {
  std::multimap<int, const Strings*, std::greater<>> by_priority;
  for (size_t row = 0; row < table.rows.size(); ++row) {
    by_priority.emplace(table.priorities.empty() ? 0 : table.priorities[row], &table.rows[row]);
  }
  std::vector<Strings> rows;
  for (auto next = by_priority.begin(); next != by_priority.end() && rows.size() < count; ++next) {
    rows.push_back(*next->second);
  }
  return rows;
}

std::string wrap(const std::string& text, size_t width, const std::string& first_indent,
                 const std::string& indent) {
  std::string wrapped = first_indent;
  size_t column = first_indent.size();
  bool is_first = true;
  for (const std::string& word : split(text, ' ')) {
    if (!std::exchange(is_first, false)) {
      const bool fits = column + 1 + display_width(word) <= width;
      wrapped += fits ? " " : "\n" + indent;
      column = fits ? column + 1 : indent.size();
    }
    wrapped += word;
    column += display_width(word);
  }
  return wrapped + "\n";
}

std::string render_folded(const Table& table, size_t width) {
  std::string whole = render_aligned(table);
  const auto fits = [&](const std::string& line) { return display_width(line) <= width; };
  if (std::ranges::all_of(split(whole, '\n'), fits)) {
    return whole;
  }
  const auto without = [&](Fold fold) {
    return render_aligned(
        with_columns(table, [&](size_t column) { return table.columns[column].fold != fold; }));
  };
  return without(Fold::lower) + "\n" + without(Fold::upper);
}

std::string render_aligned(const Table& table) {
  std::vector<Strings> lines{transformed(table.columns, &Column::title)};
  append(lines, table.rows);

  std::vector<size_t> widths(table.columns.size());
  for (const Strings& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(line[i]));
    }
  }

  std::string text;
  for (const Strings& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - display_width(line[i]), ' ');
      const bool right = table.columns[i].align == Align::right;
      text += right ? padding + printable(line[i]) : printable(line[i]) + padding;
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace ablab
