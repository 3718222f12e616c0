#pragma once

#include <cstdint>
#include <vector>

// Finds all descendants of a child, even those that leave its session or outlive it. Each child is
// marked with a unique number, its "lineage", stored as its RLIMIT_LOCKS limit. Every descendant
// inherits that limit, and Linux has not enforced it since 2.4.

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
