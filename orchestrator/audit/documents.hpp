#pragma once

#include "audit/figures.hpp"
#include "audit/page.hpp"

namespace ablab {

struct Place {
  std::string path;
  /// Counted from 1.
  size_t line = 0;
  std::string code;
  std::string message;
};

/// Checks pages against the stored results.
class DocumentAuditor {
public:
  /// `names` are the words by which a page attributes a figure to the upstream.
  explicit DocumentAuditor(const Strings& names);

  /// `doubt` is empty for a result that stands.
  void add(const Result& result, const std::string& doubt);
  std::vector<Place> audit(const Page& page) const;

  /// What an audit cannot see.
  static Strings limits();

private:
  struct StoredRow {
    /// A line must hold all of these words to be this row.
    Strings labels;
    std::vector<double> figures;
    std::optional<double> baseline;
    std::optional<double> value;
    std::string verdict;
    /// For the message.
    std::string text;
  };
  struct Stored {
    std::string doubt;
    std::vector<StoredRow> rows;
  };

  std::map<size_t, std::string> audit_ids(const Page& page, std::vector<Place>& places) const;
  /// Nothing if the table is not one of this result's.
  std::optional<std::vector<Place>> compare_table(const Page& page, const PageTable& table,
                                                  const std::string& id) const;
  std::vector<Figure> attributed_in_row(const PageTable& table, const Strings& cells,
                                        bool all_columns) const;
  bool names_upstream(const std::string& text) const;
  bool is_near_name(const Page& page, size_t line) const;

  Strings m_names;
  Strings m_units;
  std::map<std::string, Stored> m_results;
  FigurePool m_sound;
  FigurePool m_doubtful;
};

}  // namespace ablab
