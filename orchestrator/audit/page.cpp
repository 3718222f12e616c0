#include "audit/page.hpp"

namespace ablab {
namespace {

/// Splits a line into table cells. Fewer than two cells mean that the line is not a table row.
Strings cells_of(const std::string& line, bool is_csv) {
  std::string marked = replace_pattern(trim(line), R"(\A[>/#*]{1,8}  )", "");
  if (has_text(marked, "</t")) {
    marked = replace_pattern(replace_pattern(marked, "</t[dh]>", "\x1f"), "<[^>]*>", "");
  } else if (!search(marked, R"((?<!\\)\|)").empty()) {
    marked = replace_pattern(replace_pattern(marked, R"(\A\s*\|)", ""), R"((?<!\\)\|)", "\x1f");
  } else {
    marked = replace_pattern(trim(marked),
                             is_csv ? R"(,(?=(?:[^"]*"[^"]*")*[^"]*\z))" : R"(\t+| {2,})", "\x1f");
  }
  Strings cells = split(marked, '\x1f');
  std::ranges::transform(cells, cells.begin(), trim);
  return cells;
}

}  // namespace

Page parse_page(std::string path, const std::string& text) {
  constexpr size_t k_longest_row = 4000;
  Page page{std::move(path), split(replace_all(text, "\r", ""), '\n'), {}};
  bool open = false;
  for (size_t line = 0; line < page.lines.size(); ++line) {
    const std::string& words = page.lines[line];
    const Strings cells =
        words.size() > k_longest_row ? Strings{} : cells_of(words, page.path.ends_with(".csv"));
    if (cells.size() >= 2 && !open) {
      page.tables.push_back({line, cells, {}});
    } else if (cells.size() >= 2 && words.find_first_not_of("-:|+= ") != std::string::npos) {
      page.tables.back().rows.emplace_back(line, cells);
    }
    open = cells.size() >= 2;
  }
  std::erase_if(page.tables, [](const PageTable& table) { return table.rows.empty(); });
  return page;
}

}  // namespace ablab
