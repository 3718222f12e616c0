#include "ggml/check_plan.h"

#include <stdio.h>
#include <stdlib.h>

enum { k_filling_values = 65536, k_span_kinds = 65536 };

// A hash of all that was written to the KV caches. Arms with equal caches have equal hashes.
static uint64_t g_caches;

void* allocate(size_t bytes) {
  void* memory = calloc(1, bytes + 1);
  if (!memory) {
    abort();
  }
  return memory;
}

void* read_tensor(const Tensor* tensor, size_t offset, size_t bytes) {
  void* data = allocate(bytes);
  ggml_backend_tensor_get(tensor, data, offset, bytes);
  return data;
}

static uint64_t mix_bytes(uint64_t hash, const void* data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char*)data + at, bytes - at < sizeof(word) ? bytes - at : sizeof(word));
    hash = mix(hash + 1, word);
  }
  return hash;
}

static uint64_t mix_text(uint64_t hash, const char* text) {
  return mix_bytes(hash, text, strlen(text));
}

static uint64_t hash_of_kind(const Tensor* tensor) {
  return mix_bytes(mix_text(mix_text(0, ggml_op_desc(tensor)), ggml_type_name(tensor->type)),
                   tensor->shape, sizeof(tensor->shape));
}

uint64_t hash_of_form(const Tensor* tensor) {
  return mix_bytes(mix(hash_of_kind(tensor), tensor->view_offset), tensor->strides,
                   sizeof(tensor->strides));
}

// The scheduler replaces a source on another backend by a copy named "BACKEND#name#0". Returns the
// original of such a copy, and any other source unchanged.
static Tensor* original_of(const CheckPlan* plan, const Tensor* user, Tensor* source) {
  const char* start = is_leaf(source) ? strchr(source->name, '#') : NULL;
  if (!start) {
    return source;
  }
  char name[sizeof(source->name)];
  snprintf(name, sizeof(name), "%.*s", (int)strcspn(start + 1, "#"), start + 1);
  Tensor* original = ggml_graph_get_tensor(plan->graph, name);
  // Several nodes may have this name. The original is the last of them before `user`.
  Tensor** nodes = ggml_graph_nodes(plan->graph);
  for (int index = 0; index < ggml_graph_n_nodes(plan->graph) && nodes[index] != user; ++index) {
    if (strcmp(nodes[index]->name, name) == 0 && ggml_nbytes(nodes[index]) == ggml_nbytes(source)) {
      original = nodes[index];
    }
  }
  return original ? original : source;
}

// Returns null if there is no such source. A cast lists itself as a source, which is ignored.
static Tensor* source_at(const CheckPlan* plan, const Tensor* node, int index) {
  Tensor* source = node->sources[index];
  return source && source != node ? original_of(plan, node, source) : NULL;
}

static Tensor* without_views(const CheckPlan* plan, Tensor* tensor) {
  return computes(tensor) || is_leaf(tensor) ? tensor
                                             : without_views(plan, source_at(plan, tensor, 0));
}

static Tensor* storage_of(Tensor* tensor) {
  return tensor->viewed ? tensor->viewed : tensor;
}

static bool is_cache(const Tensor* tensor) {
  return is_leaf(tensor) && starts_with(tensor->name, "cache_");
}

static bool is_weight(const Tensor* tensor) {
  return is_leaf(tensor) && !(tensor->flags & k_input_flag) && !starts_with(tensor->name, "leaf_");
}

// Fills a KV cache with random numbers. Writes whole rows, which a multi-GPU cache requires.
static void fill_cache(Tensor* cache) {
  const TypeTraits* traits = ggml_get_type_traits(cache->type);
  const size_t rows = k_filling_values / (size_t)cache->shape[0] + 1;
  const size_t count = rows * (size_t)cache->shape[0];
  const size_t piece = rows * cache->strides[1];
  const size_t bytes = ggml_nbytes(cache);
  float* values = allocate(sizeof(float) * count);
  void* blocks = allocate(piece);
  const void* filling = traits->from_float ? blocks : values;
  for (size_t at = 0; at < bytes; at += piece) {
    for (uint64_t index = 0; index < count; ++index) {
      values[index] = (float)(int16_t)mix(mix(at + 1, index << 32U), 0) / INT16_MAX;
    }
    if (traits->from_float) {
      traits->from_float(values, blocks, (int64_t)count);
    }
    ggml_backend_tensor_set(cache, filling, at, bytes - at < piece ? bytes - at : piece);
  }
  g_caches = mix_bytes(mix(g_caches, hash_of_form(cache)), filling, piece);
  free(values);
  free(blocks);
}

static int layer_of(const CheckPlan* plan, const Tensor* node, int previous) {
  const Tensor* first = source_at(plan, node, 0);
  const char* dash = strrchr(node->name, '-');
  if (first && starts_with(first->name, "blk.")) {
    return (int)strtol(first->name + strlen("blk."), NULL, 10);
  }
  if (dash) {
    return (int)strtol(dash + 1, NULL, 10);
  }
  return starts_with(node->name, "result_") || strcmp(node->name, "norm") == 0 ? -1 : previous;
}

// Appends a node and labels it. The label is a hash that finds the same node in the other arm's
// graph. It is based on the name of the node's weight, or else on its first input's label. So a
// difference between the graphs changes labels only up to the next node with a weight.
static void add_node(CheckPlan* plan, Tensor* tensor) {
  const int count = plan->node_count++;
  PlannedNode* node = &plan->nodes[count];
  *node = (PlannedNode){.tensor = tensor, .sent = -1};
  node->layer = layer_of(plan, tensor, count > 0 ? node[-1].layer : -1);
  uint64_t anchor = 0;
  for (int index = 0; index < k_max_sources; ++index) {
    Tensor* source = source_at(plan, tensor, index);
    source = source ? without_views(plan, source) : NULL;
    int maker = source && !is_leaf(source) ? count - 1 : -1;
    while (maker >= 0 && plan->nodes[maker].tensor != source) {
      --maker;
    }
    node->makers[index] = maker;
    if (source && is_weight(source)) {
      anchor = mix_text(0, source->name);
    } else if (index == 0 && maker >= 0) {
      anchor = plan->nodes[maker].label;
    }
  }
  node->label = mix(hash_of_form(tensor), anchor);
  for (int earlier = 0; earlier < count; ++earlier) {
    node->label += plan->nodes[earlier].label == node->label;
  }
}

static bool changes_backend(const CheckPlan* plan, void* scheduler, int index) {
  return scheduler && index > 0 &&
         ggml_backend_sched_get_tensor_backend(scheduler, plan->nodes[index].tensor) !=
             ggml_backend_sched_get_tensor_backend(scheduler, plan->nodes[index - 1].tensor);
}

CheckPlan list_nodes(void* scheduler, void* graph) {
  Tensor** tensors = ggml_graph_nodes(graph);
  const int count = ggml_graph_n_nodes(graph);
  CheckPlan plan = {.graph = graph, .nodes = allocate(sizeof(PlannedNode) * (size_t)count)};
  // Newer versions keep branches in the graph that they do not compute.
  const int32_t needed_flag = tensors[count - 1]->flags & k_compute_flag;
  const bool fills = g_caches == 0;
  for (int index = 0; index < count; ++index) {
    Tensor* tensor = tensors[index];
    if (!computes(tensor) || ggml_nbytes(tensor) == 0 || (needed_flag & ~tensor->flags)) {
      continue;
    }
    add_node(&plan, tensor);
    const PlannedNode* node = &plan.nodes[plan.node_count - 1];
    plan.hash = mix_bytes(mix(plan.hash, node->label), node->makers, sizeof(node->makers));
    plan.hash += changes_backend(&plan, scheduler, plan.node_count - 1);
    if (fills && is_cache(storage_of(tensor))) {
      fill_cache(storage_of(tensor));
    }
  }
  return plan;
}

// Hashes a tensor's value. An input is hashed by its bytes, but a weight only by its name.
static uint64_t hash_of_value(const CheckPlan* plan, Tensor* tensor, int maker) {
  const uint64_t form = hash_of_form(tensor);
  if (maker >= 0 && tensor == plan->nodes[maker].tensor) {
    const PlannedNode* node = &plan->nodes[maker];
    return node->sent >= 0 ? node->label : node->recipe;
  }
  if (!is_leaf(tensor) && !computes(tensor)) {
    return mix(form, hash_of_value(plan, source_at(plan, tensor, 0), maker));
  }
  if (is_leaf(tensor) && (tensor->flags & k_input_flag) && tensor->buffer) {
    void* data = read_tensor(tensor, 0, ggml_nbytes(tensor));
    const uint64_t hash = mix_bytes(form, data, ggml_nbytes(tensor));
    free(data);
    return hash;
  }
  return mix(is_weight(tensor) ? mix_text(form, tensor->name) : form,
             is_cache(tensor) ? g_caches : 0);
}

static void find_recipes(CheckPlan* plan) {
  for (PlannedNode* node = plan->nodes; node < plan->nodes + plan->node_count; ++node) {
    Tensor* tensor = node->tensor;
    // `destination` hashes every source but source 0. For a cache write, those say where it goes.
    uint64_t hash = mix_bytes(hash_of_form(tensor), tensor->parameters, sizeof(tensor->parameters));
    uint64_t destination = 0;
    for (int index = k_max_sources - 1; index >= 0; --index) {
      Tensor* source = source_at(plan, tensor, index);
      destination = hash;
      hash = mix(hash, source ? hash_of_value(plan, source, node->makers[index]) : 0);
    }
    node->recipe = hash;
    if (is_cache(storage_of(tensor))) {
      g_caches = mix(g_caches, node->sent >= 0 ? mix(node->label, destination) : hash);
    }
  }
}

static bool gives_integers(const Tensor* node) {
  return starts_with(ggml_type_name(node->type), "i32");
}

// Whether the node rounds its inputs. Rounding can turn a tiny difference into a whole quantisation
// step, so both arms must give such a node identical inputs.
static bool rounds_inputs(const Tensor* node) {
  const char* name = ggml_op_desc(node);
  return starts_with(name, "MUL_MAT") || starts_with(name, "FLASH_ATTN") ||
         ggml_get_type_traits(node->type)->is_quantized;
}

static bool can_join(const CheckPlan* plan, int first, int index) {
  Tensor* node = plan->nodes[index].tensor;
  if (gives_integers(node) || gives_integers(plan->nodes[first].tensor)) {
    return false;
  }
  for (int earlier = first; earlier < index; ++earlier) {
    const Tensor* written = storage_of(plan->nodes[earlier].tensor);
    for (int at = 0; at < k_max_sources && rounds_inputs(node); ++at) {
      if (node->sources[at] && storage_of(node->sources[at]) == written) {
        return false;
      }
    }
    if (storage_of(node) == written) {
      return false;
    }
  }
  return true;
}

// Whether the node's output is still in memory at `end`. ggml frees it after its last use.
static bool outlives(const CheckPlan* plan, int index, int end) {
  int last_use = -1;
  for (int user = index + 1; user < plan->node_count && last_use < end; ++user) {
    for (int at = 0; at < k_max_sources; ++at) {
      last_use = plan->nodes[user].makers[at] == index ? user : last_use;
    }
  }
  return last_use < 0 || last_use >= end;
}

// The output of SET_ROWS is a whole cache, so send only the range of rows that it wrote.
static void narrow_to_rows(const CheckPlan* plan, const Tensor* node, SentOutput* output) {
  const Tensor* rows = source_at(plan, node, 1);
  if (strcmp(ggml_op_desc(node), "SET_ROWS") != 0 || node->shape[2] * node->shape[3] > 1 ||
      !is_leaf(rows) || rows->strides[0] != sizeof(uint64_t)) {
    return;
  }
  uint64_t* numbers = read_tensor(rows, 0, ggml_nbytes(rows));
  uint64_t low = numbers[0];
  uint64_t high = numbers[0];
  for (int64_t index = 0; index < rows->shape[0]; ++index) {
    low = numbers[index] < low ? numbers[index] : low;
    high = numbers[index] > high ? numbers[index] : high;
  }
  free(numbers);
  if ((high + 1) * node->strides[1] <= output->bytes) {
    output->offset = low * node->strides[1];
    output->bytes = (high - low + 1) * node->strides[1];
  }
}

static void send_span(CheckPlan* plan, int first, int end) {
  const int sent_before = plan->sent_count;
  for (int index = first; index < end; ++index) {
    PlannedNode* node = &plan->nodes[index];
    // Skip non-contiguous outputs, whose gaps may hold garbage. A KV cache's gaps are safe.
    if (outlives(plan, index, end) &&
        (ggml_is_contiguous(node->tensor) || is_cache(storage_of(node->tensor)))) {
      SentOutput* output = &plan->sent[node->sent = plan->sent_count++];
      *output = (SentOutput){.label = node->label, .bytes = ggml_nbytes(node->tensor)};
      narrow_to_rows(plan, node->tensor, output);
    }
  }
  for (int index = end - 1; index >= first && plan->sent_count > sent_before; --index) {
    if (plan->nodes[index].sent >= 0) {
      plan->sent[plan->sent_count - 1].ends_span = plan->nodes[index].stops_graph = true;
      break;
    }
  }
}

// A span (a run of nodes) can run node by node, which locates a fault, or whole, which tests fused
// kernels. Most spans recur in every layer, so the layers alternate between the two ways.
void plan_sending(CheckPlan* plan, void* scheduler, unsigned turn) {
  plan->sent = allocate(sizeof(SentOutput) * (size_t)plan->node_count);
  uint8_t* seen = allocate(k_span_kinds);
  for (int first = 0, end = 0; first < plan->node_count; first = end) {
    uint64_t kind = 0;
    do {
      const Tensor* node = plan->nodes[end++].tensor;
      kind =
          mix(mix(kind, hash_of_kind(node)), node->sources[0] ? hash_of_kind(node->sources[0]) : 0);
    } while (end < plan->node_count && (!scheduler || (!changes_backend(plan, scheduler, end) &&
                                                       can_join(plan, first, end))));
    const bool stays_whole = !scheduler || (seen[kind % k_span_kinds]++ + turn) % 2 == 1;
    const int step = stays_whole ? end - first : 1;
    for (int start = first; start < end; start += step) {
      send_span(plan, start, start + step);
    }
  }
  free(seen);
  find_recipes(plan);
  for (const PlannedNode* node = plan->nodes; node < plan->nodes + plan->node_count; ++node) {
    if (node->sent >= 0) {
      plan->sent[node->sent].recipe = node->recipe;
    }
  }
}

void plan_receiving(CheckPlan* plan, bool is_same_graph) {
  int next = 0;
  for (PlannedNode* node = plan->nodes; node < plan->nodes + plan->node_count; ++node) {
    for (int sent = next; sent < plan->sent_count && node->sent < 0; ++sent) {
      if (plan->sent[sent].label == node->label) {
        node->sent = sent;
        // If the graphs differ, stop at every output, since a later node might overwrite it.
        node->stops_graph = plan->sent[sent].ends_span || !is_same_graph;
        next = sent + 1;
      }
    }
  }
  find_recipes(plan);
  for (int index = plan->node_count - 1; index >= 0; --index) {
    PlannedNode* node = &plan->nodes[index];
    if (node->sent >= 0) {
      node->is_covered = node->recipe == plan->sent[node->sent].recipe;
    }
    for (int at = 0; at < k_max_sources; ++at) {
      if (node->is_covered && node->makers[at] >= 0) {
        plan->nodes[node->makers[at]].is_covered = true;
      }
    }
  }
}
