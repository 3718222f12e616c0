#pragma once

#include "experiment/kind.hpp"

// The parts of the experiment file that llama-bench and llama-server share.

namespace ablab::llama {

constexpr const char* k_default_model = "synthetic/135m-q4_0";
constexpr uint64_t k_max_threads = 1024;

/// GGUF paths and synthetic names.
Strings read_models(const Node& node, const Folders& folders);

/// `model` and `threads`.
Keys<BenchSpec> program_keys();

/// Refuses arguments and parameters that clash with each other, or with a flag that ablab sets
/// itself. `own_flags` adds to the latter: it maps a pattern for flags to the advice for them.
void check_flags(const Node& root, const Experiment& experiment, Options own_flags);

}  // namespace ablab::llama
