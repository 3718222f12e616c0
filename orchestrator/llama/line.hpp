#pragma once

#include "experiment/kind.hpp"

// The user's own line for llama-server or llama-bench.

namespace ablab::llama {

/// Reading `line` fills in the keys that say the same, so it must come before them.
Key<BenchSpec> line_key();

/// A relative path to a file becomes a full one, since launches start in a folder of their own.
std::string with_full_path(const std::string& word, const Folders& folders);

/// NAME=VALUE for each of bench.env, and then the line. Empty if there is no line.
Strings line_with_variables(const BenchSpec& bench);

}  // namespace ablab::llama
