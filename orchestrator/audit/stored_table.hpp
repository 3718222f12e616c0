#pragma once

#include "audit/figures.hpp"

namespace ablab {

/// A result's rows, for checking a pasted copy of any of its tables.
class StoredTable {
public:
  explicit StoredTable(const Result& result);

  /// Nothing if the line is none of its rows, and empty if it agrees with one. Otherwise, what the
  /// row really says.
  std::optional<std::string> compare(const Strings& titles, const Strings& cells) const;

private:
  struct Line {
    /// A pasted line must hold all of these words to be this one.
    Strings labels;
    /// What a column may hold if its title has this word. The first that fits counts.
    std::vector<std::pair<std::string, std::vector<double>>> by_title;
    /// What any other column may hold.
    std::vector<double> figures;
    /// As JSON has it, and as reports word it.
    Strings verdicts;
    std::string text;

    bool agrees_with(const Strings& titles, const Strings& cells) const;
  };

  static Line line_of(const Run& run, const Row& row);

  /// By test.
  std::map<std::string, std::vector<Line>> m_lines;
};

}  // namespace ablab
