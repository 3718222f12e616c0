#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// A digest that is equal for runs whose samples may be pooled. It covers the experiment's values
/// and the arms' trees, but not the file's formatting or the keys that only say when to stop. Keys
/// at their default are left out, so stored runs still resume after a new key is added.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// The fingerprint of the run stored in `folder`, as this release would compute it. Empty if its
/// experiment can no longer be read. `job` is the current batch job, if there is one.
std::string stored_fingerprint(const fs::path& folder, const Run& stored, const BatchJob& job = {});

}  // namespace ablab
