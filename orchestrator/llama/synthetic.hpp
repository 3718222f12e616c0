#pragma once

#include <cstdint>
#include <string>

#include "base/text.hpp"

namespace ablab::llama {

/// The dimensions of a llama-architecture model. Rows are multiples of 256, which K-quants need.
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

struct SyntheticModel {
  ModelShape shape;
  std::string quant;
};

bool is_synthetic(const std::string& model);
/// Every "synthetic/<shape>-<quant>".
const Strings& synthetic_model_names();
/// `name` must be one of those.
SyntheticModel synthetic_model(const std::string& name);

}  // namespace ablab::llama
