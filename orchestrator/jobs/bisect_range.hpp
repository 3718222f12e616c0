#pragma once

#include "build/objects_by_source.hpp"
#include "git/upstream.hpp"
#include "jobs/bisect.hpp"
#include "search/probe.hpp"

namespace ablab {

/// The commits that a bisection looks at.
class BisectRange {
public:
  /// Throws InputError unless one end descends from the other, and the paths change between them.
  BisectRange(const Experiment& experiment, const BisectRequest& request, git::Upstream& upstream,
              Observer& observer);

  std::vector<HistoryCommit> history() const;
  /// `objects_by_source` is what the ends' builds read; nothing if any file may matter.
  std::vector<Candidate> candidates(
      const std::optional<cmake::ObjectsBySource>& objects_by_source) const;

private:
  bool is_wanted(const Strings& files) const;

  Strings m_paths;
  std::vector<git::Commit> m_line;
  /// By commit index.
  std::vector<Strings> m_changed_files;
};

}  // namespace ablab
