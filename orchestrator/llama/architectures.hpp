#pragma once

#include "ggml/weights.hpp"
#include "llama/synthetic.hpp"

// The tensors and keys that llama.cpp expects of each architecture.

namespace ablab::llama {

struct WeightTypes {
  ggml::TensorType usual;
  /// The type of the output layer, and of the value and down projections of every second layer.
  ggml::TensorType sensitive;
};

struct Tensor {
  std::string name;
  /// An index into ModelLayout::types.
  size_t type;
  /// The length of a row comes first.
  std::vector<uint64_t> dimensions;
};

struct ModelLayout {
  /// llama.cpp's name for the architecture. In the file, it prefixes each of the keys below.
  std::string architecture;
  std::vector<std::pair<std::string, uint32_t>> counts;
  std::string epsilon_key = "attention.layer_norm_rms_epsilon";
  /// Empty unless the architecture uses multimodal RoPE.
  std::vector<int32_t> rope_sections;
  std::vector<ggml::TensorType> types;
  std::vector<Tensor> tensors;
};

ModelLayout lay_out(const SyntheticModel& model, const WeightTypes& types);

}  // namespace ablab::llama
