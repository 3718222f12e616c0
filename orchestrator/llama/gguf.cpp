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

/// The half-open range of tokens for non-ASCII bytes. llama-server fails on a reply with invalid
/// UTF-8, so these tokens get zero weights, which keeps the model from generating them.
constexpr std::pair<uint32_t, uint32_t> k_high_bytes{3 + 128, 3 + 256};

constexpr uint32_t k_array = 9;

/// Values of general.file_type, by weight type. For other types, llama-bench guesses it.
const std::map<std::string, uint32_t> k_file_types{
    {"f16", 1}, {"q8_0", 7}, {"q4_0", 2}, {"q4_k_m", 15}, {"q6_k", 18}};

uint64_t size_of(const Tensor& tensor, const ggml::TensorType& type) {
  return std::reduce(tensor.dimensions.begin(), tensor.dimensions.end(), uint64_t{1},
                     std::multiplies()) /
         type.block_weights * type.block_bytes;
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

Strings encode_keys(const SyntheticModel& model, const ModelLayout& layout) {
  const auto text = [](const char* key, const std::string& value) {
    return encode(key) + bytes_of<uint32_t>(8) + encode(value);
  };
  const auto own_key = [&](const std::string& key, uint32_t type) {
    return encode(layout.architecture + "." + key) + bytes_of(type);
  };
  Strings keys{text("general.architecture", layout.architecture),
               text("general.name", fmt::format("ablab synthetic {}", model.shape.name)),
               text("tokenizer.ggml.model", "llama")};
  if (k_file_types.contains(model.quant)) {
    keys.push_back(encode("general.file_type") + bytes_of<uint32_t>(4) +
                   bytes_of(k_file_types.at(model.quant)));
  }
  for (const auto& [key, count] : layout.counts) {
    keys.push_back(own_key(key, 4) + bytes_of(count));
  }
  keys.push_back(own_key(layout.epsilon_key, 6) + bytes_of(1e-5F));
  if (!layout.rope_sections.empty()) {
    keys.push_back(own_key("rope.dimension_sections", k_array) + bytes_of<uint32_t>(5) +
                   bytes_of<uint64_t>(layout.rope_sections.size()));
    for (const int32_t section : layout.rope_sections) {
      keys.back() += bytes_of(section);
    }
  }
  append(keys, encode_vocabulary(model.shape.vocabulary));
  return keys;
}

uint64_t padding_after(uint64_t size) {
  return (k_alignment - size % k_alignment) % k_alignment;
}

std::string encode_header(const Strings& keys, const ModelLayout& layout) {
  std::string header = "GGUF" + bytes_of<uint32_t>(3) + bytes_of<uint64_t>(layout.tensors.size()) +
                       bytes_of<uint64_t>(keys.size()) + join(keys, "");
  uint64_t offset = 0;
  for (const Tensor& tensor : layout.tensors) {
    const ggml::TensorType& type = layout.types[tensor.type];
    header += encode(tensor.name) + bytes_of(static_cast<uint32_t>(tensor.dimensions.size()));
    for (const uint64_t dimension : tensor.dimensions) {
      header += bytes_of(dimension);
    }
    header += bytes_of(type.id) + bytes_of(offset);
    offset += size_of(tensor, type) + padding_after(size_of(tensor, type));
  }
  return header.append(padding_after(header.size()), '\0');
}

}  // namespace

void write_synthetic_model(const SyntheticModel& model, const WeightTypes& types,
                           const fs::path& file, const std::function<void(double)>& on_progress) {
  const ModelLayout layout = lay_out(model, types);
  write_file(file, encode_header(encode_keys(model, layout), layout));
  Random random(1);
  double tensors_done = 0;
  for (const Tensor& tensor : layout.tensors) {
    const ggml::TensorType& type = layout.types[tensor.type];
    const uint64_t bytes = size_of(tensor, type);
    const uint64_t chunk = ((uint64_t{4} << 20U) / type.block_bytes) * type.block_bytes;
    const uint64_t row_bytes =
        tensor.dimensions.back() == model.shape.vocabulary && !tensor.name.starts_with("blk")
            ? bytes / model.shape.vocabulary
            : 0;
    for (uint64_t done = 0; done < bytes; done += chunk) {
      throw_if_interrupted();
      std::string blocks = ggml::make_weights(type, std::min(chunk, bytes - done), random);
      const auto place_of = [&](uint64_t row) {
        return blocks.begin() + static_cast<ptrdiff_t>(
                                    std::clamp(row * row_bytes, done, done + blocks.size()) - done);
      };
      std::fill(place_of(k_high_bytes.first), place_of(k_high_bytes.second), '\0');
      append_file(file, blocks);
    }
    append_file(file, std::string(padding_after(bytes), '\0'));
    on_progress(++tensors_done / static_cast<double>(layout.tensors.size()));
  }
}

}  // namespace ablab::llama
