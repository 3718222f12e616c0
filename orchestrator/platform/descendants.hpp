#pragma once

#include <cstdint>
#include <vector>

// A descendant can leave its process group and its session, close its pipes, clear its environment
// and outlive its parent. It still inherits its resource limits. Linux has not enforced the limit
// on file locks since 2.4, so its value can mark a child and all that the child starts.

namespace ablab {

using Lineage = uint64_t;

/// While this lives, ablab's new children get a lineage that no other process has.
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

/// Takes this process out of the lineage that it was started in.
void leave_lineage();

/// The ids of the lineage's processes.
std::vector<int> find_descendants(Lineage lineage);
void kill_descendants(Lineage lineage);

}  // namespace ablab
