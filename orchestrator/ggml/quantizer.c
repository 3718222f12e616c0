// This library is preloaded into a program to borrow that program's ggml. It exits before main().
//   ABLAB_WEIGHT_TYPE  if set, prints a line with that type's id, weights per block and bytes per
//                      block, then random weights of that type. If not, lists the types' names.
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { k_max_types = 512, k_row = 256, k_rows = 1024 };

static void finish(int signal) {
  (void)signal;
  _exit(0);
}

// Returns roughly normal values, with the standard deviation of a trained model's weights.
static float next_weight(void) {
  static uint64_t state = 1;
  float sum = 0;
  for (int term = 0; term < 12; ++term) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    sum += (float)(state >> 40U) * 0x1p-24F;
  }
  return 0.02F * (sum - 6);
}

static void print_weights(int type) {
  typedef struct {
    size_t memory_bytes;
    void* memory;
    int allocates_nothing;
  } Settings;
  void* (*init)(Settings) = NULL;
  int (*block_weights)(int) = NULL;
  size_t (*block_bytes)(int) = NULL;
  size_t (*quantize)(int, const float*, void*, int64_t, int64_t, int64_t, const float*) = NULL;
  *(void**)&init = dlsym(RTLD_DEFAULT, "ggml_init");
  *(void**)&block_weights = dlsym(RTLD_DEFAULT, "ggml_blck_size");
  *(void**)&block_bytes = dlsym(RTLD_DEFAULT, "ggml_type_size");
  *(void**)&quantize = dlsym(RTLD_DEFAULT, "ggml_quantize_chunk");
  static float weights[k_rows * k_row];
  static float blocks[k_rows * k_row];
  float importance[k_row];
  for (size_t index = 0; index < sizeof(weights) / sizeof(float); ++index) {
    weights[index] = next_weight();
    importance[index % k_row] = 1;
  }
  // Older versions fill their table of fp16 values here.
  init((Settings){0, NULL, 1});
  const size_t bytes = quantize(type, weights, blocks, 0, k_rows, k_row, importance);
  // Print nothing for a type with per-row headers, as the caller's shuffling would corrupt them.
  if (bytes * (size_t)block_weights(type) == sizeof(weights) / sizeof(float) * block_bytes(type)) {
    printf("%d %d %zu\n", type, block_weights(type), block_bytes(type));
    fwrite(blocks, 1, bytes, stdout);
    fflush(stdout);
  }
}

__attribute__((constructor)) static void start(void) {
  const char* (*name_of)(int) = NULL;
  *(void**)&name_of = dlsym(RTLD_DEFAULT, "ggml_type_name");
  const char* wanted = getenv("ABLAB_WEIGHT_TYPE");
  // ggml does not tell how many types it has, and may abort or crash after the last.
  signal(SIGABRT, finish);
  signal(SIGSEGV, finish);
  signal(SIGBUS, finish);
  for (int type = 0; name_of && type < k_max_types; ++type) {
    const char* name = name_of(type);
    if (name && !wanted) {
      dprintf(STDOUT_FILENO, "%.32s\n", name);
    } else if (name && strcasecmp(name, wanted) == 0) {
      print_weights(type);
      break;
    }
  }
  finish(0);
}
