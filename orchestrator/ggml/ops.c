// This library is preloaded into `test-backend-ops perf` to time its graph in short repetitions. By
// itself, the program runs each case for a second or more, and spends far longer quantising its
// input.
//   ABLAB_REPETITIONS  how many repetitions of the first case to time. With 0, none is computed
//   ABLAB_RUNS         how often the operation is in the graph, at most
//   ABLAB_WARM_UPS     how often the whole graph is computed before the first repetition
//   ABLAB_CPUS         how many CPUs the program may use
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "ggml/check.h"

enum { k_quantized_weights = 65536, k_second_us = 1000000 };

// The profiler's sampling library defines this, if it is preloaded too.
__attribute__((weak)) void ablab_set_sampling(int is_on);

// For each case, test-backend-ops computes the graph once, then fills it with copies of the tested
// node. It reruns that graph until ggml_time_us() has advanced one second. This file fakes that
// clock to control the number of reruns.
static enum { k_setting_up, k_timing, k_computing, k_ending } g_phase;
static long g_cases;
static long g_runs;
static long g_repetitions;

static long number_in(const char* variable) {
  const char* text = getenv(variable);
  return text ? strtol(text, NULL, 10) : 0;
}

static int64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void set_sampling(int is_on) {
  if (ablab_set_sampling) {
    ablab_set_sampling(is_on);
  }
}

// The program starts a thread per CPU. libstdc++ and libc++ count CPUs with these two functions.
int get_nprocs(void) {
  return (int)number_in("ABLAB_CPUS");
}

long sysconf(int name) {
  long (*real)(int) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "sysconf");
  return name == _SC_NPROCESSORS_ONLN ? get_nprocs() : real(name);
}

int64_t ggml_time_us(void) {
  if (g_phase == k_ending) {
    g_phase = k_setting_up;
    return k_second_us;
  }
  return g_phase == k_timing ? 0 : now_ns() / 1000;
}

void ggml_graph_add_node(void* graph, void* tensor) {
  void (*real)(void*, void*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "ggml_graph_add_node");
  if (g_phase != k_timing) {
    real(graph, tensor);
  } else if (g_runs < number_in("ABLAB_RUNS")) {
    ++g_runs;
    real(graph, tensor);
  }
}

int ggml_backend_graph_compute(void* backend, void* graph) {
  int (*real)(void*, void*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "ggml_backend_graph_compute");
  if (g_phase == k_computing) {
    return real(backend, graph);
  }
  const int is_warm_up = g_phase == k_setting_up;
  if (is_warm_up) {
    ++g_cases;
    g_runs = 1;
    g_repetitions = 0;
  }
  // Time only the first matching case, because the program lists some cases twice.
  const long wanted = g_cases == 1 ? number_in("ABLAB_REPETITIONS") : 0;
  int status = 0;
  g_phase = k_computing;
  if (wanted > 0 && is_warm_up && start_checking(graph)) {
    share_leaves(graph);
    begin_check(NULL, graph, true);
    status = real(backend, graph);
    end_check();
    _exit(status != 0);
  } else if (wanted > 0 && is_warm_up) {
    status = real(backend, graph);
  } else if (wanted > 0) {
    for (long left = g_repetitions == 0 ? number_in("ABLAB_WARM_UPS") : 0; left > 0; --left) {
      real(backend, graph);
    }
    set_sampling(1);
    const int64_t start_ns = now_ns();
    fputs("ablab: repetition\n", stderr);
    status = real(backend, graph);
    const int64_t span_ns = now_ns() - start_ns;
    set_sampling(0);
    fprintf(stderr, "ablab: %ld runs in %lld ns\n", g_runs, (long long)span_ns);
  }
  g_phase = is_warm_up || ++g_repetitions < wanted ? k_timing : k_ending;
  return status;
}

// Quantises only the first rows and copies them to the rest. The input is random anyway.
size_t ggml_quantize_chunk(int type, const float* weights, char* blocks, int64_t start,
                           int64_t rows, int64_t row_length, const float* importance) {
  size_t (*real)(int, const float*, char*, int64_t, int64_t, int64_t, const float*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "ggml_quantize_chunk");
  const int64_t first_rows = k_quantized_weights / row_length + 1;
  if (rows <= first_rows) {
    return real(type, weights, blocks, start, rows, row_length, importance);
  }
  const size_t row_bytes =
      real(type, weights, blocks, start, first_rows, row_length, importance) / (size_t)first_rows;
  char* own = blocks + (size_t)(start / row_length) * row_bytes;
  for (size_t row = (size_t)first_rows; row < (size_t)rows; ++row) {
    memcpy(own + row * row_bytes, own + (row - (size_t)first_rows) * row_bytes, row_bytes);
  }
  return (size_t)rows * row_bytes;
}
