#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.hpp"

// The names of generated models: synthetic/<shape>[-<architecture>]-<type>.

namespace ablab::llama {

/// Rows are multiples of 256, which K-quants need.
struct ModelShape {
  const char* name;
  uint32_t embedding;
  uint32_t feed_forward;
  uint32_t layers;
  uint32_t heads;
  uint32_t kv_heads;
  uint32_t vocabulary;
  /// Whether the output layer shares the embedding's weights.
  bool tied;
};

/// `layernorm` has GELU and biases too, `window` has a sliding window and GEGLU, and `ssm` is
/// Mamba 2.
enum class Architecture { dense, moe, hybrid, layernorm, window, ssm };

struct SyntheticModel {
  ModelShape shape;
  Architecture architecture;
  /// A weight type of ggml, or q4_k_m.
  std::string quant;

  /// The type of most weights, and that of the layers which llama-quantize gives more bits.
  std::string usual_type() const { return quant == "q4_k_m" ? "q4_k" : quant; }
  std::string sensitive_type() const {
    // llama.cpp refuses NVFP4 for an embedding that is also the output layer.
    return quant == "q4_k_m" || (quant == "nvfp4" && shape.tied) ? "q6_k" : quant;
  }
  /// If not, ablab makes its weights alone, and they are the same bytes on every machine.
  bool needs_ggml() const;
};

bool is_synthetic(const std::string& model);
/// Nothing if the name is malformed. Only the subject's ggml knows whether its type exists.
std::optional<SyntheticModel> parse_synthetic(const std::string& name);
/// A sentence for errors.
std::string synthetic_syntax();

/// Those among the names of ggml's types that a model's weights can have, in lower case.
Strings weight_types_among(const Strings& names);
/// Throws InputError, with the list, if the model needs a type that is not in it.
void expect_weight_types(const std::string& model, const Strings& types);

}  // namespace ablab::llama
