#include "audit/documents.hpp"

#include <fmt/format.h>

#include <set>

#include "record/names.hpp"

namespace ablab {
namespace {

/// A figure is audited if the upstream's name or a result id appears within this many lines.
constexpr size_t k_name_reach = 2;
/// How many lines may separate a table from the id of the result that it is checked against. The
/// limit does not apply to a table with a verdict column.
constexpr size_t k_id_reach = 6;

constexpr const char* k_id = R"((?<!\d)20\d{6}-\d{6}-\w[\w-]{0,99}(?<!-))";

bool looks_pasted(const PageTable& table) {
  return has_text(lower(join(table.titles, " ")), "verdict");
}

/// The unit of a column's bare numbers, guessed from the column's title.
std::optional<Figure> unit_of(const std::string& title, const Strings& units) {
  for (const std::string& word : split_words(replace_pattern(title, R"([(\[,\])])", " "))) {
    if (const auto figures = find_figures("1 " + word, units); !figures.empty()) {
      return figures[0];
    }
  }
  if (!search(lower(title), R"(speed-?up|ratio\b)").empty()) {
    return Figure{Quantity::ratio, "1", 1};
  }
  const bool is_test = !search(lower(title), R"(\b(pp|tg) ?\d*\b)").empty();
  return is_test ? std::optional(Figure{Quantity::throughput, "1", 1}) : std::nullopt;
}

}  // namespace

DocumentAuditor::DocumentAuditor(const Strings& names) {
  std::ranges::transform(names, std::back_inserter(m_names), lower);
}

void DocumentAuditor::add(const Result& result, const std::string& doubt) {
  const Run& run = result.run;
  (doubt.empty() ? m_sound : m_doubtful).add(result);
  const Strings name = search(run.upstream, R"(([^/: ]{3,}?)(\.git)?/*\z)");
  if (!name.empty()) {
    add_unique(m_names, lower(name[1]));
  }
  FigurePool circumstances;
  circumstances.add_text(join(circumstances_of(result), "\n"));
  m_results.insert_or_assign(run.id, Stored{doubt, StoredTable(result), circumstances});
  for (const Metric& metric : run.metrics) {
    if (has_text(metric.unit, "/")) {
      add_unique(m_units, metric.unit);
    }
  }
}

std::map<size_t, std::string> DocumentAuditor::audit_ids(const Page& page,
                                                         std::vector<DocumentIssue>& places) const {
  std::map<size_t, std::string> ids;
  for (size_t line = 0; line < page.lines.size(); ++line) {
    for (const Strings& match : search_all(replace_all(page.lines[line], "\\", ""), k_id)) {
      // An id in a file name may have words appended, as in ID-report. Strip them until a stored id
      // is left. Never strip a number, since ID-2 is a different result from ID.
      std::string id = match[0];
      while (!m_results.contains(id) &&
             !search(id, R"(\A.{17,}[-_][A-Za-z][[:alnum:]]*\z)").empty()) {
        id.erase(id.find_last_of("-_"));
      }
      const auto stored = m_results.find(id);
      if (stored == m_results.end()) {
        places.push_back({page.path, line + 1, "unknown-result",
                          fmt::format("quotes {}, which is not stored here", match[0])});
        continue;
      }
      ids[line] = id;
      if (!stored->second.doubt.empty()) {
        places.push_back({page.path, line + 1, "quotes-doubtful-result",
                          fmt::format("quotes {}: {}", id, stored->second.doubt)});
      }
    }
  }
  return ids;
}

DocumentAuditor::Comparison DocumentAuditor::compare_table(
    const Page& page, const PageTable& table, const std::map<size_t, std::string>& ids) const {
  const auto cost = [](const Comparison& rows) {
    return std::pair(rows.empty(), std::ranges::count_if(rows, [](const auto& row) {
                       return row.second.has_value();
                     }));
  };
  Comparison best;
  // Try the nearest result id on each side of the table. ablab's own reports put the id above.
  const auto below = ids.upper_bound(table.header);
  for (const auto near : {below == ids.begin() ? ids.end() : std::prev(below), below}) {
    if (near == ids.end() ||
        (!looks_pasted(table) && (near->first + k_id_reach < table.header ||
                                  near->first > table.rows.back().first + k_id_reach))) {
      continue;
    }
    Comparison found;
    for (const auto& [line, cells] : table.rows) {
      const std::string& id = ids.contains(line) ? ids.at(line) : near->second;
      if (const auto difference = m_results.at(id).table.compare(table.titles, cells)) {
        found[line] = difference->empty()
                          ? std::nullopt
                          : std::optional<DocumentIssue>(
                                {page.path, line + 1, "table-differs",
                                 fmt::format("differs from {}, where {}", id, *difference)});
      }
    }
    best = cost(found) < cost(best) ? found : best;
  }
  return best;
}

bool DocumentAuditor::names_upstream(const std::string& text) const {
  const std::string words = lower(text);
  return std::ranges::any_of(m_names,
                             [&](const std::string& name) { return has_word(words, name); });
}

bool DocumentAuditor::is_attributed_in(const Page& page, size_t first, size_t end) const {
  for (size_t near = first; near < std::min(end, page.lines.size()); ++near) {
    if (names_upstream(page.lines[near]) || !search(page.lines[near], k_id).empty()) {
      return true;
    }
  }
  return false;
}

std::vector<Figure> DocumentAuditor::attributed_in_row(const PageTable& table, const Strings& cells,
                                                       bool all_columns) const {
  const bool has_own_column = names_upstream(join(table.titles, " "));
  std::vector<Figure> figures;
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string title = column < table.titles.size() ? table.titles[column] : "";
    std::vector<Figure> found = find_figures(cells[column], m_units);
    auto unit = unit_of(title, m_units);
    if (!unit && names_upstream(title) && !search(cells[column], R"(\.|\d\d)").empty()) {
      unit = Figure{Quantity::throughput, "1", 1};
    }
    if (found.empty() && unit && search(cells[column], "[A-Za-z]").empty()) {
      found = find_numbers(cells[column], unit->quantity);
      for (Figure& figure : found) {
        figure.value *= unit->value;
        figure.rounding *= unit->value;
        figure.decimal_factor = unit->decimal_factor;
      }
    }
    // A table may compare several projects, one in each column. Keep the figures of the upstream's
    // column. Keep other columns' ratios and percentages too, as they are relative to the upstream.
    std::ranges::copy_if(found, std::back_inserter(figures), [&](const Figure& figure) {
      const bool compares =
          figure.quantity == Quantity::ratio || figure.quantity == Quantity::percentage;
      return all_columns || names_upstream(title) || (has_own_column && compares);
    });
  }
  return figures;
}

std::vector<DocumentIssue> DocumentAuditor::audit(const Page& page) const {
  std::vector<DocumentIssue> places;
  const std::map<size_t, std::string> ids = audit_ids(page, places);
  std::map<size_t, std::vector<Figure>> attributed;
  for (const PageTable& table : page.tables) {
    const Comparison compared = compare_table(page, table, ids);
    const bool by_caption =
        !names_upstream(join(table.titles, " ")) && compared.empty() &&
        (is_attributed_in(page, table.header - std::min(table.header, k_name_reach + 1),
                          table.header) ||
         is_attributed_in(page, table.rows.back().first + 1,
                          table.rows.back().first + 1 + k_name_reach));
    attributed[table.header] = {};
    for (const auto& [line, cells] : table.rows) {
      const auto row = compared.find(line);
      const bool all_columns = by_caption || looks_pasted(table) || !compared.empty() ||
                               names_upstream(page.lines[line]);
      attributed[line] = row != compared.end() ? std::vector<Figure>{}
                                               : attributed_in_row(table, cells, all_columns);
      if (row != compared.end() && row->second) {
        places.push_back(*row->second);
      }
    }
    // This header line may really be prose. Erase its entry, so that the loop below checks it.
    if (names_upstream(page.lines[table.header]) && compared.empty()) {
      attributed.erase(table.header);
    }
  }
  for (size_t line = 0; line < page.lines.size(); ++line) {
    if (!attributed.contains(line) &&
        is_attributed_in(page, line - std::min(line, k_name_reach), line + k_name_reach + 1)) {
      attributed[line] = find_figures(page.lines[line], m_units);
    }
  }
  for (const auto& [line, figures] : attributed) {
    for (const Figure& figure : figures) {
      const auto is_circumstance = [&](const auto& id) {
        return m_results.at(id.second).circumstances.has(figure);
      };
      if (!m_sound.has(figure) && std::ranges::none_of(ids, is_circumstance)) {
        const bool doubtful = m_doubtful.has(figure);
        places.push_back(
            {page.path, line + 1, doubtful ? "figure-doubtful" : "figure-unrecorded",
             fmt::format("{} is in {}", figure.text,
                         doubtful ? "retracted or doubtful results only" : "no stored run")});
      }
    }
  }
  std::ranges::stable_sort(places, {}, &DocumentIssue::line);
  return places;
}

Strings DocumentAuditor::limits() {
  return {
      "Figures in pictures, in binary or UTF-16 files, in words, or with a decimal comma.",
      "Figures more than two lines from the upstream's name or a result's id, and outside a table "
      "that names it.",
      "Whether a figure is quoted for the right thing. It passes if any sound result has it, as "
      "rounded, so a short one such as 5% often passes by chance.",
      "Figures that were worked out from stored ones, or measured with another tool. They are "
      "listed as unrecorded."};
}

}  // namespace ablab
