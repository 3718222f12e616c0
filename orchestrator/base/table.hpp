#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

enum class Align { left, right };

/// Which of the two tables a column goes to, when a table that is too wide is split in two.
enum class Fold { both, upper, lower };

struct Column {
  std::string title;
  Align align = Align::left;
  Fold fold = Fold::both;
};

/// Plain text in a grid. Each renderer escapes it as its format needs.
struct Table {
  std::vector<Column> columns;
  std::vector<Strings> rows;
  /// One priority per row, or empty if all are equal. If space is short, the highest stay.
  std::vector<int> priorities;
};

Table without_empty_columns(const Table& table);
/// The `count` rows of the highest priority, highest first.
std::vector<Strings> most_important_rows(const Table& table, size_t count);

/// Breaks the text at spaces. Only a word that is longer than `width` sticks out.
std::string wrap(const std::string& text, size_t width, const std::string& first_indent,
                 const std::string& indent);

std::string render_aligned(const Table& table);
/// As one table if it fits in `width` columns, or else as two.
std::string render_folded(const Table& table, size_t width);

}  // namespace ablab
