#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

// Which commit to build next.

namespace ablab {

/// What is known of a commit without building it. It only guides the choice: a culprit's parent
/// is always built.
struct Candidate {
  /// It touches a file that the builds read.
  bool compiled = true;
  /// It touches one of --paths, or there are none.
  bool wanted = true;
  /// The objects that it makes stale, by number.
  std::set<size_t> objects;
};

struct SearchState {
  /// By commit index.
  std::vector<Candidate> candidates;
  std::set<size_t> built;
  std::set<size_t> skipped;
  /// Those that have no release. Unlike a broken commit, one says nothing of its neighbours.
  std::set<size_t> missing;

  bool can_test(size_t commit_index) const {
    return !skipped.contains(commit_index) && !missing.contains(commit_index);
  }
};

/// The commits after `from`, up to `to`, that are likely to hold a difference; all if none is.
std::vector<size_t> suspects_between(const SearchState& state, size_t from, size_t to);

/// Broken commits come in stretches, so the next try keeps its distance from those between `from`
/// and `to`.
double chance_to_work(const SearchState& state, size_t commit_index, size_t from, size_t to);

/// The information in a question whose answer is yes with this chance.
double bits_in(double chance);

/// The commit between the two that gives the most information for its cost; nothing if none is left
/// to try.
std::optional<size_t> choose_probe(const SearchState& state, size_t from, size_t to);

}  // namespace ablab
