#pragma once

#include "build/objects_by_source.hpp"
#include "git/upstream.hpp"
#include "jobs/bisect.hpp"
#include "search/probe.hpp"

namespace ablab {

/// The commits that a bisection looks at, or the tags of its releases.
class BisectRange {
public:
  /// Throws InputError if neither end descends from the other, or no commit changes
  /// `request.paths`.
  BisectRange(const Experiment& experiment, const BisectRequest& request, git::Upstreams& upstreams,
              Observer& observer);

  const std::vector<HistoryCommit>& history() const { return m_history; }
  /// Returns a Candidate for each commit. `objects_by_source` tells which source files affect the
  /// build. Without that map, every changed file is assumed to affect the build.
  std::vector<Candidate> candidates(
      const std::optional<cmake::ObjectsBySource>& objects_by_source) const;

private:
  void read_commits(const Experiment& experiment, const BisectRequest& request,
                    git::Upstream& upstream, Observer& observer);
  void keep_tagged(const BisectRequest& request, const git::Upstream& upstream);
  bool is_wanted(const Strings& files) const;

  Strings m_paths;
  std::vector<HistoryCommit> m_history;
  /// The files that each commit of `m_history` changes; empty for releases.
  std::vector<Strings> m_changed_files;
};

/// The commits after `from`, up to and including `to`. Empty if `to` does not descend from `from`.
std::vector<HistoryCommit> commits_after(git::Upstream& upstream, const std::string& from,
                                         const std::string& to);

}  // namespace ablab
