#include "llama/architectures.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ablab::llama {
namespace {

enum Role : size_t { usual, sensitive, ones, router, convolution, decay, bias };

constexpr uint32_t k_experts = 16;
constexpr uint32_t k_experts_used = 4;
/// The standard deviation of the router's logits. A large value gives the last chosen expert little
/// weight. If rounding then picks a different last expert, the output hardly changes.
constexpr double k_router_sd = 5;

constexpr uint32_t k_state_size = 128;
constexpr uint32_t k_convolution_width = 4;
constexpr uint32_t k_layers_per_attention = 4;
constexpr uint32_t k_mamba_head_size = 64;
constexpr uint32_t k_window = 512;

class LayerLister {
public:
  LayerLister(const ModelShape& shape, uint32_t layer, std::vector<Tensor>& tensors)
      : m_shape(shape), m_layer(layer), m_tensors(tensors) {}

  void add(const std::string& part, Role role, std::vector<uint64_t> dimensions) {
    m_tensors.push_back({fmt::format("blk.{}.{}", m_layer, part), role, std::move(dimensions)});
  }

  void add_norms(const std::string& names) {
    for (const std::string& name : split_words(names)) {
      add(name + ".weight", ones,
          {name.ends_with("q_norm") || name.ends_with("k_norm") ? m_head : m_width});
    }
  }

  void add_attention(bool is_gated = false) {
    add("attn_q.weight", usual, {m_width, m_width * (is_gated ? 2 : 1)});
    add("attn_k.weight", usual, {m_width, m_head * m_shape.kv_heads});
    add("attn_v.weight", finer(), {m_width, m_head * m_shape.kv_heads});
    add("attn_output.weight", usual, {m_width, m_width});
  }

  void add_biases(uint64_t inner) {
    for (const std::string& part : split_words("attn_norm attn_q attn_output ffn_norm ffn_down")) {
      add(part + ".bias", bias, {m_width});
    }
    add("attn_k.bias", bias, {m_head * m_shape.kv_heads});
    add("attn_v.bias", bias, {m_head * m_shape.kv_heads});
    add("ffn_up.bias", bias, {inner});
  }

  void add_mamba() {
    const uint64_t inner = 2 * m_width;
    const uint64_t heads = inner / k_mamba_head_size;
    const uint64_t channels = inner + uint64_t{2} * k_state_size;
    add("ssm_in.weight", usual, {m_width, inner + channels + heads});
    add("ssm_conv1d.weight", convolution, {k_convolution_width, channels});
    add("ssm_conv1d.bias", bias, {channels});
    add("ssm_dt.bias", convolution, {heads});
    add("ssm_a", decay, {1, heads});
    add("ssm_d", ones, {1, heads});
    add("ssm_norm.weight", ones, {inner, 1});
    add("ssm_out.weight", finer(), {inner, m_width});
  }

  void add_gated_delta_net() {
    const uint64_t heads = m_width / k_state_size;
    add("attn_qkv.weight", usual, {m_width, 2 * m_width});
    add("attn_gate.weight", usual, {m_width, m_width});
    add("ssm_conv1d.weight", convolution, {k_convolution_width, 2 * m_width});
    add("ssm_dt.bias", convolution, {heads});
    add("ssm_a", decay, {heads});
    add("ssm_beta.weight", usual, {m_width, heads});
    add("ssm_alpha.weight", usual, {m_width, heads});
    add("ssm_norm.weight", ones, {k_state_size});
    add("ssm_out.weight", usual, {m_width, m_width});
  }

  void add_feed_forward(uint64_t inner, bool is_gated = true) {
    if (is_gated) {
      add("ffn_gate.weight", usual, {m_width, inner});
    }
    add("ffn_up.weight", usual, {m_width, inner});
    add("ffn_down.weight", finer(), {inner, m_width});
  }

  void add_experts(uint64_t inner) {
    add("ffn_gate_inp.weight", router, {m_width, k_experts});
    add("ffn_gate_exps.weight", usual, {m_width, inner, k_experts});
    add("ffn_up_exps.weight", usual, {m_width, inner, k_experts});
    add("ffn_down_exps.weight", finer(), {inner, m_width, k_experts});
  }

private:
  Role finer() const { return m_layer % 2 == 0 ? sensitive : usual; }

  const ModelShape& m_shape;
  uint64_t m_width = m_shape.embedding;
  uint64_t m_head = m_width / m_shape.heads;
  uint32_t m_layer;
  std::vector<Tensor>& m_tensors;
};

uint32_t feed_forward_of(const SyntheticModel& model) {
  const uint32_t dense = model.shape.feed_forward;
  return model.architecture == Architecture::moe ? std::max(dense / 8 / 256, 1U) * 256 : dense;
}

void add_layer(const SyntheticModel& model, uint32_t index, std::vector<Tensor>& tensors) {
  LayerLister layer(model.shape, index, tensors);
  const uint32_t inner = feed_forward_of(model);
  layer.add_norms("attn_norm");
  switch (model.architecture) {
    case Architecture::dense:
      layer.add_attention();
      layer.add_norms("ffn_norm");
      layer.add_feed_forward(inner);
      break;
    case Architecture::moe:
      layer.add_attention();
      layer.add_norms("ffn_norm");
      layer.add_experts(inner);
      break;
    case Architecture::hybrid:
      if ((index + 1) % k_layers_per_attention != 0) {
        layer.add_gated_delta_net();
      } else {
        layer.add_attention(true);
        layer.add_norms("attn_q_norm attn_k_norm");
      }
      layer.add_norms("post_attention_norm");
      layer.add_feed_forward(inner);
      break;
    case Architecture::layernorm:
      layer.add_attention();
      layer.add_norms("ffn_norm");
      layer.add_feed_forward(inner, false);
      layer.add_biases(inner);
      break;
    case Architecture::window:
      layer.add_attention();
      layer.add_norms("attn_q_norm attn_k_norm post_attention_norm ffn_norm post_ffw_norm");
      layer.add_feed_forward(inner);
      break;
    case Architecture::ssm:
      layer.add_mamba();
      break;
  }
}

std::vector<Tensor> list_tensors(const SyntheticModel& model) {
  const ModelShape& shape = model.shape;
  std::vector<Tensor> tensors{
      {"token_embd.weight", shape.tied ? sensitive : usual, {shape.embedding, shape.vocabulary}},
      {"output_norm.weight", ones, {shape.embedding}}};
  if (!shape.tied) {
    tensors.push_back({"output.weight", sensitive, {shape.embedding, shape.vocabulary}});
  }
  if (model.architecture == Architecture::layernorm) {
    tensors.push_back({"output_norm.bias", bias, {shape.embedding}});
  }
  for (uint32_t index = 0; index < shape.layers; ++index) {
    add_layer(model, index, tensors);
  }
  return tensors;
}

}  // namespace

ModelLayout lay_out(const SyntheticModel& model, const WeightTypes& types) {
  const ModelShape& shape = model.shape;
  const double router_limit = k_router_sd * std::sqrt(3.0 / shape.embedding);
  // Some versions of llama.cpp read Mamba's head count from the key for attention heads.
  const uint32_t heads = model.architecture == Architecture::ssm
                             ? 2 * shape.embedding / k_mamba_head_size
                             : shape.heads;
  ModelLayout layout{
      .architecture = "llama",
      .counts = {{"vocab_size", shape.vocabulary},
                 {"context_length", 131072},
                 {"embedding_length", shape.embedding},
                 {"block_count", shape.layers},
                 {"feed_forward_length", feed_forward_of(model)},
                 {"attention.head_count", heads},
                 {"attention.head_count_kv", shape.kv_heads}},
      .types = {types.usual, types.sensitive, ggml::uniform_floats(1, 1),
                ggml::uniform_floats(-router_limit, router_limit), ggml::uniform_floats(-1, 1),
                ggml::uniform_floats(-0.5, -0.01), ggml::uniform_floats(-0.1, 0.1)},
      .tensors = list_tensors(model)};
  if (model.architecture == Architecture::moe) {
    append(layout.counts, {{"expert_count", k_experts}, {"expert_used_count", k_experts_used}});
  } else if (model.architecture == Architecture::hybrid) {
    layout.architecture = "qwen35";
    layout.rope_sections = {11, 11, 10, 0};
    append(layout.counts, {{"rope.dimension_count", 64},
                           {"full_attention_interval", k_layers_per_attention},
                           {"ssm.conv_kernel", k_convolution_width},
                           {"ssm.inner_size", shape.embedding},
                           {"ssm.state_size", k_state_size},
                           {"ssm.time_step_rank", shape.embedding / k_state_size},
                           {"ssm.group_count", shape.embedding / k_state_size / 2}});
  } else if (model.architecture == Architecture::layernorm) {
    layout.architecture = "starcoder2";
    layout.epsilon_key = "attention.layer_norm_epsilon";
  } else if (model.architecture == Architecture::window) {
    layout.architecture = "gemma3";
    append(layout.counts, {{"attention.sliding_window", k_window},
                           {"attention.sliding_window_pattern", k_layers_per_attention}});
  } else if (model.architecture == Architecture::ssm) {
    layout.architecture = "mamba2";
    append(layout.counts, {{"ssm.conv_kernel", k_convolution_width},
                           {"ssm.inner_size", 2 * shape.embedding},
                           {"ssm.state_size", k_state_size},
                           {"ssm.time_step_rank", heads},
                           {"ssm.group_count", 1}});
  }
  return layout;
}

}  // namespace ablab::llama
