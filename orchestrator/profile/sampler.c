// A sampling profiler that is preloaded into a program. It uses only timers and a signal, so it
// needs no permission and no hardware counter. Each thread has a timer of its own.
//   ABLAB_SAMPLES         the folder for its files
//   ABLAB_SAMPLES_FINE    sample by the wall clock, which is far finer than the kernel's tick for
//                         CPU time, but may interrupt a sleep
//   ABLAB_SAMPLES_PAUSED  wait for ablab_set_sampling()
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "sample_file.h"

enum {
  k_capacity_words = 1 << 23,
  k_max_frames = 64,
  k_period_ns = 200000,
  k_samples_between_maps = 4096,
};

// Samples go to a mapped file, which survives a crash and has no descriptor for the program to
// close.
static uint64_t* g_words;
static uint64_t g_samples;
static volatile int g_is_sampling;
static int g_is_fine;
static pthread_key_t g_thread_key;

static __thread __attribute__((tls_model("initial-exec"))) struct {
  timer_t cpu_timer;
  timer_t wall_timer;
  uint64_t cpu_ns;
  int was_busy;
} g_thread;

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void add_record(enum SampleRecord kind, const uint64_t* words, size_t count) {
  const uint64_t at = __atomic_fetch_add(&g_words[k_used_words], count + 1, __ATOMIC_RELAXED);
  if (at + count + 1 <= k_capacity_words) {
    memcpy(&g_words[at + 1], words, count * sizeof(uint64_t));
    g_words[at] = (uint64_t)kind << 32U | count;
  }
}

static void record_maps(void) {
  const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  uint64_t text[512] = {0};
  for (ssize_t size = 0; (size = read(maps, text, sizeof(text))) > 0;
       memset(text, 0, sizeof(text))) {
    add_record(k_maps_record, text, ((size_t)size + 7) / 8);
  }
  close(maps);
}

// Sets a one-shot timer, so samples cannot pile up. The interval varies, so that it cannot match a
// loop's period. An idle thread gets the CPU-time timer, which cannot interrupt a sleep.
static void arm_timer(int is_busy) {
  g_thread.cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const struct itimerspec wait = {.it_value.tv_nsec = k_period_ns / 2 +
                                                      (long)(g_thread.cpu_ns * 7919 % k_period_ns)};
  timer_settime(g_is_fine && is_busy ? g_thread.wall_timer : g_thread.cpu_timer, 0, &wait, NULL);
}

static void record_stack(uint64_t cpu_ns, const ucontext_t* context) {
#if defined(__x86_64__)
  const uint64_t interrupted = (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#else
  const uint64_t interrupted = context->uc_mcontext.pc;
#endif
  void* frames[k_max_frames];
  const int depth = backtrace(frames, k_max_frames);
  uint64_t words[k_max_frames + 2] = {cpu_ns, interrupted};
  size_t count = 2;
  for (int frame = 0, is_outside = 0; frame < depth; ++frame) {
    if (is_outside) {
      // Subtract 1 to stay inside the caller: its last instruction may be the call itself.
      words[count++] = (uint64_t)frames[frame] - 1;
    }
    is_outside |= (uint64_t)frames[frame] == interrupted;
  }
  add_record(k_stack_record, words, count);
}

static void take_sample(int signal, siginfo_t* info, void* context) {
  (void)signal;
  if (info->si_code != SI_TIMER) {
    return;
  }
  const int saved_errno = errno;
  const uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
  // A thread that slept since the last sample has used almost no CPU time.
  const int is_busy = start_ns - g_thread.cpu_ns > k_period_ns / 5;
  if (g_is_sampling && is_busy) {
    record_stack(start_ns - g_thread.cpu_ns, context);
    // Record the memory map now and then: libraries are loaded and unloaded, and the program may
    // end without running destructors.
    const uint64_t count = __atomic_add_fetch(&g_samples, 1, __ATOMIC_RELAXED);
    if ((count & (count - 1)) == 0 || count % k_samples_between_maps == 0) {
      record_maps();
    }
  }
  // Being paused by ablab looks like a sleep, so a thread is idle only after two idle intervals.
  arm_timer(is_busy || g_thread.was_busy);
  g_thread.was_busy = is_busy;
  __atomic_add_fetch(&g_words[k_overhead_ns], g_thread.cpu_ns - start_ns, __ATOMIC_RELAXED);
  errno = saved_errno;
}

static void start_timer(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
  if (g_words && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &g_thread.cpu_timer) == 0 &&
      timer_create(CLOCK_MONOTONIC, &event, &g_thread.wall_timer) == 0) {
    pthread_setspecific(g_thread_key, &g_thread);
    arm_timer(1);
  }
}

static void stop_timer(void* thread) {
  (void)thread;
  timer_delete(g_thread.cpu_timer);
  timer_delete(g_thread.wall_timer);
}

static void start_process(void) {
  static char folder[PATH_MAX];
  if (!folder[0]) {
    snprintf(folder, sizeof(folder), "%s", getenv("ABLAB_SAMPLES"));
  }
  char path[PATH_MAX + 16];
  snprintf(path, sizeof(path), "%s/XXXXXX", folder);
  const int file = mkostemp(path, O_CLOEXEC);
  const size_t bytes = k_capacity_words * sizeof(uint64_t);
  void* words = ftruncate(file, (off_t)bytes) == 0
                    ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
  close(file);
  g_words = words == MAP_FAILED ? NULL : words;
  g_samples = 0;
  if (g_words) {
    g_words[k_used_words] = k_header_words;
    record_maps();
    start_timer();
  }
}

__attribute__((constructor)) static void start(void) {
  if (!getenv("ABLAB_SAMPLES")) {
    return;
  }
  g_is_fine = getenv("ABLAB_SAMPLES_FINE") != NULL;
  g_is_sampling = !getenv("ABLAB_SAMPLES_PAUSED");
  // The first call loads the unwinder, which a signal handler must not do.
  void* frame = NULL;
  backtrace(&frame, 1);
  const struct sigaction action = {.sa_sigaction = take_sample,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGPROF, &action, NULL);
  pthread_key_create(&g_thread_key, stop_timer);
  pthread_atfork(NULL, NULL, start_process);
  start_process();
}

__attribute__((destructor)) static void finish(void) {
  if (g_words) {
    record_maps();
  }
}

void ablab_set_sampling(int is_on) {
  g_is_sampling = is_on;
}

typedef struct {
  void* (*run)(void*);
  void* argument;
} ThreadStart;

static void* run_thread(void* allocated) {
  const ThreadStart start = *(ThreadStart*)allocated;
  free(allocated);
  start_timer();
  return start.run(start.argument);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                   void* argument) {
  int (*create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*) = NULL;
  *(void**)&create = dlsym(RTLD_NEXT, "pthread_create");
  ThreadStart* start = malloc(sizeof(ThreadStart));
  if (!start) {
    return EAGAIN;
  }
  *start = (ThreadStart){run, argument};
  const int error = create(thread, attributes, run_thread, start);
  if (error) {
    free(start);
  }
  return error;
}
