#include "llama/gguf.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>

#include "base/random.hpp"
#include "platform/signals.hpp"

namespace ablab::llama {
namespace {

static_assert(std::endian::native == std::endian::little, "GGUF is little-endian");

constexpr uint64_t k_alignment = 32;

/// The tokens for the bytes beyond ASCII, from the first to after the last. Their weights are zero,
/// so that prompts can hold them but no reply does: llama-server fails on broken UTF-8.
constexpr std::pair<uint32_t, uint32_t> k_high_bytes{3 + 128, 3 + 256};

/// An fp16 field of a block. Random bits there could be NaN, so its exponent is set, to a size
/// that gives weights of about 0.02 as in a trained model.
struct HalfField {
  size_t offset;
  uint16_t exponent;
  bool is_signed;
};

struct TensorType {
  uint32_t id;
  uint64_t block_weights;
  uint64_t block_bytes;
  std::vector<HalfField> halves;
};

const TensorType k_f32{0, 1, 4, {}};
const TensorType k_f16{1, 1, 2, {{0, 8, true}}};
const TensorType k_q4_0{2, 32, 18, {{0, 6, true}}};
const TensorType k_q8_0{8, 32, 34, {{0, 2, false}}};
const TensorType k_q4_k{12, 256, 144, {{0, 0, false}, {2, 2, false}}};
const TensorType k_q6_k{14, 256, 210, {{208, 0, true}}};

struct Mix {
  uint32_t file_type;
  const TensorType* usual;
  /// For the output layer, and for the value and down projections of every second layer.
  const TensorType* sensitive;
};

const std::map<std::string, Mix> k_mixes{{"f16", {1, &k_f16, &k_f16}},
                                         {"q8_0", {7, &k_q8_0, &k_q8_0}},
                                         {"q4_0", {2, &k_q4_0, &k_q4_0}},
                                         {"q4_k_m", {15, &k_q4_k, &k_q6_k}},
                                         {"q6_k", {18, &k_q6_k, &k_q6_k}}};

struct Tensor {
  std::string name;
  const TensorType* type;
  uint64_t row_length;
  uint64_t rows = 1;

  uint64_t bytes() const { return row_length / type->block_weights * type->block_bytes * rows; }
};

std::vector<Tensor> list_tensors(const ModelShape& shape, const Mix& mix) {
  const uint64_t width = shape.embedding;
  const uint64_t kv_width = width / shape.heads * shape.kv_heads;
  std::vector<Tensor> tensors{
      {"token_embd", shape.tied ? mix.sensitive : mix.usual, width, shape.vocabulary},
      {"output_norm", &k_f32, width}};
  if (!shape.tied) {
    tensors.push_back({"output", mix.sensitive, width, shape.vocabulary});
  }
  for (uint32_t layer = 0; layer < shape.layers; ++layer) {
    const TensorType* finer = layer % 2 == 0 ? mix.sensitive : mix.usual;
    const auto name = [&](const char* part) { return fmt::format("blk.{}.{}", layer, part); };
    append(tensors, {{name("attn_norm"), &k_f32, width},
                     {name("attn_q"), mix.usual, width, width},
                     {name("attn_k"), mix.usual, width, kv_width},
                     {name("attn_v"), finer, width, kv_width},
                     {name("attn_output"), mix.usual, width, width},
                     {name("ffn_norm"), &k_f32, width},
                     {name("ffn_gate"), mix.usual, width, shape.feed_forward},
                     {name("ffn_up"), mix.usual, width, shape.feed_forward},
                     {name("ffn_down"), finer, shape.feed_forward, width}});
  }
  return tensors;
}

template <typename Number>
std::string bytes_of(Number number) {
  std::string bytes(sizeof(number), '\0');
  std::memcpy(bytes.data(), &number, sizeof(number));
  return bytes;
}

std::string encode(const std::string& text) {
  return bytes_of<uint64_t>(text.size()) + text;
}

/// A SentencePiece vocabulary: three special tokens, every byte, and then ASCII letters and ever
/// longer runs of them, each with and without a leading space.
Strings encode_vocabulary(uint32_t size) {
  constexpr uint32_t k_array = 9;
  const auto array_of = [&](const char* key, uint32_t type) {
    return encode(key) + bytes_of(k_array) + bytes_of(type) + bytes_of<uint64_t>(size);
  };
  Strings keys{array_of("tokenizer.ggml.tokens", 8), array_of("tokenizer.ggml.token_type", 5)};
  const auto add = [&](const std::string& token, int32_t type) {
    keys[0] += encode(token);
    keys[1] += bytes_of(type);
  };
  add("<unk>", 2);
  add("<s>", 3);
  add("</s>", 3);
  for (int byte = 0; byte < 256; ++byte) {
    add(fmt::format("<0x{:02X}>", byte), 6);
  }
  for (uint32_t index = 1; index <= size - k_high_bytes.second; ++index) {
    std::string letters;
    for (uint32_t rest = index / 2; rest > 0; rest = (rest - 1) / 26) {
      letters += "etaoinshrdlcumwfgypbvkjxqz"[(rest - 1) % 26];
    }
    add((index % 2 == 1 ? "\u2581" : "") + letters, 1);
  }
  return keys;
}

Strings encode_keys(const ModelShape& shape, const Mix& mix) {
  const auto text = [](const char* key, const std::string& value) {
    return encode(key) + bytes_of<uint32_t>(8) + encode(value);
  };
  const auto count = [](const char* key, uint32_t value) {
    return encode(key) + bytes_of<uint32_t>(4) + bytes_of(value);
  };
  Strings keys{
      text("general.architecture", "llama"),
      text("general.name", fmt::format("ablab synthetic {}", shape.name)),
      text("tokenizer.ggml.model", "llama"),
      count("general.file_type", mix.file_type),
      count("llama.vocab_size", shape.vocabulary),
      count("llama.context_length", 131072),
      count("llama.embedding_length", shape.embedding),
      count("llama.block_count", shape.layers),
      count("llama.feed_forward_length", shape.feed_forward),
      count("llama.attention.head_count", shape.heads),
      count("llama.attention.head_count_kv", shape.kv_heads),
      encode("llama.attention.layer_norm_rms_epsilon") + bytes_of<uint32_t>(6) + bytes_of(1e-5F)};
  append(keys, encode_vocabulary(shape.vocabulary));
  return keys;
}

uint64_t padding_after(uint64_t size) {
  return (k_alignment - size % k_alignment) % k_alignment;
}

std::string encode_header(const Strings& keys, const std::vector<Tensor>& tensors) {
  std::string header = "GGUF" + bytes_of<uint32_t>(3) + bytes_of<uint64_t>(tensors.size()) +
                       bytes_of<uint64_t>(keys.size()) + join(keys, "");
  uint64_t offset = 0;
  for (const Tensor& tensor : tensors) {
    const bool matrix = tensor.rows > 1;
    header += encode(tensor.name + ".weight") + bytes_of<uint32_t>(matrix ? 2 : 1) +
              bytes_of(tensor.row_length) + (matrix ? bytes_of(tensor.rows) : "") +
              bytes_of(tensor.type->id) + bytes_of(offset);
    offset += tensor.bytes() + padding_after(tensor.bytes());
  }
  return header.append(padding_after(header.size()), '\0');
}

std::string make_blocks(const TensorType& type, uint64_t bytes, Random& random) {
  std::vector<uint64_t> words((bytes + 7) / 8);
  const uint64_t two_ones = std::bit_cast<uint32_t>(1.0F) * 0x100000001U;
  for (uint64_t& word : words) {
    word = &type == &k_f32 ? two_ones : random.next();
  }
  std::string blocks(bytes, '\0');
  std::memcpy(blocks.data(), words.data(), bytes);
  for (uint64_t block = 0; block < bytes; block += type.block_bytes) {
    for (const HalfField& half : type.halves) {
      // The exponent's lowest bit stays random, so scales span a factor of four or more.
      char& high = blocks[block + half.offset + 1];
      const unsigned kept = static_cast<unsigned char>(high) & (half.is_signed ? 0x87U : 0x07U);
      high = static_cast<char>(kept | (half.exponent << 2U));
    }
  }
  return blocks;
}

}  // namespace

void write_synthetic_model(const SyntheticModel& model, const fs::path& file) {
  const Mix& mix = k_mixes.at(model.quant);
  const std::vector<Tensor> tensors = list_tensors(model.shape, mix);

  write_file(file, encode_header(encode_keys(model.shape, mix), tensors));
  Random random(1);
  for (const Tensor& tensor : tensors) {
    const uint64_t chunk =
        ((uint64_t{4} << 20U) / tensor.type->block_bytes) * tensor.type->block_bytes;
    for (uint64_t done = 0; done < tensor.bytes(); done += chunk) {
      throw_if_interrupted();
      std::string blocks =
          make_blocks(*tensor.type, std::min(chunk, tensor.bytes() - done), random);
      if (done == 0 && tensor.rows == model.shape.vocabulary) {
        const auto row_bytes = static_cast<ptrdiff_t>(tensor.bytes() / tensor.rows);
        std::fill(blocks.begin() + k_high_bytes.first * row_bytes,
                  blocks.begin() + k_high_bytes.second * row_bytes, '\0');
      }
      append_file(file, blocks);
    }
    append_file(file, std::string(padding_after(tensor.bytes()), '\0'));
  }
}

}  // namespace ablab::llama
