#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

// These functions throw OperationError if objdump is missing or fails.

namespace ablab {

/// Lists the functions that differ between two builds of a file, the largest change in size first,
/// and notes whether anything else may differ. A function that only moved is not listed, nor is one
/// whose only change is to a constant in memory.
FileChange compare_code(const fs::path& baseline, const fs::path& file);

/// The disassembly that compare_code() compares, for the functions with this shown_name().
std::string listing_of(const fs::path& file, const std::string& function);

}  // namespace ablab
