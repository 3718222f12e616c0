#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ablab {

/// The demo's files by their path in ablab's repository, and the libraries that are preloaded into
/// a subject by their name. The build generates the definition.
const std::map<std::string, std::string_view>& embedded_files();

}  // namespace ablab
