#pragma once

#include <filesystem>
#include <string>

#include "base/text.hpp"

namespace ablab {

/// SHA-256 in hex. The boundaries between the parts count.
std::string hash_parts(const Strings& parts);
/// SHA-256 in hex, read in constant memory.
std::string hash_file(const std::filesystem::path& file);

}  // namespace ablab
