#pragma once

#include "record/experiment.hpp"

// These functions return entries for Launch::placement, and omit what a version does not report.

namespace ablab::llama {

/// Parses the log that llama.cpp prints while it loads a model.
Options read_placement(const std::string& log);
/// Parses a server's answer to /props.
Options read_server_defaults(const std::string& properties);

}  // namespace ablab::llama
