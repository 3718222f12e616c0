#pragma once

#include "base/random.hpp"
#include "base/text.hpp"

// The random weights of generated models.

namespace ablab::ggml {

/// An fp16 field of a block. Random bits there could be NaN, so its exponent is set, to a size
/// that gives weights of about 0.02 as in a trained model.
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
  /// For blocks of random bits.
  std::vector<HalfField> halves;
  /// If not empty, the weights are pieces of this instead, drawn at random. Quantising every weight
  /// would take hours for some types.
  std::string pool;
};

/// One of the types that SyntheticModel::needs_ggml() excepts.
TensorType random_bits_type(const std::string& name);
/// Floats that are spread evenly from `low` to `high`.
TensorType uniform_floats(double low, double high);

/// `bytes` is a whole number of blocks.
std::string make_weights(const TensorType& type, uint64_t bytes, Random& random);

}  // namespace ablab::ggml
