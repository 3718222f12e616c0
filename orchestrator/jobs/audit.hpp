#pragma once

#include "audit/documents.hpp"
#include "jobs/workspace.hpp"

namespace ablab {

struct AuditRequest {
  /// Commits, ranges or pull requests.
  Strings lacks;
  Strings contains;
  /// Empty for none.
  fs::path documents;
  /// More words for the upstream.
  Strings names;
};

struct AuditedResult {
  std::string id;
  /// Empty if it stands.
  Warnings problems;
  Strings corrections;
  /// Its weakest row, and that row's delta over its interval's half-width.
  std::string weakest_row;
  std::optional<double> strength;
};

struct Audit {
  size_t results = 0;
  /// Those with a problem or a correction, the most fragile first.
  std::vector<AuditedResult> doubtful;
  size_t files = 0;
  std::vector<DocumentIssue> places;
  /// What was not looked at.
  Strings limits;

  /// A result that has been corrected needs nothing more, unless a document quotes it.
  bool found_something() const;
};

Audit audit_workspace(const AuditRequest& request, const Workspace& workspace);

/// Stores the correction, and writes the result's reports again. Nothing is deleted.
Result correct_result(const ResultFolder& folder, const std::string& reason,
                      const std::string& superseded_by);

}  // namespace ablab
