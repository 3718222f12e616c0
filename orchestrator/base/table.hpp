#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
};

/// Plain text in a grid. Each renderer escapes it as its format needs.
struct Table {
  std::vector<Column> columns;
  std::vector<Strings> rows;
};

Table without_empty_columns(const Table& table);
std::string render_aligned(const Table& table);

}  // namespace ablab
