#pragma once

#include "base/text.hpp"

namespace ablab {

/// A table in a page. Lines are counted from 0.
struct PageTable {
  size_t header = 0;
  Strings titles;
  /// Each row's line and cells.
  std::vector<std::pair<size_t, Strings>> rows;
};

/// A text file and its tables. It recognises Markdown tables, HTML tables with one row per line,
/// and columns that are separated by spaces, tabs or, in a .csv file, commas.
struct Page {
  std::string path;
  Strings lines;
  std::vector<PageTable> tables;
};

Page parse_page(std::string path, const std::string& text);

}  // namespace ablab
