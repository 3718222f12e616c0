#pragma once

#include <map>
#include <string>

namespace ablab::cli {

/// The demo's files by their path in ablab's repository. The build generates the definition.
const std::map<std::string, std::string>& demo_files();

}  // namespace ablab::cli
