// Is preloaded into a real llama-bench, and adds the known cost that FAULT names.
//   "rope PERCENT"      each ROPE takes so much longer
//   "every N US"        every Nth decode works for so many microseconds more
//   "random N US"       so does one decode in N, at random
//   "sleep US"          each decode sleeps
//   "chase KB STEPS"    each decode follows pointers through so much of a table of fixed size
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { k_line_words = 8, k_table_lines = 512 * 1024 };

// llama_batch is passed on the stack, so one that is too large is passed on unharmed.
typedef struct {
  void* words[16];
} Batch;

static char g_name[16];
static long g_first;
static long g_second;
static size_t* g_table;
static uint64_t g_state;
static volatile size_t g_place;

static uint64_t draw(void) {
  g_state = g_state * 6364136223846793005U + 1442695040888963407U;
  return g_state >> 33U;
}

static int64_t clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void spin(clockid_t clock, int64_t ns) {
  for (const int64_t end_ns = clock_ns(clock) + ns; clock_ns(clock) < end_ns;) {
  }
}

static int is_fault(const char* name) {
  return strcmp(g_name, name) == 0;
}

__attribute__((constructor)) static void read_fault(void) {
  const char* fault = getenv("FAULT");
  // NOLINTNEXTLINE(cert-err34-c): the tests write it
  sscanf(fault ? fault : "", "%15s %ld %ld", g_name, &g_first, &g_second);
  g_state = (uint64_t)clock_ns(CLOCK_MONOTONIC);
  if (is_fault("chase")) {
    // All of it is touched, so that the footprint gives nothing away. Sattolo's shuffle makes one
    // cycle.
    g_table = malloc(sizeof(size_t) * k_line_words * k_table_lines);
    for (size_t line = 0; line < k_table_lines; ++line) {
      g_table[line * k_line_words] = line;
    }
    for (size_t line = (size_t)g_first * 16 - 1; line > 0; --line) {
      size_t* other = &g_table[draw() % line * k_line_words];
      const size_t next = *other;
      *other = g_table[line * k_line_words];
      g_table[line * k_line_words] = next;
    }
  }
}

int llama_decode(void* context, Batch batch) {
  static int (*real)(void*, Batch);
  static long calls;
  if (!real) {
    *(void**)&real = dlsym(RTLD_NEXT, "llama_decode");
  }
  if ((is_fault("every") && ++calls % g_first == 0) ||
      (is_fault("random") && draw() % (uint64_t)g_first == 0)) {
    spin(CLOCK_THREAD_CPUTIME_ID, 1000 * g_second);
  } else if (is_fault("sleep")) {
    usleep((useconds_t)g_first);
  } else if (is_fault("chase")) {
    for (long step = 0; step < g_second; ++step) {
      g_place = g_table[g_place * k_line_words];
    }
  }
  return real(context, batch);
}

void ggml_compute_forward_rope(void* parameters, void* tensor) {
  static void (*real)(void*, void*);
  if (!real) {
    // A CPU module is loaded privately, where RTLD_NEXT does not look.
    Dl_info caller;
    dladdr(__builtin_return_address(0), &caller);
    *(void**)&real =
        dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "ggml_compute_forward_rope");
  }
  const int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
  real(parameters, tensor);
  const int64_t own_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
  spin(CLOCK_MONOTONIC, is_fault("rope") ? own_ns * g_first / 100 : 0);
}
