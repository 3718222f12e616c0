#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "demo.h"

// Like ggml, it explains a refusal only for a module that was asked for by name.
static int score_of(const char* path, int explain) {
  void* module = dlopen(path, RTLD_NOW);
  if (!module) {
    if (explain) {
      fprintf(stderr, "load_backend: failed to load %s: %s\n", path, dlerror());
    }
    return 0;
  }
  int (*score)(void) = NULL;
  *(void**)&score = dlsym(module, "ggml_backend_score");
  const int value = score ? score() : 0;
  if (value == 0 && explain) {
    fprintf(stderr, "load_backend: backend %s is not supported on this system\n", path);
  }
  dlclose(module);
  return value;
}

MatVec load_backend(void) {
  char program[PATH_MAX] = "";
  char pattern[PATH_MAX + 32];
  if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
    return NULL;
  }
  snprintf(pattern, sizeof(pattern), "%s/libggml-cpu*.so", dirname(program));
  glob_t found = {0};
  glob(pattern, GLOB_NOESCAPE, NULL, &found);
  glob("./libggml-cpu*.so", GLOB_APPEND, NULL, &found);

  const char* best = NULL;
  int best_score = 0;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    const int score = score_of(found.gl_pathv[i], 0);
    if (score > best_score) {
      best = found.gl_pathv[i];
      best_score = score;
    }
  }
  const char* named = getenv("GGML_BACKEND_PATH");
  if (named && score_of(named, 1) > 0 && !best) {
    best = named;
  }

  MatVec kernel = NULL;
  if (best) {
    *(void**)&kernel = dlsym(dlopen(best, RTLD_NOW), "mat_vec");
    fprintf(stderr, "load_backend: loaded CPU backend from %s\n", best);
  }
  globfree(&found);
  return kernel;
}
