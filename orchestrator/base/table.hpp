#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

enum class Align { left, right };

/// Where a column goes when a wide table is split into an upper and a lower table.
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
  /// Each row's priority; empty if all are equal. If space is short, low-priority rows are dropped.
  std::vector<int> priorities;
};

Table without_empty_columns(const Table& table);
/// The `count` rows of the highest priority, highest first.
std::vector<Strings> most_important_rows(const Table& table, size_t count);

/// Breaks the text at spaces. Only a word that is longer than `width` sticks out.
std::string wrap(const std::string& text, size_t width, const std::string& first_indent,
                 const std::string& indent);

std::string render_aligned(const Table& table);
/// Renders one table if it fits in `width` characters. Otherwise splits it into two tables.
std::string render_folded(const Table& table, size_t width);

}  // namespace ablab
