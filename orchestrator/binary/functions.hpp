#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

// These throw OperationError if objdump is missing or fails.

namespace ablab {

/// Fills in which functions differ between two builds of a file, the largest change first, and
/// whether more may.
FileChange compare_code(const fs::path& baseline, const fs::path& file);

/// The code of the functions that have this shown name, as they are compared.
std::string listing_of(const fs::path& file, const std::string& function);

}  // namespace ablab
