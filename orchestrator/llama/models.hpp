#pragma once

#include "bench/benchmark.hpp"
#include "ggml/weights.hpp"

namespace ablab::llama {

/// What reports call the model at this index: its file name, made longer if another shares it.
std::string model_name(const Strings& models, size_t index);

/// Generates models, with the baseline's ggml for the weights that ablab cannot make alone.
class ModelGenerator {
public:
  explicit ModelGenerator(const BenchmarkSetup& setup) : m_setup(setup) {}

  /// The GGUF file of a path or a synthetic name.
  fs::path provide(const std::string& model) const;
  /// Empty if the baseline's program has no ggml as a shared library.
  Strings weight_types() const;

private:
  /// The output of quantizer.c.
  std::string ask_ggml(const std::string& type) const;
  ggml::TensorType quantized_type(const std::string& name) const;

  const BenchmarkSetup& m_setup;
  mutable std::map<std::string, std::string> m_answers;
};

}  // namespace ablab::llama
