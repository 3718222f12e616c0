#pragma once

#include <functional>

#include "llama/architectures.hpp"
#include "platform/files.hpp"

namespace ablab::llama {

/// Raise this when the bytes of a generated model change, so that cached models are not reused.
constexpr int k_generator_version = 3;

/// Writes a GGUF file with seeded random weights and a made-up vocabulary, in constant memory.
/// `on_progress` receives the fraction that is done.
void write_synthetic_model(const SyntheticModel& model, const WeightTypes& types,
                           const fs::path& file, const std::function<void(double)>& on_progress);

}  // namespace ablab::llama
