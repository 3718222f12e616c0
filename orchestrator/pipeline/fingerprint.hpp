#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Equal for runs whose samples may be pooled. It depends on the experiment's values and the arms'
/// trees, and not on how the file is written or on what only says when to stop.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// The fingerprint of a run that is stored in `folder`, as this release would compute it. Empty if
/// its experiment can no longer be read. `job` is the batch job that asks, if one does.
std::string stored_fingerprint(const fs::path& folder, const Run& stored, const BatchJob& job = {});

}  // namespace ablab
