#pragma once

#include "audit/figures.hpp"

namespace ablab {

/// A result's rows, for checking a pasted copy of any of its tables.
class StoredTable {
public:
  explicit StoredTable(const Result& result);

  /// Compares one pasted row with the stored rows. Returns nothing if no stored row corresponds to
  /// it, and "" if its figures are correct. Otherwise returns the stored row as text.
  std::optional<std::string> compare(const Strings& titles, const Strings& cells) const;

private:
  struct Line {
    /// A pasted row must contain all of these words to match this row.
    Strings labels;
    /// Each word has the values allowed in a column with that word in its title. First match wins.
    std::vector<std::pair<std::string, std::vector<double>>> by_title;
    /// What any other column may hold.
    std::vector<double> figures;
    /// The row's verdict, both as JSON spells it and as reports do.
    Strings verdicts;
    std::string text;

    bool agrees_with(const Strings& titles, const Strings& cells) const;
  };

  static Line line_of(const Run& run, const Row& row);

  /// The rows, by the name of their test.
  std::map<std::string, std::vector<Line>> m_lines;
};

}  // namespace ablab
