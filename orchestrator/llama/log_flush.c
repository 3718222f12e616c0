// This library is preloaded into llama-perplexity, which since April 2026 may exit before its
// logging thread has printed the results.
#include <dlfcn.h>
#include <stddef.h>

// llama-perplexity calls this last, so the log is flushed here.
void llama_backend_free(void) {
  void* (*main_log)(void) = NULL;
  void (*drain_and_stop)(void*) = NULL;
  void (*real)(void) = NULL;
  *(void**)&main_log = dlsym(RTLD_DEFAULT, "_Z15common_log_mainv");
  *(void**)&drain_and_stop = dlsym(RTLD_DEFAULT, "_Z16common_log_pauseP10common_log");
  *(void**)&real = dlsym(RTLD_NEXT, "llama_backend_free");
  if (main_log && drain_and_stop) {
    drain_and_stop(main_log());
  }
  real();
}
