#include "llama/synthetic.hpp"

#include <fmt/format.h>

#include <array>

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
constexpr std::array k_quants{"f16", "q8_0", "q4_0", "q4_k_m", "q6_k"};

}  // namespace

bool is_synthetic(const std::string& model) {
  return model.starts_with("synthetic/");
}

const Strings& synthetic_model_names() {
  static const Strings k_names = [] {
    Strings names;
    for (const ModelShape& shape : k_shapes) {
      for (const char* quant : k_quants) {
        names.push_back(fmt::format("synthetic/{}-{}", shape.name, quant));
      }
    }
    return names;
  }();
  return k_names;
}

SyntheticModel synthetic_model(const std::string& name) {
  const Strings& names = synthetic_model_names();
  const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  return {k_shapes.at(index / k_quants.size()), k_quants.at(index % k_quants.size())};
}

}  // namespace ablab::llama
