// Is preloaded into llama-bench, and saves the logits or embeddings of the very path that is
// timed. llama-bench draws its tokens from rand(), and calls llama_synchronize() after each prompt
// and each token.
//   ABLAB_LOGITS        the file for the records. Each has four 32-bit numbers (the step, the count
//                       of draws, 1 for an embedding, the size) and then that many floats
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

// libllama's functions differ between its versions. Each of these gives 0 for one that it lacks.
static void* pointer_from(const char* function, void* object, int32_t index) {
  void* (*get)(void*, int32_t) = NULL;
  *(void**)&get = dlsym(RTLD_DEFAULT, function);
  return get && object ? get(object, index) : NULL;
}

static uint32_t number_from(const char* function, void* object) {
  uint32_t (*get)(void*) = NULL;
  *(void**)&get = dlsym(RTLD_DEFAULT, function);
  return get && object ? get(object) : 0;
}

static uint32_t vocabulary_size(void* model) {
  void* vocabulary = pointer_from("llama_model_get_vocab", model, 0);
  return vocabulary ? number_from("llama_vocab_n_tokens", vocabulary)
                    : number_from("llama_n_vocab", model);
}

// A reranker gives scores. Otherwise, some versions size a vector by the model's width and others
// by that of its output, so the smaller is safe to read.
static uint32_t embedding_size(void* context, void* model) {
  enum { k_rank_pooling = 4 };
  if (number_from("llama_pooling_type", context) == k_rank_pooling) {
    return 1;
  }
  uint32_t width = number_from("llama_model_n_embd", model);
  width = width ? width : number_from("llama_n_embd", model);
  const uint32_t output_width = number_from("llama_model_n_embd_out", model);
  return output_width && output_width < width ? output_width : width;
}

// The first 16 steps, then eight in each doubling. A fault stays in the KV cache, so later steps
// show it too.
static int is_saved(uint32_t step) {
  return step < 16 || (step + 1) % (1U << (28 - __builtin_clz(step))) == 0;
}

static void save_record(uint32_t is_embedding, const float* values, uint32_t size) {
  const char* path = getenv("ABLAB_LOGITS");
  FILE* file = path && values && size ? fopen(path, "ab") : NULL;
  if (file) {
    const uint32_t header[] = {g_step, g_draws, is_embedding, size};
    fwrite(header, sizeof(header), 1, file);
    fwrite(values, sizeof(float), size, file);
    fclose(file);
  }
}

// A debug build aborts if it is asked for the last token's row of a buffer that it does not have.
static void* last_row(const char* get_buffer, const char* get_row, void* context) {
  const int has_none = dlsym(RTLD_DEFAULT, get_buffer) && !pointer_from(get_buffer, context, 0);
  return has_none ? NULL : pointer_from(get_row, context, -1);
}

// An encoder has no memory, and leaves its logits unwritten. Some versions do not clear them.
static int is_encoder(void* context) {
  return dlsym(RTLD_DEFAULT, "llama_get_memory") && !pointer_from("llama_get_memory", context, 0);
}

static void save_outputs(void* context) {
  void* model = pointer_from("llama_get_model", context, 0);
  const float* embedding = pointer_from("llama_get_embeddings_seq", context, 0);
  embedding =
      embedding ? embedding : last_row("llama_get_embeddings", "llama_get_embeddings_ith", context);
  if (embedding) {
    save_record(1, embedding, embedding_size(context, model));
  } else if (!is_encoder(context)) {
    save_record(0, last_row("llama_get_logits", "llama_get_logits_ith", context),
                vocabulary_size(model));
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
    save_outputs(context);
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
