#pragma once

#include "platform/files.hpp"

namespace ablab {

/// Unpacks a zip or tar file. Throws OperationError, with the cause alone, if it is damaged, holds
/// more than `max_bytes`, or has a path or a link that leads out of `destination`.
void unpack(const fs::path& archive_file, const fs::path& destination, uint64_t max_bytes);

}  // namespace ablab
