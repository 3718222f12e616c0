#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

// These functions throw OperationError if objdump is missing or fails.

namespace ablab {

/// Lists the functions whose instructions differ between two builds of a file. Those that grew or
/// shrank most come first. Sets `has_unseen_changes` if the files may also differ in ways that the
/// list cannot show, such as in constant data.
FileChange compare_code(const fs::path& baseline, const fs::path& file);

/// The disassembly that compare_code() compares, for the functions with this shown_name().
std::string listing_of(const fs::path& file, const std::string& function);

}  // namespace ablab
