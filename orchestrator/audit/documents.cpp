#include "audit/documents.hpp"

#include <fmt/format.h>

#include <set>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

/// In lines: how far a name reaches, and how far from its id a table may stand that does not look
/// like ablab's.
constexpr size_t k_name_reach = 2;
constexpr size_t k_id_reach = 6;

bool has_word(const std::string& text, const std::string& word) {
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    const auto joins = [&](size_t place) {
      return place < text.size() && (std::isalnum(static_cast<unsigned char>(text[place])) != 0 ||
                                     has_text("_+@", text.substr(place, 1)));
    };
    if (!joins(at - 1) && !joins(at + word.size())) {
      return true;
    }
  }
  return false;
}

/// What a column's bare numbers are, by its title.
std::optional<Figure> unit_of(const std::string& title, const Strings& units) {
  for (const std::string& word : split_words(replace_pattern(title, R"([(\[,\])])", " "))) {
    if (const auto figures = find_figures("1 " + word, units); !figures.empty()) {
      return figures[0];
    }
  }
  const bool is_ratio = !search(lower(title), R"(speed-?up|ratio\b)").empty();
  return is_ratio ? std::optional(Figure{Quantity::ratio, "1", 1}) : std::nullopt;
}

std::optional<size_t> place_of(const std::vector<Figure>& figures, std::optional<double> stored) {
  const auto found = std::ranges::find_if(
      figures, [&](const Figure& figure) { return stored && figure.matches(*stored); });
  return found == figures.end() ? std::nullopt : std::optional<size_t>(found - figures.begin());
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
  Stored& stored = m_results[run.id];
  stored.doubt = doubt;
  for (const Row& row : result.analysis.rows) {
    const Cell& cell = run.cells[row.cell];
    const Metric& metric = run.metrics[row.metric];
    if (metric.name != k_peak_memory) {
      stored.rows.push_back(
          {{cell.test},
           {static_cast<double>(row.estimate.pairs)},
           row.baseline,
           row.value,
           name_of(row.verdict),
           fmt::format("{} → {}, {} {}, {}", figure_text(row, row.baseline),
                       figure_text(row, row.value), format_change(row.estimate.delta.value_or(0)),
                       interval_text(row.estimate), name_of(row.verdict))});
      if (varies(run, &Cell::tier)) {
        stored.rows.back().labels.push_back(cell.tier);
      }
      std::string settings = parameters_text(cell);
      settings += row.prediction ? " " + prediction_text(*row.prediction) : "";
      for (const Figure& figure : find_numbers(settings, Quantity::throughput)) {
        stored.rows.back().figures.push_back(figure.value);
      }
    }
    if (has_text(metric.unit, "/")) {
      add_unique(m_units, metric.unit);
    }
    // Peak memory stands on the lines of the rows before it.
    for (size_t back = 1;
         back <=
         (metric.name == k_peak_memory ? std::min(run.metrics.size() - 1, stored.rows.size()) : 1);
         ++back) {
      for (const auto& figure : figures_of(run, row)) {
        stored.rows[stored.rows.size() - back].figures.push_back(figure.second);
      }
    }
  }
}

std::map<size_t, std::string> DocumentAuditor::audit_ids(const Page& page,
                                                         std::vector<Place>& places) const {
  std::map<size_t, std::string> ids;
  for (size_t line = 0; line < page.lines.size(); ++line) {
    for (const Strings& match : search_all(replace_all(page.lines[line], "\\", ""),
                                           R"((?<!\d)20\d{6}-\d{6}-\w+(?:-\w+)*)")) {
      const auto stored = m_results.find(match[0]);
      if (stored == m_results.end()) {
        places.push_back({page.path, line + 1, "unknown-result",
                          fmt::format("quotes {}, which is not stored here", match[0])});
        continue;
      }
      ids[line] = match[0];
      if (!stored->second.doubt.empty()) {
        places.push_back({page.path, line + 1, "quotes-doubtful-result",
                          fmt::format("quotes {}: {}", match[0], stored->second.doubt)});
      }
    }
  }
  return ids;
}

std::optional<std::vector<Place>> DocumentAuditor::compare_table(const Page& page,
                                                                 const PageTable& table,
                                                                 const std::string& id) const {
  std::optional<std::vector<Place>> places;
  for (const auto& [line, cells] : table.rows) {
    const std::string text = replace_all(join(cells, " | "), "\\", "");
    std::vector<Figure> figures;
    for (const std::string& cell : cells) {
      // A cell with other words is a name, such as "llama 7B" or "tg128 @ d4096".
      if (search(cell, R"(\A[\s\[(*]*[A-Za-z])").empty()) {
        append(figures, find_numbers(cell, Quantity::throughput));
      }
    }
    const Strings verdict = search(text, R"(\| (better|worse|same|undecided)\b)");
    const auto agrees = [&](const StoredRow& row) {
      const auto is_stored = [&](const Figure& figure) {
        return std::ranges::any_of(row.figures, [&](double one) { return figure.matches(one); });
      };
      const auto baseline = place_of(figures, row.baseline);
      const auto value = place_of(figures, row.value);
      return std::ranges::all_of(figures, is_stored) &&
             (!baseline || !value || baseline <= value) &&
             (verdict.empty() || verdict[1] == row.verdict);
    };
    std::vector<const StoredRow*> named;
    for (const StoredRow& row : m_results.at(id).rows) {
      if (std::ranges::all_of(row.labels,
                              [&](const auto& label) { return has_word(text, label); })) {
        named.push_back(&row);
      }
    }
    if (named.empty()) {
      continue;
    }
    places = places.value_or(std::vector<Place>{});
    if (std::ranges::none_of(named, [&](const StoredRow* row) { return agrees(*row); })) {
      places->push_back({page.path, line + 1, "table-differs",
                         fmt::format("differs from {}, where {} is {}", id,
                                     join(named[0]->labels, " on "), named[0]->text)});
    }
  }
  return places;
}

bool DocumentAuditor::names_upstream(const std::string& text) const {
  const std::string words = lower(text);
  return std::ranges::any_of(m_names,
                             [&](const std::string& name) { return has_word(words, name); });
}

bool DocumentAuditor::is_near_name(const Page& page, size_t line) const {
  const size_t end = std::min(line + k_name_reach + 1, page.lines.size());
  for (size_t near = line - std::min(line, k_name_reach); near < end; ++near) {
    if (names_upstream(page.lines[near])) {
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
    if (!unit && names_upstream(title) && has_text(cells[column], ".")) {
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
    // Beside the upstream's column, the others are somebody else's, but a comparison is of both.
    std::ranges::copy_if(found, std::back_inserter(figures), [&](const Figure& figure) {
      const bool compares =
          figure.quantity == Quantity::ratio || figure.quantity == Quantity::percentage;
      return all_columns || names_upstream(title) || (has_own_column && compares);
    });
  }
  return figures;
}

std::vector<Place> DocumentAuditor::audit(const Page& page) const {
  std::vector<Place> places;
  const std::map<size_t, std::string> ids = audit_ids(page, places);
  std::map<size_t, std::vector<Figure>> attributed;
  for (const PageTable& table : page.tables) {
    // A report's id stands above its table, and people often put it below.
    const bool looks_pasted = has_text(lower(join(table.titles, " ")), "verdict");
    const size_t last = table.rows.back().first;
    std::optional<std::vector<Place>> best;
    const auto below = ids.upper_bound(table.header);
    for (const auto id : {below == ids.begin() ? ids.end() : std::prev(below), below}) {
      if (id != ids.end() && (looks_pasted || (id->first + k_id_reach >= table.header &&
                                               id->first <= last + k_id_reach))) {
        const auto found = compare_table(page, table, id->second);
        best = found && (!best || found->size() < best->size()) ? found : best;
      }
    }
    append(places, best.value_or(std::vector<Place>{}));
    const bool by_caption =
        !names_upstream(join(table.titles, " ")) && table.header > 0 &&
        is_near_name(page, table.header - std::min(table.header, k_name_reach + 1));
    attributed[table.header] = {};
    for (const auto& [line, cells] : table.rows) {
      const bool all_columns =
          by_caption || (looks_pasted && !best) || names_upstream(page.lines[line]);
      attributed[line] =
          best ? std::vector<Figure>{} : attributed_in_row(table, cells, all_columns);
    }
    // What looked like a header may have been the first of some lines of prose.
    if (names_upstream(page.lines[table.header]) && !best) {
      attributed.erase(table.header);
    }
  }
  for (size_t line = 0; line < page.lines.size(); ++line) {
    if (!attributed.contains(line) && is_near_name(page, line)) {
      attributed[line] = find_figures(page.lines[line], m_units);
    }
  }
  for (const auto& [line, figures] : attributed) {
    for (const Figure& figure : figures) {
      if (!m_sound.has(figure)) {
        const bool doubtful = m_doubtful.has(figure);
        places.push_back(
            {page.path, line + 1, doubtful ? "figure-doubtful" : "figure-unrecorded",
             fmt::format("{} is in {}", figure.text,
                         doubtful ? "retracted or doubtful results only" : "no stored run")});
      }
    }
  }
  std::ranges::stable_sort(places, {}, &Place::line);
  return places;
}

Strings DocumentAuditor::limits() {
  return {
      "Figures in pictures, in binary or UTF-16 files, in words, or with a decimal comma.",
      "Figures more than two lines from the upstream's name, and outside a table that names it.",
      "Whether a figure is quoted for the right thing. It passes if any sound result has it, as "
      "rounded, so a short one such as 5% often passes by chance.",
      "Figures that were worked out from stored ones, or measured with another tool. They are "
      "listed as unrecorded."};
}

}  // namespace ablab
