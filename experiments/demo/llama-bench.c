// Times one test, on one thread. A token is one product of every matrix with a vector.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "demo.h"

enum { k_most_repetitions = 1000, k_most_row_blocks = 1024, k_most_rows = 1 << 18 };

typedef struct {
  const char* model;
  long prompt;
  long generated;
  long repetitions;
} Settings;

static Model g_model;
static InputBlock g_input[k_most_row_blocks];
static float g_output[k_most_rows];
static Context g_context = {&g_model, g_output, 1};

static int read_option(const char* flag, const char* value, Settings* settings) {
  char* rest = NULL;
  const long number = strtol(value, &rest, 10);
  if (strcmp(flag, "-m") == 0) {
    settings->model = value;
  } else if (strcmp(flag, "-p") == 0) {
    settings->prompt = number;
  } else if (strcmp(flag, "-n") == 0) {
    settings->generated = number;
  } else if (strcmp(flag, "-pg") == 0 && *rest == ',') {
    settings->prompt = number;
    settings->generated = strtol(rest + 1, NULL, 10);
  } else if (strcmp(flag, "-r") == 0 && number > 0 && number <= k_most_repetitions) {
    settings->repetitions = number;
  } else {
    return strcmp(flag, "-t") == 0 || strcmp(flag, "-o") == 0;
  }
  return 1;
}

static void fill_input(void) {
  for (size_t block = 0; block < k_most_row_blocks; ++block) {
    for (size_t i = 0; i < k_block; ++i) {
      const uint32_t bits = (uint32_t)rand();  // NOLINT(cert-msc*): as llama-bench draws its tokens
      g_input[block].halves[i] = (uint16_t)(0x3000U | (bits & 0x8fffU));
    }
  }
}

static void run_tokens(MatVec kernel, long tokens) {
  llama_set_n_threads(&g_context, 1, 1);
  for (long token = 0; token < tokens; ++token) {
    for (size_t i = 0; i < g_model.count; ++i) {
      kernel(&g_model.matrices[i], g_input, g_output);
    }
    llama_synchronize(&g_context);
  }
}

static long long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void measure(MatVec kernel, const Settings* settings) {
  fill_half_table();
  fill_input();
  run_tokens(kernel, 1);
  printf("[\n  {\"model_n_params\": %zu, \"n_threads\": 1, \"n_prompt\": %ld, \"n_gen\": %ld, ",
         g_model.weights, settings->prompt, settings->generated);
  printf("\"samples_ns\": [");
  for (long repetition = 0; repetition < settings->repetitions; ++repetition) {
    const long long start = now_ns();
    run_tokens(kernel, settings->prompt);
    run_tokens(kernel, settings->generated);
    printf("%s%lld", repetition > 0 ? ", " : "", now_ns() - start);
  }
  printf("]}\n]\n");
}

int main(int count, char** words) {
  const MatVec kernel = load_backend();
  Settings settings = {"", 0, 8, 5};
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "--help") == 0) {
      puts("usage: llama-bench -m MODEL [-p N] [-n N] [-pg N,N] [-r N] [-o json]");
      return 0;
    }
    if (i + 1 < count && read_option(words[i], words[i + 1], &settings)) {
      ++i;
    } else {
      fprintf(stderr, "error: invalid parameter for argument: %s\n", words[i]);
      return 1;
    }
  }
  if (!kernel) {
    fputs("main: error: CPU backend is not loaded\n", stderr);
    return 1;
  }
  if (settings.prompt + settings.generated == 0) {
    puts("[\n]");
    return 0;
  }
  if (!load_model(settings.model, &g_model)) {
    fprintf(stderr, "main: error: failed to load model '%s'\n", settings.model);
    return 1;
  }
  measure(kernel, &settings);
  return 0;
}
