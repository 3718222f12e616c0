#pragma once

#include <cstdint>
#include <vector>

// Finds all descendants of a child. A descendant can leave its process group and session, close its
// pipes, clear its environment and outlive its parent, but it still inherits resource limits. Linux
// has not enforced RLIMIT_LOCKS since 2.4, so ablab sets it to a unique value, the "lineage", which
// marks a child and everything that the child starts.

namespace ablab {

using Lineage = uint64_t;

/// While this object exists, ablab's new children get a lineage that no other process has.
class NewLineage {
public:
  NewLineage();
  NewLineage(const NewLineage&) = delete;
  NewLineage& operator=(const NewLineage&) = delete;
  ~NewLineage();

  Lineage value() const { return m_value; }

private:
  Lineage m_value;
  Lineage m_own;
};

/// Removes this process's lineage mark, so that it no longer counts as its parent's descendant.
void leave_lineage();

/// The ids of the lineage's processes.
std::vector<int> find_descendants(Lineage lineage);
void kill_descendants(Lineage lineage);

}  // namespace ablab
