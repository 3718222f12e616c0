#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

// Which commit to build next.

namespace ablab {

/// What is known of a commit without building it. These hints guide the search, but are never
/// enough to blame a commit.
struct Candidate {
  /// The commit touches a file that the builds read.
  bool compiled = true;
  /// The commit touches one of --paths, or no paths were given.
  bool wanted = true;
  /// The numbers of the object files that must be recompiled after the commit.
  std::set<size_t> objects;
};

struct SearchState {
  /// By commit index.
  std::vector<Candidate> candidates;
  std::set<size_t> built;
  std::set<size_t> skipped;
  /// Commits that have no release to test. Unlike a broken commit, a missing one does not suggest
  /// that its neighbours will fail too.
  std::set<size_t> missing;

  bool can_test(size_t commit_index) const {
    return !skipped.contains(commit_index) && !missing.contains(commit_index);
  }
};

/// The commits after `from`, up to `to`, that are most likely to cause a difference. Never empty.
std::vector<size_t> suspects_between(const SearchState& state, size_t from, size_t to);

/// Estimates the chance that a commit can be tested. Broken commits come in runs, so the chance is
/// lower near those already skipped between `from` and `to`.
double chance_to_work(const SearchState& state, size_t commit_index, size_t from, size_t to);

/// The information, in bits, from a question whose answer is yes with this chance.
double bits_in(double chance);

/// The commit between the two that gives the most information for its cost; nothing if none is left
/// to try.
std::optional<size_t> choose_probe(const SearchState& state, size_t from, size_t to);

}  // namespace ablab
