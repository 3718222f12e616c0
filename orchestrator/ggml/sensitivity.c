#include "ggml/sensitivity.h"

#include <math.h>
#include <stdlib.h>

#include "ggml/check_plan.h"

enum { k_block_values = 256, k_steps = 127, k_graph_bytes = 1 << 20 };

// Simulates 8-bit rounding by adding noise one quantisation step wide. Real rounding could show no
// effect, because the kernel may already round its input in the same way.
static void add_rounding_noise(float* values, size_t count) {
  for (size_t start = 0; start < count; start += k_block_values) {
    const size_t end = start + k_block_values < count ? start + k_block_values : count;
    float largest = 0;
    for (size_t index = start; index < end; ++index) {
      largest = fmaxf(largest, fabsf(values[index]));
    }
    for (size_t index = start; index < end; ++index) {
      values[index] +=
          largest / k_steps * (float)(int16_t)mix(mix(1, index << 32U), 0) / UINT16_MAX;
    }
  }
}

bool compute_coarsely(void* backend, Tensor* node) {
  const bool is_product = starts_with(ggml_op_desc(node), "MUL_MAT");
  Tensor* input = node->sources[is_product ? 1 : 0];
  if (!(is_product || starts_with(ggml_op_desc(node), "FLASH_ATTN")) ||
      strcmp(ggml_type_name(input->type), "f32") != 0) {
    return false;
  }
  const size_t bytes = ggml_nbytes(input);
  void* original = read_tensor(input, 0, bytes);
  float* noisy = read_tensor(input, 0, bytes);
  add_rounding_noise(noisy, bytes / sizeof(float));
  ggml_backend_tensor_set(input, noisy, 0, bytes);
  void* context = ggml_init((ContextSettings){k_graph_bytes, NULL, true});
  void* graph = ggml_new_graph(context);
  ggml_graph_add_node(graph, node);
  const int status = ggml_backend_graph_compute(backend, graph);
  ggml_free(context);
  ggml_backend_tensor_set(input, original, 0, bytes);
  free(original);
  free(noisy);
  return status == 0;
}
