// Saves the logits or embeddings of the very path that llama-bench times. It draws its tokens from
// rand().
//   ABLAB_LOGITS        the file for the records. Each has four 32-bit numbers (the step, the count
//                       of draws, 1 for an embedding, the size) and then that many floats
//   ABLAB_TOKEN_SEED    decides the tokens
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "llama/hooks.h"

static uint32_t g_draws;

// SplitMix64 of the count of draws, so that no call of srand() can make two arms' tokens differ.
int rand(void) {
  static uint64_t seed;
  seed = seed ? seed : number_in("ABLAB_TOKEN_SEED");
  if (!seed) {
    // This is all that glibc's own does.
    return (int)random();
  }
  uint64_t bits = seed + 0x9e3779b97f4a7c15U * ++g_draws;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return (int)((bits ^ bits >> 31U) >> 33U);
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

static void save_record(uint32_t step, uint32_t is_embedding, const float* values, uint32_t size) {
  const char* path = getenv("ABLAB_LOGITS");
  FILE* file = path && values && size ? fopen(path, "ab") : NULL;
  if (file) {
    const uint32_t header[] = {step, g_draws, is_embedding, size};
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

void save_step(void* context, uint32_t step) {
  if (!getenv("ABLAB_LOGITS") || !is_saved(step)) {
    return;
  }
  void* model = pointer_from("llama_get_model", context, 0);
  const float* embedding = pointer_from("llama_get_embeddings_seq", context, 0);
  embedding =
      embedding ? embedding : last_row("llama_get_embeddings", "llama_get_embeddings_ith", context);
  if (embedding) {
    save_record(step, 1, embedding, embedding_size(context, model));
  } else if (!is_encoder(context)) {
    save_record(step, 0, last_row("llama_get_logits", "llama_get_logits_ith", context),
                vocabulary_size(model));
  }
}
