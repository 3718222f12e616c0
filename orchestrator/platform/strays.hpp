#pragma once

#include <cstdint>
#include <vector>

namespace ablab {

// A descendant can leave its process group, as `timeout` does, and then no signal to the group
// reaches it. It is still known by the pipe that it inherited as its standard error.

/// The pipe's identity, which is the same at both ends.
uint64_t pipe_id(int descriptor);

/// The processes outside `group` whose standard error is that pipe.
std::vector<int> find_strays(int group, uint64_t pipe);
void kill_strays(int group, uint64_t pipe);

}  // namespace ablab
