// Times each node of llama-bench's graphs, and stops the process when its turn is over.
//   ABLAB_LOCKSTEP  the folder with the files of lockstep_protocol.h and span_file.h
//   ABLAB_PARENT    ablab's process id. ablab can resume only a direct child, so others never pause
//   ABLAB_WHOLE     1 on a GPU: do not time single nodes, and do not pause inside a graph
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "exec/lockstep_protocol.h"
#include "ggml/tensor.h"
#include "llama/hooks.h"
#include "llama/span_file.h"

__attribute__((weak)) void llama_set_abort_callback(void* context, bool (*call)(void*), void* data);

enum { k_max_pending = 2048, k_remembered_kinds = 16384 };

static pid_t g_process;
static FILE* g_spans;
static FILE* g_kinds;
static int g_turn_file;
static struct LockstepTurn g_turn;
static bool g_traces;

static int64_t g_span_start_ns;
static int64_t g_turn_ns;
static int64_t g_step_ns;
static unsigned g_steps;

// The nodes of the graph that is being computed. Only the thread that began the graph sets this.
static __thread __attribute__((tls_model("initial-exec"))) Tensor** t_nodes;
static int g_node_count;
// g_node is the node that most recently reported its start, and g_ends counts the ends reported
// since then. There can be several, because fused nodes report an end but no start.
static int g_node;
static int g_ends;
static int64_t g_first_end_ns;

// Spans that are timed but not yet written. Classifying them now would slow the timed nodes.
static struct {
  int first;
  int end;
  int64_t ns;
} g_pending[k_max_pending];
static int g_pending_count;

static int64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t end_span(int64_t end_ns, bool is_work) {
  const int64_t ns = end_ns - g_span_start_ns;
  g_span_start_ns = end_ns;
  g_turn_ns += is_work ? ns : 0;
  g_step_ns += is_work ? ns : 0;
  return ns;
}

static void write_span(uint64_t kind, int64_t ns) {
  const struct SpanRecord record = {kind, ns};
  fwrite_unlocked(&record, sizeof(record), 1, g_spans);
}

static void end_special(enum SpecialSpan kind) {
  write_span(kind, end_span(now_ns(), kind >= k_between_graphs));
}

// Returns the node's input at this index, or the node itself if it has none.
static const Tensor* source_of(const Tensor* node, int index) {
  return has_known_layout(node) && node->sources[index] ? node->sources[index] : node;
}

static uint64_t add_to_hash(uint64_t hash, const Tensor* node) {
  hash = mix(hash, (uintptr_t)ggml_op_desc(node));
  const Tensor* input = source_of(node, 0);
  for (int axis = 0; axis < 4; ++axis) {
    hash = mix(mix(hash, (uint64_t)node->shape[axis]), (uint64_t)input->shape[axis]);
  }
  hash = mix(mix(hash, (uint64_t)input->type), (uint64_t)source_of(node, 1)->type);
  return mix(hash, (uint64_t)node->type);
}

static void describe(uint64_t kind, int first, int end) {
  const Tensor* node = t_nodes[first];
  const Tensor* input = source_of(node, 0);
  fprintf(g_kinds, "%lu %s,%s,%s", kind, ggml_type_name(input->type),
          ggml_type_name(source_of(node, 1)->type), ggml_type_name(node->type));
  for (int axis = 0; axis < 8; ++axis) {
    fprintf(g_kinds, axis % 4 ? ",%ld" : " %ld", (axis < 4 ? node : input)->shape[axis % 4]);
  }
  for (int index = first; index < end; ++index) {
    if (computes(t_nodes[index])) {
      fprintf(g_kinds, index == first ? " %s" : ",%s", ggml_op_desc(t_nodes[index]));
    }
  }
  fputc('\n', g_kinds);
}

static void write_pending(void) {
  static uint64_t described[k_remembered_kinds];
  for (int span = 0; span < g_pending_count; ++span) {
    uint64_t kind = 0;
    int first = -1;
    for (int index = g_pending[span].first; index < g_pending[span].end; ++index) {
      if (computes(t_nodes[index])) {
        first = first < 0 ? index : first;
        kind = add_to_hash(kind, t_nodes[index]);
      }
    }
    if (first < 0 && span + 1 < g_pending_count) {
      // This span has only views, so its time is just barrier waits. Add that to the next span.
      g_pending[span + 1].ns += g_pending[span].ns;
      continue;
    }
    if (first >= 0 && described[kind % k_remembered_kinds] != kind) {
      described[kind % k_remembered_kinds] = kind;
      describe(kind, first, g_pending[span].end);
    }
    write_span(first < 0 ? k_between_graphs : kind, g_pending[span].ns);
  }
  g_pending_count = 0;
  end_special(k_bookkeeping);
}

static void add_pending(int first, int end, int64_t end_ns) {
  g_pending[g_pending_count].first = first;
  g_pending[g_pending_count].end = end;
  g_pending[g_pending_count++].ns = end_span(end_ns, true);
}

// A node is timed until the next node starts, which includes waiting for its slowest thread.
static void end_nodes_before(int next) {
  const bool has_fused = g_ends > 1 && next > g_node + 1;
  if (has_fused) {
    add_pending(g_node, g_node + 1, g_first_end_ns);
  }
  add_pending(has_fused ? g_node + 1 : g_node, next, now_ns());
  g_node = next;
  g_ends = 0;
}

static void pause_process(void) {
  dprintf(STDERR_FILENO, ABLAB_PAUSE_LINE "%u %ld\n", g_steps, g_step_ns);
  // SIGSTOP stops the other threads too, which would otherwise spin while they wait.
  raise(SIGSTOP);
  if (pread(g_turn_file, &g_turn, sizeof(g_turn), 0) != sizeof(g_turn)) {
    abort();
  }
  g_turn_ns = 0;
  end_special(k_pause);
}

// Installed as ggml's abort callback, which the CPU backend calls after each node or fused group.
static bool note_end(void* unused) {
  (void)unused;
  if (t_nodes && g_ends++ == 0) {
    g_first_end_ns = now_ns();
  }
  return false;
}

static void note_start(const Tensor* tensor) {
  int next = g_node + 1;
  while (next < g_node_count && t_nodes[next] != tensor) {
    ++next;
  }
  if (next == g_node_count) {
    return;
  }
  end_nodes_before(next);
  // Pause only before a matrix product, as the cost of resuming would swamp a small operation.
  const bool pauses = g_step_ns >= g_turn.step_ns && starts_with(ggml_op_desc(tensor), "MUL_MAT");
  if (pauses || g_pending_count + 2 > k_max_pending) {
    write_pending();
  }
  if (pauses) {
    pause_process();
  }
}

// ggml has no callback for the start of a node. The CPU backend calls ggml_is_empty() just before
// each node, so intercepting that call serves as one.
bool ggml_is_empty(const Tensor* tensor) {
  static bool (*real)(const Tensor*);
  if (!real) {
    *(void**)&real = dlsym(RTLD_NEXT, "ggml_is_empty");
  }
  if (t_nodes && g_ends > 0) {
    note_start(tensor);
  } else if (t_nodes && g_node == 0 && tensor == t_nodes[0]) {
    // The first node starts now. Count the setup before it as time between graphs.
    end_special(k_between_graphs);
  }
  return real(tensor);
}

int time_graph(void* scheduler, void* graph, ComputeGraph compute) {
  if (!g_traces) {
    return compute(scheduler, graph);
  }
  end_special(k_between_graphs);
  g_node = g_ends = 0;
  g_node_count = ggml_graph_n_nodes(graph);
  // Time single nodes only if one backend runs the whole graph. BLAS, for one, reports no nodes.
  t_nodes = ggml_backend_sched_get_n_splits(scheduler) == 1 ? ggml_graph_nodes(graph) : NULL;
  const int status = compute(scheduler, graph);
  if (g_node > 0) {
    end_nodes_before(g_node_count);
    write_pending();
  } else {
    end_special(k_untraced_graph);
  }
  t_nodes = NULL;
  return status;
}

static bool start(void* context) {
  const char* folder = getenv("ABLAB_LOCKSTEP");
  // In a sandbox, getppid() returns 0, so the parent cannot be checked.
  if (!folder || (getppid() != 0 && (uint64_t)getppid() != number_in("ABLAB_PARENT"))) {
    return false;
  }
  g_process = getpid();
  char path[PATH_MAX];
  snprintf(path, sizeof(path), "%s/" ABLAB_TURN_FILE, folder);
  g_turn_file = open(path, O_RDONLY | O_CLOEXEC);
  snprintf(path, sizeof(path), "%s/" ABLAB_KINDS_FILE, folder);
  g_kinds = fopen(path, "we");
  snprintf(path, sizeof(path), "%s/" ABLAB_SPANS_FILE, folder);
  g_spans = g_kinds && g_turn_file >= 0 ? fopen(path, "we") : NULL;
  g_traces = g_spans && !number_in("ABLAB_WHOLE") && llama_set_abort_callback && ggml_op_desc &&
             ggml_graph_nodes && ggml_backend_sched_get_n_splits;
  if (g_traces) {
    llama_set_abort_callback(context, note_end, NULL);
  }
  return g_spans;
}

void begin_part(void* context) {
  const int64_t start_ns = now_ns();
  if (g_spans) {
    end_special(k_before_part);
  } else if (start(context)) {
    g_span_start_ns = start_ns;
    write_span(k_before_part, 0);
    pause_process();
  }
}

void end_step(void) {
  if (!g_spans) {
    return;
  }
  end_special(g_traces ? k_between_graphs : k_untraced_graph);
  ++g_steps;
  // Pause when the turn is used up. Also pause after a long step, to get a new g_turn.step_ns from
  // ablab: the old limit may be so high that the next step would never pause.
  const bool pauses = g_turn_ns >= g_turn.slice_ns || g_step_ns >= g_turn.slice_ns;
  g_step_ns = 0;
  if (pauses) {
    pause_process();
  }
}

// This also runs at exit, because some programs never call llama_free().
__attribute__((destructor)) void end_parts(void) {
  if (!g_spans || getpid() != g_process) {
    return;
  }
  end_special(k_before_part);
  // Pause once more, as ablab can read the kernel's CPU times only while the process exists.
  pause_process();
  fclose(g_kinds);
  fclose(g_spans);
  g_spans = NULL;
  g_traces = false;
}
