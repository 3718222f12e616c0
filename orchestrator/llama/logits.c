// Saves the logits or embeddings from the same code path that llama-bench times. llama-bench draws
// its tokens from rand(), which this file replaces.
//   ABLAB_LOGITS        the output file. A record is four uint32 (step, calls to rand(),
//                       is_embedding, size) followed by `size` floats
//   ABLAB_TOKEN_SEED    the seed of the random tokens
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "llama/hooks.h"

static uint32_t g_draws;

// Depends only on the seed and the call count (SplitMix64), so all arms get the same tokens.
int rand(void) {
  static uint64_t seed;
  seed = seed ? seed : number_in("ABLAB_TOKEN_SEED");
  if (!seed) {
    // Without a seed, do what glibc's rand() does.
    return (int)random();
  }
  uint64_t bits = seed + 0x9e3779b97f4a7c15U * ++g_draws;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return (int)((bits ^ bits >> 31U) >> 33U);
}

// These two call a function of libllama by name, and return 0 if this version lacks it.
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

// Returns how many floats are safe to read; a reranker gives just one score. Versions of llama.cpp
// allocate either n_embd or n_embd_out floats, so take the smaller.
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

// Saves steps 0-15, then every 2nd step up to 31, every 4th up to 63, and so on. A fault in a
// skipped step stays in the KV cache, so it shows in later steps.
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

// Returns null if the buffer does not exist. A debug build would abort if asked for its row.
static void* last_row(const char* get_buffer, const char* get_row, void* context) {
  const int has_none = dlsym(RTLD_DEFAULT, get_buffer) && !pointer_from(get_buffer, context, 0);
  return has_none ? NULL : pointer_from(get_row, context, -1);
}

// An encoder has no KV cache and never writes its logits, which in some versions hold garbage.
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
