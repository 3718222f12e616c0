#pragma once

#include "audit/figures.hpp"
#include "audit/page.hpp"
#include "audit/stored_table.hpp"

namespace ablab {

struct DocumentIssue {
  std::string path;
  /// Counted from 1.
  size_t line = 0;
  std::string code;
  std::string message;
};

/// Checks the figures, tables and result ids in documents against the stored results.
class DocumentAuditor {
public:
  /// `names` are the upstream project's names. Figures that appear near one of them are checked.
  explicit DocumentAuditor(const Strings& names);

  /// `doubt` says why the result cannot be trusted, and is empty if it can.
  void add(const Result& result, const std::string& doubt);
  std::vector<DocumentIssue> audit(const Page& page) const;

  /// Sentences that tell the user what an audit cannot detect.
  static Strings limits();

private:
  struct Stored {
    std::string doubt;
    StoredTable table;
    /// Figures from the result's warnings and machine description. A document that quotes such a
    /// figure must also give the result's id.
    FigurePool circumstances;
  };

  std::map<size_t, std::string> audit_ids(const Page& page,
                                          std::vector<DocumentIssue>& places) const;
  /// Maps the line number of each table row to the row's issue, or to nothing if the row is
  /// correct. Rows that correspond to no stored row are left out.
  using Comparison = std::map<size_t, std::optional<DocumentIssue>>;
  Comparison compare_table(const Page& page, const PageTable& table,
                           const std::map<size_t, std::string>& ids) const;
  std::vector<Figure> attributed_in_row(const PageTable& table, const Strings& cells,
                                        bool all_columns) const;
  bool names_upstream(const std::string& text) const;
  /// Whether one of these lines names the upstream or a result.
  bool is_attributed_in(const Page& page, size_t first, size_t end) const;

  Strings m_names;
  Strings m_units;
  std::map<std::string, Stored> m_results;
  FigurePool m_sound;
  FigurePool m_doubtful;
};

}  // namespace ablab
