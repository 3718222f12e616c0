#include "llama/synthetic.hpp"

#include <fmt/format.h>

#include <array>
#include "base/error.hpp"

namespace ablab::llama {
namespace {

constexpr std::array<ModelShape, 6> k_shapes{{
    {"tiny", 512, 1536, 4, 8, 4, 8192, true},
    {"135m", 768, 2048, 16, 12, 4, 45056, true},
    {"0.6b", 1024, 4096, 28, 16, 8, 151936, true},
    {"1b", 2048, 8192, 16, 32, 8, 128256, true},
    {"3b", 3072, 8192, 28, 24, 8, 128256, true},
    {"8b", 4096, 14336, 32, 32, 8, 128256, false},
}};
/// In the order of the Architecture enum.
const Strings k_architecture_names{"", "moe", "hybrid", "layernorm", "window", "ssm"};
constexpr std::array k_own_quants{"f16", "q8_0", "q4_0", "q4_k_m", "q6_k"};
constexpr const char* k_weight_type = R"(f32|b?f16|[a-z]*q\d_\w+|[a-z]+fp\d\w*)";

}  // namespace

bool SyntheticModel::needs_ggml() const {
  return architecture != Architecture::dense || !contains(k_own_quants, quant);
}

bool is_synthetic(const std::string& model) {
  return model.starts_with("synthetic/");
}

std::optional<SyntheticModel> parse_synthetic(const std::string& name) {
  const Strings parts =
      search(name, fmt::format(R"(\Asynthetic/([\w.]+)(?:-({}))?-({})\z)",
                               join(k_architecture_names, "|").substr(1), k_weight_type));
  for (const ModelShape& shape : k_shapes) {
    if (!parts.empty() && parts[1] == shape.name) {
      const auto index =
          std::ranges::find(k_architecture_names, parts[2]) - k_architecture_names.begin();
      return SyntheticModel{shape, static_cast<Architecture>(index), parts[3]};
    }
  }
  return std::nullopt;
}

std::string synthetic_syntax() {
  Strings shapes;
  std::ranges::transform(k_shapes, std::back_inserter(shapes), &ModelShape::name);
  return fmt::format(
      "Write synthetic/<shape>[{}]-<type>, as in synthetic/135m-q4_0. The shapes are {}, "
      "and the type is q4_k_m or any weight type of ggml.",
      join(k_architecture_names, "|-").substr(1), join(shapes, ", "));
}

Strings weight_types_among(const Strings& names) {
  Strings types;
  for (const std::string& name : names) {
    // q8_1 and q8_k are left out, because only activations have those types.
    if (!search(lower(name), fmt::format(R"(\A(?!q8_[1k])({})\z)", k_weight_type)).empty()) {
      add_unique(types, lower(name));
    }
  }
  return types;
}

void expect_weight_types(const std::string& model, const Strings& types) {
  const auto parsed = parse_synthetic(model);
  if (parsed && parsed->needs_ggml() && !contains(types, parsed->usual_type())) {
    throw InputError(fmt::format(
        "cannot generate {}, as the baseline's ggml has no weight type {}. Choose from: "
        "{}, q4_k_m.",
        model, parsed->usual_type(), join(types, ", ")));
  }
}

}  // namespace ablab::llama
