#pragma once

#include "audit/figures.hpp"

namespace ablab {

/// A stored result's rows. Used to check a table that was copied from a report into a document.
class StoredTable {
public:
  explicit StoredTable(const Result& result);

  /// Checks one row of a document's table. Returns "" if the row is correct, and the stored row as
  /// text if the two differ. Returns nothing if there is no corresponding stored row.
  std::optional<std::string> compare(const Strings& titles, const Strings& cells) const;

private:
  struct Line {
    /// A pasted row must contain all of these words to match this row.
    Strings labels;
    /// Pairs of a word, such as "delta", and the values allowed in a column with that word in its
    /// title. If a title contains several of the words, the earliest pair applies.
    std::vector<std::pair<std::string, std::vector<double>>> by_title;
    /// The values allowed in a column that `by_title` does not cover.
    std::vector<double> figures;
    /// The row's verdict in two spellings: that of the JSON and that of the reports.
    Strings verdicts;
    std::string text;

    bool agrees_with(const Strings& titles, const Strings& cells) const;
  };

  static Line line_of(const Run& run, const Row& row);

  /// The rows, by the name of their test.
  std::map<std::string, std::vector<Line>> m_lines;
};

}  // namespace ablab
