// This library is preloaded into llama-bench, and follows its steps by intercepting its calls to
// libllama. A step is one prompt or one generated token.
//   ABLAB_UNTIMED_STEPS how many steps come before those that llama-bench times
//   ABLAB_SKIPS_DEPTH   if 1, the last untimed step, which fills the context, is not computed
#include "llama/hooks.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "ggml/check.h"

// The profiler's sampling library defines this, if it is preloaded too.
__attribute__((weak)) void ablab_set_sampling(int is_on);

static uint32_t g_step;
static uint32_t g_graphs_in_part;

uint64_t number_in(const char* variable) {
  const char* text = getenv(variable);
  return text ? strtoull(text, NULL, 10) : 0;
}

static void set_sampling(int is_on) {
  if (ablab_set_sampling) {
    ablab_set_sampling(is_on && g_step >= number_in("ABLAB_UNTIMED_STEPS"));
  }
}

// Graphs repeat within a prompt or generation, so check only the 1st, 2nd, 4th, 8th and so on. Also
// check a graph whose size differs from the previous one, such as a prompt's last batch.
static bool is_worth_checking(void* graph) {
  static uint64_t last_shapes;
  Tensor** nodes = ggml_graph_nodes(graph);
  const uint64_t before = last_shapes;
  last_shapes = mix(ggml_nbytes(nodes[0]), ggml_nbytes(nodes[ggml_graph_n_nodes(graph) - 1]) * 3);
  ++g_graphs_in_part;
  return g_step >= number_in("ABLAB_UNTIMED_STEPS") &&
         (__builtin_popcount(g_graphs_in_part) == 1 || last_shapes != before);
}

int ggml_backend_sched_graph_compute_async(void* scheduler, void* graph) {
  static ComputeGraph real;
  static bool checks;
  static uint64_t skipped_step;
  if (!real) {
    *(void**)&real = dlsym(RTLD_NEXT, "ggml_backend_sched_graph_compute_async");
    checks = start_checking(graph);
    skipped_step = number_in("ABLAB_SKIPS_DEPTH") * number_in("ABLAB_UNTIMED_STEPS");
  }
  if (g_step + 1 == skipped_step) {
    return 0;
  }
  if (!checks) {
    return time_graph(scheduler, graph, real);
  }
  if (!begin_check(scheduler, graph, is_worth_checking(graph))) {
    return 0;
  }
  const int status = real(scheduler, graph);
  end_check();
  return status;
}

// llama-bench calls this after each prompt and each token.
void llama_synchronize(void* context) {
  // Older versions of libllama call this function again when save_step() asks for the logits.
  static int is_inside;
  static void (*real)(void*);
  if (!real) {
    *(void**)&real = dlsym(RTLD_NEXT, "llama_synchronize");
  }
  real(context);
  if (is_inside) {
    return;
  }
  is_inside = 1;
  set_sampling(0);
  save_step(context, g_step++);
  end_step();
  set_sampling(1);
  is_inside = 0;
}

// llama-bench calls this before each prompt and each generation, when loading is over.
void llama_set_n_threads(void* context, int32_t threads, int32_t batch_threads) {
  void (*real)(void*, int32_t, int32_t) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "llama_set_n_threads");
  g_graphs_in_part = 0;
  begin_part(context);
  real(context, threads, batch_threads);
  set_sampling(1);
}

void llama_free(void* context) {
  void (*real)(void*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "llama_free");
  set_sampling(0);
  end_parts();
  real(context);
}
