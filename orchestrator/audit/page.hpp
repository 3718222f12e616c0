#pragma once

#include "base/text.hpp"

namespace ablab {

/// Lines are counted from 0.
struct PageTable {
  size_t header = 0;
  Strings titles;
  /// Each row's line and cells.
  std::vector<std::pair<size_t, Strings>> rows;
};

/// A text file, with the tables in it: Markdown's, HTML's with a row to a line, and columns that
/// are set apart by spaces, tabs, or in a .csv file by commas.
struct Page {
  std::string path;
  Strings lines;
  std::vector<PageTable> tables;
};

Page parse_page(std::string path, const std::string& text);

}  // namespace ablab
