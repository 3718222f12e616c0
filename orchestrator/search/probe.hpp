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
};

/// The commits after `from`, up to `to`, that are likely to hold a difference; all if none is.
std::vector<size_t> suspects_between(const SearchState& state, size_t from, size_t to);

/// The commit between the two that gives the most information for its cost; nothing if none is left
/// to try.
std::optional<size_t> choose_probe(const SearchState& state, size_t from, size_t to);

}  // namespace ablab
