// Is preloaded into llama-bench, and saves the logits of the very path that is timed. llama-bench
// draws its tokens from rand(), and calls llama_synchronize() after each prompt and each token.
//   ABLAB_LOGITS        the file for records of the step, the count of draws and the size, as
//   32-bit
//                       numbers, each followed by that many floats
//   ABLAB_TOKEN_SEED    decides the tokens
//   ABLAB_UNTIMED_STEPS how many steps come before those that llama-bench times
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The sampler's, if it is loaded too.
__attribute__((weak)) void ablab_set_sampling(int is_on);

static uint32_t g_step;
static uint32_t g_draws;

static uint64_t number_in(const char* variable) {
  const char* text = getenv(variable);
  return text ? strtoull(text, NULL, 10) : 0;
}

// SplitMix64 of the count of draws, so that no call of srand() can make two arms' tokens differ.
int rand(void) {
  static uint64_t seed;
  seed = seed ? seed : number_in("ABLAB_TOKEN_SEED");
  uint64_t bits = seed + 0x9e3779b97f4a7c15U * ++g_draws;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return (int)((bits ^ bits >> 31U) >> 33U);
}

static void set_sampling(int is_on) {
  if (ablab_set_sampling) {
    ablab_set_sampling(is_on && g_step >= number_in("ABLAB_UNTIMED_STEPS"));
  }
}

// Returns 0 if this llama.cpp has neither of the known ways to ask.
static uint32_t vocabulary_size(void* context) {
  void* (*get_model)(void*) = NULL;
  void* (*get_vocabulary)(void*) = NULL;
  int32_t (*count)(void*) = NULL;
  int32_t (*count_in_model)(void*) = NULL;
  *(void**)&get_model = dlsym(RTLD_DEFAULT, "llama_get_model");
  *(void**)&get_vocabulary = dlsym(RTLD_DEFAULT, "llama_model_get_vocab");
  *(void**)&count = dlsym(RTLD_DEFAULT, "llama_vocab_n_tokens");
  *(void**)&count_in_model = dlsym(RTLD_DEFAULT, "llama_n_vocab");
  if (get_model && get_vocabulary && count) {
    return (uint32_t)count(get_vocabulary(get_model(context)));
  }
  return get_model && count_in_model ? (uint32_t)count_in_model(get_model(context)) : 0;
}

// The first 16 steps, then eight in each doubling. A fault stays in the KV cache, so later steps
// show it too.
static int is_saved(uint32_t step) {
  return step < 16 || (step + 1) % (1U << (28 - __builtin_clz(step))) == 0;
}

static void save_logits(void* context) {
  float* (*get_logits)(void*, int32_t) = NULL;
  *(void**)&get_logits = dlsym(RTLD_DEFAULT, "llama_get_logits_ith");
  const char* path = getenv("ABLAB_LOGITS");
  const float* logits = path && get_logits ? get_logits(context, -1) : NULL;
  FILE* file = logits ? fopen(path, "ab") : NULL;
  if (file) {
    const uint32_t header[] = {g_step, g_draws, vocabulary_size(context)};
    fwrite(header, sizeof(header), 1, file);
    fwrite(logits, sizeof(float), header[2], file);
    fclose(file);
  }
}

void llama_synchronize(void* context) {
  // Older versions call it again when they are asked for the logits.
  static int is_inside;
  void (*real)(void*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "llama_synchronize");
  real(context);
  if (is_inside) {
    return;
  }
  is_inside = 1;
  set_sampling(0);
  if (is_saved(g_step)) {
    save_logits(context);
  }
  ++g_step;
  set_sampling(1);
  is_inside = 0;
}

// llama-bench calls it before each prompt and each generation, when loading is over.
void llama_set_n_threads(void* context, int32_t threads, int32_t batch_threads) {
  void (*real)(void*, int32_t, int32_t) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "llama_set_n_threads");
  real(context, threads, batch_threads);
  set_sampling(1);
}

void llama_free(void* context) {
  void (*real)(void*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "llama_free");
  set_sampling(0);
  real(context);
}
