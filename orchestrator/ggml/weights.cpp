#include "ggml/weights.hpp"

#include <cstring>
#include <map>

namespace ablab::ggml {
namespace {

constexpr uint64_t k_piece_weights = 256;

std::string draw_from_pool(const TensorType& type, uint64_t bytes, Random& random) {
  const uint64_t piece =
      std::max<uint64_t>(k_piece_weights / type.block_weights, 1) * type.block_bytes;
  const uint64_t starts = (type.pool.size() - piece) / type.block_bytes + 1;
  std::string blocks;
  while (blocks.size() < bytes) {
    // With only one possible start, draw no random number. A draw would change all later weights.
    blocks.append(type.pool, starts == 1 ? 0 : random.next() % starts * type.block_bytes, piece);
  }
  blocks.resize(bytes);
  return blocks;
}

}  // namespace

TensorType random_bits_type(const std::string& name) {
  static const std::map<std::string, TensorType> k_types{
      {"f16", {1, 1, 2, {{0, 8, true}}}},
      {"q4_0", {2, 32, 18, {{0, 6, true}}}},
      {"q8_0", {8, 32, 34, {{0, 2, false}}}},
      // Signed scales give a mean of zero. Biased weights would push all activations one way, which
      // hides faults in the logits.
      {"q4_k", {12, 256, 144, {{0, 0, true}, {2, 2, true}}}},
      {"q6_k", {14, 256, 210, {{208, 0, true}}}}};
  return k_types.at(name);
}

TensorType uniform_floats(double low, double high) {
  std::vector<float> values(k_piece_weights * (low == high ? 1 : 256));
  Random random(2);
  for (float& value : values) {
    value = static_cast<float>(low + (high - low) * random.uniform());
  }
  return {.pool = {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}};
}

std::string make_weights(const TensorType& type, uint64_t bytes, Random& random) {
  if (!type.pool.empty()) {
    return draw_from_pool(type, bytes, random);
  }
  std::vector<uint64_t> words((bytes + 7) / 8);
  std::ranges::generate(words, [&] { return random.next(); });
  std::string blocks(bytes, '\0');
  std::memcpy(blocks.data(), words.data(), bytes);
  for (uint64_t block = 0; block < bytes; block += type.block_bytes) {
    for (const HalfField& half : type.halves) {
      // Set only the exponent's top four bits. The lowest stays random, so that the scales vary.
      char& high = blocks[block + half.offset + 1];
      const unsigned kept = static_cast<unsigned char>(high) & (half.is_signed ? 0x87U : 0x07U);
      high = static_cast<char>(kept | (half.exponent << 2U));
    }
  }
  return blocks;
}

}  // namespace ablab::ggml
