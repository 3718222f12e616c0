#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ablab {

/// The files built into ablab: the demo's files, by their path in the repository, and the libraries
/// that are preloaded into benchmarks, by name. The build generates the definition.
const std::map<std::string, std::string_view>& embedded_files();

}  // namespace ablab
