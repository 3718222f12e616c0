#pragma once

#include "llama/synthetic.hpp"
#include "platform/files.hpp"

namespace ablab::llama {

/// Raise it when the bytes of a generated model change, so that cached ones are not used.
constexpr int k_generator_version = 2;

/// Writes a GGUF file with seeded random weights and a made-up vocabulary, in constant memory.
/// The bytes are the same on every machine.
void write_synthetic_model(const SyntheticModel& model, const fs::path& file);

}  // namespace ablab::llama
