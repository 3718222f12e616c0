#pragma once

#include "platform/files.hpp"

namespace ablab {

/// Unpacks a zip or tar file. Throws OperationError if it is damaged, holds more than `max_bytes`,
/// or has a path or link that leads out of `destination`. The message does not name the archive.
void unpack(const fs::path& archive_file, const fs::path& destination, uint64_t max_bytes);

}  // namespace ablab
