// Is preloaded into a real llama-bench, and adds the known cost or error that FAULT names.
//   "rope PERCENT"      each ROPE takes so much longer
//   "every N US"        every Nth decode works for so many microseconds more
//   "random N US"       so does one decode in N, at random
//   "sleep US"          each decode sleeps
//   "chase KB STEPS"    each decode follows pointers through so much of a table of fixed size
//   "dot PPM"           each Q6_K dot product is so many millionths too large
//   "fused PPM"         so is an RMS norm, but only where it is fused with its product
//   "shader PPM"        so is the 1 in the Vulkan shader for SwiGLU
//   "half"              SwiGLU's output is rounded to the 11 bits of fp16
//   "deep CELLS"        flash attention gives zeros once the cache has more cells
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "ggml/tensor.h"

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

static float factor_of(const char* fault) {
  return is_fault(fault) ? 1 + (float)g_first / 1e6F : 1;
}

static void edit_shader(void) {
  enum { k_constant_of_one_word = 4 << 16 | 43, k_bits_of_one = 0x3f800000 };
  uint32_t* words = dlsym(RTLD_DEFAULT, "swiglu_f32_data");
  const size_t bytes = *(const uint64_t*)dlsym(RTLD_DEFAULT, "swiglu_f32_len");
  const size_t lead = (uintptr_t)words % (size_t)getpagesize();
  mprotect((char*)words - lead, lead + bytes, PROT_READ | PROT_WRITE);
  const float wrong = factor_of("shader");
  for (size_t at = 0; at + 3 < bytes / sizeof(uint32_t); ++at) {
    if (words[at] == k_constant_of_one_word && words[at + 3] == k_bits_of_one) {
      memcpy(&words[at + 3], &wrong, sizeof(wrong));
    }
  }
}

// A CPU module is loaded privately, where RTLD_NEXT does not look.
static void* callers_own(const char* function, const void* return_address) {
  Dl_info caller;
  dladdr(return_address, &caller);
  return dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), function);
}

__attribute__((constructor)) static void read_fault(void) {
  const char* fault = getenv("FAULT");
  // NOLINTNEXTLINE(cert-err34-c): the tests write it
  sscanf(fault ? fault : "", "%15s %ld %ld", g_name, &g_first, &g_second);
  g_state = (uint64_t)clock_ns(CLOCK_MONOTONIC);
  if (is_fault("shader")) {
    edit_shader();
  }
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
    *(void**)&real = callers_own(__func__, __builtin_return_address(0));
  }
  const int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
  real(parameters, tensor);
  const int64_t own_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
  spin(CLOCK_MONOTONIC, is_fault("rope") ? own_ns * g_first / 100 : 0);
}

void ggml_vec_dot_q6_K_q8_K(  // NOLINT(readability-identifier-naming): ggml names it
    int count, float* sum, size_t stride, const void* x, size_t x_stride, const void* y,
    size_t y_stride, int rows) {
  static void (*real)(int, float*, size_t, const void*, size_t, const void*, size_t, int);
  if (!real) {
    *(void**)&real = callers_own(__func__, __builtin_return_address(0));
  }
  real(count, sum, stride, x, x_stride, y, y_stride, rows);
  *sum *= factor_of("dot");
}

void ggml_vec_swiglu_f32(int count, float* output, const float* input, const float* gate) {
  static void (*real)(int, float*, const float*, const float*);
  if (!real) {
    *(void**)&real = callers_own(__func__, __builtin_return_address(0));
  }
  real(count, output, input, gate);
  for (int index = 0; is_fault("half") && index < count; ++index) {
    uint32_t bits = 0;
    memcpy(&bits, &output[index], sizeof(bits));
    bits = (bits + 0x1000U) & ~0x1fffU;
    memcpy(&output[index], &bits, sizeof(bits));
  }
}

// These two take one thread.
static void scale_output(Tensor* tensor, float factor) {
  for (size_t index = 0; factor != 1 && index < ggml_nbytes(tensor) / sizeof(float); ++index) {
    ((float*)tensor->data)[index] *= factor;
  }
}

void ggml_compute_forward_rms_norm_mul_fused(void* parameters, Tensor* norm, Tensor* product) {
  static void (*real)(void*, Tensor*, Tensor*);
  if (!real) {
    *(void**)&real = callers_own(__func__, __builtin_return_address(0));
  }
  real(parameters, norm, product);
  scale_output(product, factor_of("fused"));
}

void ggml_compute_forward_flash_attn_ext(void* parameters, Tensor* tensor) {
  static void (*real)(void*, Tensor*);
  if (!real) {
    *(void**)&real = callers_own(__func__, __builtin_return_address(0));
  }
  real(parameters, tensor);
  scale_output(tensor, is_fault("deep") && tensor->sources[1]->shape[1] > g_first ? 0 : 1);
}
