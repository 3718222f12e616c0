#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Hashes the experiment's values and the arms' source trees. Only runs with equal hashes may pool
/// samples. Limits such as the time budget are left out, so that --resume can raise them. Default
/// values are left out too, so that adding a key to the format does not change old hashes.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// The fingerprint of the run stored in `folder`, as this release would compute it. Empty if its
/// experiment can no longer be read. `job` is the current batch job, if there is one.
std::string stored_fingerprint(const fs::path& folder, const Run& stored, const BatchJob& job = {});

}  // namespace ablab
