#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Hashes the experiment's values and the arms' source trees. Two runs may pool their samples only
/// if their hashes match. The hash omits limits such as the time budget, so --resume can raise
/// them. It also omits default values, so a newly added key does not change old hashes.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// The fingerprint of the run stored in `folder`, as this release would compute it. Empty if its
/// experiment can no longer be read. `job` is the current batch job, if there is one.
std::string stored_fingerprint(const fs::path& folder, const Run& stored, const BatchJob& job = {});

}  // namespace ablab
