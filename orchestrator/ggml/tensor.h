#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The parts of ggml's ABI that preloaded code uses. The functions are weak symbols, since some
// versions and forks lack some of them.

enum { k_max_sources = 10, k_input_flag = 1, k_compute_flag = 16 };

// Mirrors the start of ggml_tensor. In some forks, the fields from `sources` on have other offsets.
typedef struct Tensor {
  int32_t type;
  void* buffer;
  int64_t shape[4];
  size_t strides[4];
  int32_t operation;
  int32_t parameters[16];
  int32_t flags;
  struct Tensor* sources[k_max_sources];
  struct Tensor* viewed;
  size_t view_offset;
  void* data;
  char name[64];
} Tensor;

// Mirrors the start of ggml_type_traits.
typedef struct {
  const char* name;
  int64_t block_values;
  int64_t interleaving;
  size_t block_bytes;
  bool is_quantized;
  void (*to_float)(const void* blocks, float* values, int64_t count);
  void (*from_float)(const float* values, void* blocks, int64_t count);
} TypeTraits;

// Mirrors ggml_init_params.
typedef struct {
  size_t memory_bytes;
  void* memory;
  bool allocates_nothing;
} ContextSettings;

typedef bool (*NodeObserver)(Tensor* node, bool asks, void* data);

__attribute__((weak)) const char* ggml_op_desc(const Tensor* tensor);
__attribute__((weak)) const char* ggml_get_name(const Tensor* tensor);
__attribute__((weak)) size_t ggml_nbytes(const Tensor* tensor);
__attribute__((weak)) bool ggml_is_contiguous(const Tensor* tensor);
__attribute__((weak)) const char* ggml_type_name(int32_t type);
__attribute__((weak)) const TypeTraits* ggml_get_type_traits(int32_t type);
__attribute__((weak)) Tensor** ggml_graph_nodes(void* graph);
__attribute__((weak)) int ggml_graph_n_nodes(void* graph);
__attribute__((weak)) Tensor* ggml_graph_get_tensor(void* graph, const char* name);
__attribute__((weak)) void ggml_backend_tensor_get(const Tensor* tensor, void* data, size_t offset,
                                                   size_t bytes);
__attribute__((weak)) void ggml_backend_tensor_set(Tensor* tensor, const void* data, size_t offset,
                                                   size_t bytes);
__attribute__((weak)) void* ggml_init(ContextSettings settings);
__attribute__((weak)) void ggml_free(void* context);
__attribute__((weak)) void* ggml_new_graph(void* context);
__attribute__((weak)) void ggml_graph_add_node(void* graph, void* node);
__attribute__((weak)) int ggml_backend_graph_compute(void* backend, void* graph);
__attribute__((weak)) int ggml_backend_sched_get_n_splits(void* scheduler);
__attribute__((weak)) void* ggml_backend_sched_get_tensor_backend(void* scheduler, Tensor* node);
__attribute__((weak)) void ggml_backend_sched_set_eval_callback(void* scheduler,
                                                                NodeObserver observe, void* data);

// Detects a fork's different layout by the offset of the tensor's name.
static inline bool has_known_layout(const Tensor* tensor) {
  return ggml_get_name(tensor) == tensor->name;
}

static inline bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static inline bool is_leaf(const Tensor* tensor) {
  return tensor->operation == 0;
}

static inline bool computes(const Tensor* node) {
  const char* name = ggml_op_desc(node);
  return strcmp(name, "VIEW") != 0 && strcmp(name, "RESHAPE") != 0 &&
         strcmp(name, "PERMUTE") != 0 && strcmp(name, "TRANSPOSE") != 0 &&
         strcmp(name, "NONE") != 0;
}

static inline uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 32U;
}
