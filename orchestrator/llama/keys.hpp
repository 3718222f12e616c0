#pragma once

#include "experiment/kind.hpp"

// The parts of the experiment file that llama-bench and llama-server share.

namespace ablab::llama {

constexpr const char* k_default_model = "synthetic/135m-q4_0";
constexpr uint64_t k_max_threads = 1024;

/// Reads a list of GGUF paths and names of generated models.
Strings read_models(const Node& node, const Folders& folders);

/// The keys `model` and `threads`.
Keys<BenchSpec> program_keys();

/// Refuses arguments and parameters that clash with each other or with a flag that ablab sets.
/// `own_flags` adds more reserved flags, as a map from a regex to the advice for the user.
void check_flags(const Node& root, const Experiment& experiment, Options own_flags);

}  // namespace ablab::llama
