#pragma once

#include "record/experiment.hpp"

// These give entries of Launch::placement. What a version does not tell is left out.

namespace ablab::llama {

/// From the log of loading a model.
Options read_placement(const std::string& log);
/// From a server's answer to /props.
Options read_server_defaults(const std::string& properties);

}  // namespace ablab::llama
