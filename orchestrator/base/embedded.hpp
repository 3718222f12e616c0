#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ablab {

/// The files built into the ablab binary; the build generates the definition. A demo file's key is
/// its path in the repository. The key of a library that is preloaded into benchmarks is its name.
const std::map<std::string, std::string_view>& embedded_files();

}  // namespace ablab
