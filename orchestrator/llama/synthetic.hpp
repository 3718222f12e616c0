#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.hpp"

// The names of generated models: synthetic/<shape>[-<architecture>]-<type>. Such a model runs the
// same kernels as a trained one, but its output means nothing.

namespace ablab::llama {

/// Row lengths are multiples of 256, which K-quants need.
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

  /// Most weights have usual_type(). Layers that need more precision have sensitive_type().
  std::string usual_type() const { return quant == "q4_k_m" ? "q4_k" : quant; }
  std::string sensitive_type() const {
    // llama.cpp refuses NVFP4 for an embedding that is also the output layer.
    return quant == "q4_k_m" || (quant == "nvfp4" && shape.tied) ? "q6_k" : quant;
  }
  /// Whether the baseline's libggml must quantise the weights. If not, ablab generates them itself,
  /// and they are the same bytes on every machine.
  bool needs_ggml() const;
};

bool is_synthetic(const std::string& model);
/// Returns nothing if the name is malformed. Does not check that ggml has the weight type.
std::optional<SyntheticModel> parse_synthetic(const std::string& name);
/// Explains the syntax of the names, for error messages.
std::string synthetic_syntax();

/// Filters the names of ggml's types down to those that weights can have, in lower case.
Strings weight_types_among(const Strings& names);
/// Throws InputError, which lists `types`, if the model needs a type that is not among them.
void expect_weight_types(const std::string& model, const Strings& types);

}  // namespace ablab::llama
