#pragma once

#include <filesystem>
#include <string>

#include "base/text.hpp"

namespace ablab {

/// SHA-256 in hex. The boundaries count: {"ab", "c"} and {"a", "bc"} hash differently.
std::string hash_parts(const Strings& parts);
/// SHA-256 in hex, read in constant memory.
std::string hash_file(const std::filesystem::path& file);

/// Whether the file's last 20 bytes are the SHA-1 of the rest, as in git's packs.
bool ends_with_own_sha1(const std::filesystem::path& file);

}  // namespace ablab
