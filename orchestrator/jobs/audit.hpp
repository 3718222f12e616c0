#pragma once

#include "audit/documents.hpp"
#include "jobs/workspace.hpp"

namespace ablab {

struct AuditRequest {
  /// Each entry is a commit, a range or a pull request. The audit lists the results that were built
  /// without an entry of `lacks`, or with an entry of `contains`.
  Strings lacks;
  Strings contains;
  /// The folder of documents to check; empty to check none.
  fs::path documents;
  /// Other names by which the documents refer to the upstream.
  Strings names;
};

struct AuditedResult {
  std::string id;
  /// Empty if the audit found nothing wrong with the result.
  Warnings problems;
  Strings corrections;
  /// The row with the lowest `strength`, which is |delta| divided by the interval's half-width.
  std::string weakest_row;
  std::optional<double> strength;
};

struct Audit {
  size_t results = 0;
  /// The results that have a problem or a correction, lowest `strength` first.
  std::vector<AuditedResult> doubtful;
  size_t files = 0;
  std::vector<DocumentIssue> places;
  /// Sentences that say what the audit could not check.
  Strings limits;

  /// Whether the user needs to act. A result that was already retracted or superseded needs action
  /// only if a document still quotes it.
  bool found_something() const;
};

Audit audit_workspace(const AuditRequest& request, const Workspace& workspace);

/// Stores the correction, and writes the result's reports again. Nothing is deleted.
Result correct_result(const ResultFolder& folder, const std::string& reason,
                      const std::string& superseded_by);

}  // namespace ablab
