#pragma once

#include "bench/benchmark.hpp"
#include "ggml/weights.hpp"

namespace ablab::llama {

/// The name that reports use for this model: its file name, plus a number if another has the same.
std::string model_name(const Strings& models, size_t index);

/// Generates synthetic models. Weight types that ablab cannot make come from the baseline's ggml.
class ModelGenerator {
public:
  explicit ModelGenerator(const BenchmarkSetup& setup) : m_setup(setup) {}

  /// Returns the model's GGUF file. For a synthetic name, generates the file unless it is cached.
  fs::path provide(const std::string& model) const;
  /// The weight types of the baseline's ggml; empty unless that is a shared library.
  Strings weight_types() const;

private:
  /// Runs the baseline's program with quantizer.c preloaded, and returns what that prints.
  std::string ask_ggml(const std::string& type) const;
  ggml::TensorType quantized_type(const std::string& name) const;

  const BenchmarkSetup& m_setup;
  mutable std::map<std::string, std::string> m_answers;
};

}  // namespace ablab::llama
