#pragma once

#include "base/random.hpp"
#include "base/text.hpp"

// The random weights of generated models.

namespace ablab::ggml {

/// An fp16 field of a quantised block, such as its scale. Random bits could form a NaN, so the
/// exponent is fixed. It is chosen to give weights of about 0.02, as in a trained model.
struct HalfField {
  size_t offset;
  uint16_t exponent;
  bool is_signed;
};

/// One of ggml's types, and how to make weights in it.
struct TensorType {
  uint32_t id = 0;
  uint64_t block_weights = 1;
  uint64_t block_bytes = 4;
  /// The fp16 fields to fix up when blocks are made of random bits.
  std::vector<HalfField> halves;
  /// If not empty, the weights are random pieces of these bytes rather than random bits. Quantising
  /// every weight would take hours for some types.
  std::string pool;
};

/// Returns a type that ablab can generate without ggml: f16, q4_0, q8_0, q4_k or q6_k.
TensorType random_bits_type(const std::string& name);
/// Floats that are spread evenly from `low` to `high`.
TensorType uniform_floats(double low, double high);

/// `bytes` is a whole number of blocks.
std::string make_weights(const TensorType& type, uint64_t bytes, Random& random);

}  // namespace ablab::ggml
