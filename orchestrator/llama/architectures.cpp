#include "llama/architectures.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ablab::llama {
namespace {

enum Role : size_t { usual, sensitive, ones, router, convolution, decay };

constexpr uint32_t k_experts = 16;
constexpr uint32_t k_experts_used = 4;
/// The spread of the router's logits. The last of the chosen experts then has so little weight that
/// rounding, which may swap it for the next, hardly moves the output.
constexpr double k_router_sd = 5;

constexpr uint32_t k_state_size = 128;
constexpr uint32_t k_convolution_width = 4;
constexpr uint32_t k_layers_per_attention = 4;

class LayerLister {
public:
  LayerLister(const ModelShape& shape, uint32_t layer, std::vector<Tensor>& tensors)
      : m_shape(shape), m_layer(layer), m_tensors(tensors) {}

  void add(const std::string& part, Role role, std::vector<uint64_t> dimensions) {
    m_tensors.push_back({fmt::format("blk.{}.{}", m_layer, part), role, std::move(dimensions)});
  }

  void add_attention(bool is_gated) {
    const uint64_t head = m_width / m_shape.heads;
    add("attn_q.weight", usual, {m_width, m_width * (is_gated ? 2 : 1)});
    add("attn_k.weight", usual, {m_width, head * m_shape.kv_heads});
    add("attn_v.weight", finer(), {m_width, head * m_shape.kv_heads});
    add("attn_output.weight", usual, {m_width, m_width});
    if (is_gated) {
      add("attn_q_norm.weight", ones, {head});
      add("attn_k_norm.weight", ones, {head});
    }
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

  void add_feed_forward(uint64_t inner) {
    add("ffn_gate.weight", usual, {m_width, inner});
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
  uint32_t m_layer;
  std::vector<Tensor>& m_tensors;
};

uint32_t feed_forward_of(const SyntheticModel& model) {
  const uint32_t dense = model.shape.feed_forward;
  return model.architecture == Architecture::moe ? std::max(dense / 8 / 256, 1U) * 256 : dense;
}

std::vector<Tensor> list_tensors(const SyntheticModel& model) {
  const ModelShape& shape = model.shape;
  const bool is_hybrid = model.architecture == Architecture::hybrid;
  std::vector<Tensor> tensors{
      {"token_embd.weight", shape.tied ? sensitive : usual, {shape.embedding, shape.vocabulary}},
      {"output_norm.weight", ones, {shape.embedding}}};
  if (!shape.tied) {
    tensors.push_back({"output.weight", sensitive, {shape.embedding, shape.vocabulary}});
  }
  for (uint32_t index = 0; index < shape.layers; ++index) {
    LayerLister layer(shape, index, tensors);
    layer.add("attn_norm.weight", ones, {shape.embedding});
    if (is_hybrid && (index + 1) % k_layers_per_attention != 0) {
      layer.add_gated_delta_net();
    } else {
      layer.add_attention(is_hybrid);
    }
    layer.add(is_hybrid ? "post_attention_norm.weight" : "ffn_norm.weight", ones,
              {shape.embedding});
    if (model.architecture == Architecture::moe) {
      layer.add_experts(feed_forward_of(model));
    } else {
      layer.add_feed_forward(feed_forward_of(model));
    }
  }
  return tensors;
}

}  // namespace

ModelLayout lay_out(const SyntheticModel& model, const WeightTypes& types) {
  const ModelShape& shape = model.shape;
  const double router_limit = k_router_sd * std::sqrt(3.0 / shape.embedding);
  ModelLayout layout{.architecture = "llama",
                     .counts = {{"vocab_size", shape.vocabulary},
                                {"context_length", 131072},
                                {"embedding_length", shape.embedding},
                                {"block_count", shape.layers},
                                {"feed_forward_length", feed_forward_of(model)},
                                {"attention.head_count", shape.heads},
                                {"attention.head_count_kv", shape.kv_heads}},
                     .types = {types.usual, types.sensitive, ggml::uniform_floats(1, 1),
                               ggml::uniform_floats(-router_limit, router_limit),
                               ggml::uniform_floats(-1, 1), ggml::uniform_floats(-0.5, -0.01)},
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
  }
  return layout;
}

}  // namespace ablab::llama
