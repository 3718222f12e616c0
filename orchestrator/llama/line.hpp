#pragma once

#include "experiment/kind.hpp"

// bench.line: the user's own command line for llama-server or llama-bench.

namespace ablab::llama {

/// Reading `line` also fills in the equivalent keys, such as `model`, so list this key before them.
Key<BenchSpec> line_key();

/// Makes a relative path to a file absolute, since launches start in another folder.
std::string with_full_path(const std::string& word, const Folders& folders);

/// Returns NAME=VALUE for each variable of bench.env, then the line; empty if there is no line.
Strings line_with_variables(const BenchSpec& bench);

}  // namespace ablab::llama
