// Writes the ABLAB_DIFFERENCES file: one line per graph, and one per output that differs from the
// baseline's. Each line has tab-separated NAME=VALUE fields.
#include "ggml/check.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ggml/check_plan.h"
#include "ggml/difference.h"
#include "ggml/sensitivity.h"

enum { k_pipe_bytes = 1 << 20 };
// An error below this always passes, so compute_coarsely() is not run to find a limit for it.
static const double k_error_worth_a_trial = 1e-5;

static FILE* g_stream;
static uint64_t g_bytes_left;
// The ABLAB_DIFFERENCES file. Null means that this process is the baseline.
static FILE* g_differences;

static unsigned g_graphs;
static void* g_scheduler;
static CheckPlan g_plan;
// Cursors: the next node to stop at, the next node to send or compare, and the next output to read.
static int g_stop;
static int g_node;
static int g_output;

_Noreturn static void finish(const char* reason) {
  if (g_differences) {
    fprintf(g_differences, "unfinished=%s\n", reason);
  }
  fflush(NULL);
  _exit(0);
}

// The baseline writes the bytes, and the other arm reads them.
static void transfer(void* data, size_t bytes) {
  const size_t done =
      g_differences ? fread(data, 1, bytes, g_stream) : fwrite(data, 1, bytes, g_stream);
  if (done != bytes || bytes > g_bytes_left) {
    finish("stream");
  }
  g_bytes_left -= bytes;
}

bool start_checking(void* graph) {
  const char* stream = getenv("ABLAB_STREAM");
  const char* differences = getenv("ABLAB_DIFFERENCES");
  const char* limit = getenv("ABLAB_STREAM_BYTES");
  if (!stream) {
    return false;
  }
  signal(SIGPIPE, SIG_IGN);
  g_bytes_left = limit ? strtoull(limit, NULL, 10) : UINT64_MAX;
  g_differences = differences ? fopen(differences, "we") : NULL;
  g_stream = fopen(stream, differences ? "re" : "we");
  if (!g_stream || (differences && !g_differences)) {
    finish("stream");
  }
  fcntl(fileno(g_stream), F_SETPIPE_SZ, k_pipe_bytes);
  if (!ggml_graph_nodes || !ggml_get_type_traits || !ggml_backend_sched_set_eval_callback ||
      !has_known_layout(ggml_graph_nodes(graph)[0])) {
    finish("version");
  }
  return true;
}

void share_leaves(void* graph) {
  for (int index = 0; index < ggml_graph_n_nodes(graph) * k_max_sources; ++index) {
    Tensor* leaf = ggml_graph_nodes(graph)[index / k_max_sources]->sources[index % k_max_sources];
    if (!leaf || !is_leaf(leaf)) {
      continue;
    }
    uint64_t form = hash_of_form(leaf);
    transfer(&form, sizeof(form));
    if (form != hash_of_form(leaf)) {
      finish("inputs");
    }
    void* data = read_tensor(leaf, 0, ggml_nbytes(leaf));
    transfer(data, ggml_nbytes(leaf));
    ggml_backend_tensor_set(leaf, data, 0, ggml_nbytes(leaf));
    free(data);
  }
}

static int compare_floats(const void* a, const void* b) {
  return (*(const float*)a > *(const float*)b) - (*(const float*)a < *(const float*)b);
}

// A sort may rank equal values in any order, so compare the values that the indices pick.
static void look_up_indices(const Tensor* node, const int32_t* indices, float* values) {
  const Tensor* source = node->sources[0];
  float* ranked = read_tensor(source, 0, ggml_nbytes(source));
  const int64_t length = strcmp(ggml_op_desc(node), "ARGMAX") == 0 ? 1 : node->shape[0];
  for (int64_t row = 0; row < (int64_t)(ggml_nbytes(node) / sizeof(int32_t)) / length; ++row) {
    for (int64_t at = row * length; at < (row + 1) * length; ++at) {
      const bool is_valid = indices[at] >= 0 && indices[at] < source->shape[0];
      values[at] = is_valid ? ranked[row * source->shape[0] + indices[at]] : NAN;
    }
    if (strcmp(ggml_op_desc(node), "TOP_K") == 0) {
      qsort(values + row * length, (size_t)length, sizeof(float), compare_floats);
    }
  }
  free(ranked);
}

// Returns `data` itself if that holds floats, and otherwise a converted copy that the caller frees.
static float* as_floats(const Tensor* node, void* data, size_t count) {
  const TypeTraits* traits = ggml_get_type_traits(node->type);
  if (strcmp(traits->name, "f32") == 0) {
    return data;
  }
  float* values = allocate(sizeof(float) * count);
  const char* name = ggml_op_desc(node);
  if (traits->to_float) {
    traits->to_float(data, values, (int64_t)count);
  } else if ((starts_with(name, "ARG") || strcmp(name, "TOP_K") == 0) &&
             node->sources[0]->type == 0 && ggml_is_contiguous(node->sources[0])) {
    look_up_indices(node, data, values);
  } else {
    const size_t bytes =
        traits->block_bytes < sizeof(int32_t) ? traits->block_bytes : sizeof(int32_t);
    for (size_t index = 0; index < count; ++index) {
      int32_t number = 0;
      memcpy(&number, (const char*)data + index * traits->block_bytes, bytes);
      values[index] = (float)number;
    }
  }
  return values;
}

// Prints the operations that led to this output since the last compared outputs, such as
// "RMS_NORM+MUL". Returns the tensor of the first operation.
static const Tensor* print_operations(const PlannedNode* node) {
  const Tensor* first = NULL;
  for (int at = 0; at < k_max_sources; ++at) {
    if (node->makers[at] >= 0 && g_plan.nodes[node->makers[at]].sent < 0) {
      const Tensor* earlier = print_operations(&g_plan.nodes[node->makers[at]]);
      first = first ? first : earlier;
      fputc('+', g_differences);
    }
  }
  fputs(ggml_op_desc(node->tensor), g_differences);
  return first ? first : node->tensor;
}

static void print_shape(const char* field, const int64_t* shape) {
  fprintf(g_differences, "\t%s=%ld,%ld,%ld,%ld", field, shape[0], shape[1], shape[2], shape[3]);
}

static void print_node(const PlannedNode* node) {
  fprintf(g_differences, "\tlayer=%d\tname=", node->layer);
  for (const char* letter = node->tensor->name; *letter; ++letter) {
    fputc(*letter < ' ' ? ' ' : *letter, g_differences);
  }
  fputs("\top=", g_differences);
  const Tensor* first = print_operations(node);
  const Tensor* input = first->sources[0] ? first->sources[0] : first;
  const Tensor* second_input = first->sources[1] ? first->sources[1] : first;
  fprintf(g_differences, "\ttypes=%s,%s,%s", ggml_type_name(input->type),
          ggml_type_name(second_input->type), ggml_type_name(node->tensor->type));
  print_shape("shape", node->tensor->shape);
  print_shape("input_shape", input->shape);
  if (starts_with(ggml_op_desc(first), "FLASH_ATTN")) {
    fprintf(g_differences, "\tkeys=%ld", second_input->shape[1]);
  }
}

static void print_sensitivity(Tensor* node, const float* own, size_t count) {
  if (compute_coarsely(ggml_backend_sched_get_tensor_backend(g_scheduler, node), node)) {
    float* coarse = read_tensor(node, 0, sizeof(float) * count);
    const struct Difference found = measure_difference(own, coarse, count, (size_t)node->shape[0]);
    fprintf(g_differences, "\tcoarse_error=%g\tcoarse_row_error=%g\tcoarse_spike=%g", found.error,
            found.row_error, found.worst[0].error);
    free(coarse);
  }
}

static void compare(const PlannedNode* node, const SentOutput* output, void* baseline, void* own) {
  const Tensor* tensor = node->tensor;
  const TypeTraits* traits = ggml_get_type_traits(tensor->type);
  const size_t count = output->bytes / traits->block_bytes * (size_t)traits->block_values;
  const size_t first = output->offset / traits->block_bytes * (size_t)traits->block_values;
  float* expected = as_floats(tensor, baseline, count);
  float* got = as_floats(tensor, own, count);
  const struct Difference found = measure_difference(
      expected, got, count, ggml_is_contiguous(tensor) ? (size_t)tensor->shape[0] : count);
  if (isnan(found.error)) {
    finish("nan");
  }
  fprintf(g_differences, "graph=%u\tnode=%d", g_graphs, (int)(node - g_plan.nodes));
  print_node(node);
  fprintf(g_differences,
          "\terror=%g\trow_error=%g\tlean=%g\trow_lean=%g\toutlier=%g\tfine_outlier=%g\tspike=%g",
          found.error, found.row_error, found.lean, found.row_lean, found.outlier,
          found.fine_outlier, found.worst[0].error);
  fprintf(g_differences, "\tone_way=%d", found.leans_one_way);
  // A node that did not stop the graph cannot be recomputed: its inputs may have been overwritten.
  if (g_scheduler && !node->stops_graph) {
    fputs("\tinside_span=1", g_differences);
  } else if (g_scheduler && got == own && found.error > k_error_worth_a_trial) {
    print_sensitivity(node->tensor, got, count);
  }
  fputs("\tworst=", g_differences);
  for (int rank = 0; rank < k_worst_elements && found.worst[rank].error > 0; ++rank) {
    const size_t index = found.worst[rank].index;
    fprintf(g_differences, "%s[%zu, %zu] is %.6g for %.6g", rank > 0 ? ", " : "",
            (first + index) % (size_t)tensor->shape[0], (first + index) / (size_t)tensor->shape[0],
            got[index], expected[index]);
  }
  fputc('\n', g_differences);
  // Flush now, because the next operation may crash.
  fflush(g_differences);
  if (expected != baseline) {
    free(expected);
    free(got);
  }
}

static void* receive_output(void) {
  const size_t bytes = g_plan.sent[g_output++].bytes;
  void* data = allocate(bytes);
  transfer(data, bytes);
  return data;
}

static void exchange(const PlannedNode* node) {
  const SentOutput* output = &g_plan.sent[node->sent];
  void* own = read_tensor(node->tensor, output->offset, output->bytes);
  if (!g_differences) {
    transfer(own, output->bytes);
    free(own);
    return;
  }
  while (g_output < node->sent) {
    free(receive_output());
  }
  void* baseline = receive_output();
  if (memcmp(baseline, own, output->bytes) != 0) {
    if (node->recipe == output->recipe) {
      compare(node, output, baseline, own);
    }
    ggml_backend_tensor_set(node->tensor, baseline, output->offset, output->bytes);
  }
  free(baseline);
  free(own);
}

static void exchange_before(int end) {
  for (; g_node < end; ++g_node) {
    if (g_plan.nodes[g_node].sent >= 0) {
      exchange(&g_plan.nodes[g_node]);
    }
  }
}

static bool observe_node(Tensor* tensor, bool asks, void* unused) {
  (void)unused;
  while (g_stop < g_plan.node_count && !g_plan.nodes[g_stop].stops_graph) {
    ++g_stop;
  }
  if (asks) {
    return g_stop < g_plan.node_count && g_plan.nodes[g_stop].tensor == tensor;
  }
  exchange_before(++g_stop);
  return true;
}

bool begin_check(void* scheduler, void* graph, bool is_wanted) {
  transfer(&is_wanted, sizeof(is_wanted));
  if (!is_wanted) {
    return false;
  }
  g_plan = list_nodes(scheduler, graph);
  if (!g_differences) {
    plan_sending(&g_plan, scheduler, g_graphs);
  }
  uint64_t hash = g_plan.hash;
  transfer(&hash, sizeof(hash));
  transfer(&g_plan.sent_count, sizeof(g_plan.sent_count));
  const size_t bytes = sizeof(SentOutput) * (size_t)g_plan.sent_count;
  g_plan.sent = g_differences ? allocate(bytes) : g_plan.sent;
  transfer(g_plan.sent, bytes);
  if (g_differences) {
    plan_receiving(&g_plan, hash == g_plan.hash);
  }
  ++g_graphs;
  g_scheduler = scheduler;
  g_stop = g_node = g_output = 0;
  if (scheduler) {
    ggml_backend_sched_set_eval_callback(scheduler, observe_node, NULL);
  }
  return true;
}

static void print_coverage(void) {
  const PlannedNode* first_left_out = NULL;
  int covered = 0;
  for (int index = g_plan.node_count - 1; index >= 0; --index) {
    covered += g_plan.nodes[index].is_covered;
    first_left_out = g_plan.nodes[index].is_covered ? first_left_out : &g_plan.nodes[index];
  }
  fprintf(g_differences, "graph=%u\tnodes=%d\tcovered=%d", g_graphs, g_plan.node_count, covered);
  if (first_left_out) {
    print_node(first_left_out);
  }
  fputc('\n', g_differences);
}

void end_check(void) {
  exchange_before(g_plan.node_count);
  while (g_differences && g_output < g_plan.sent_count) {
    free(receive_output());
  }
  if (g_differences) {
    print_coverage();
  }
  fflush(g_differences ? g_differences : g_stream);
  free(g_plan.nodes);
  free(g_plan.sent);
}
