// ablab_workload STEP...: does each step in order.
//   spin N       N million multiplications, four at a time
//   chase KB N   N thousand dependent loads, over a buffer of that size
//   sleep MS
//   poll MS      reads the clock until that much time has passed
//   bursts MS    for ever takes a fifth of a CPU, at uneven intervals, in bursts of that length
//   touch KB     holds that much memory
//   fork         a child does the remaining steps too, and is waited for
//   log FILE ID  2,000 times: appends ID to the file, after a little work
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile uint64_t g_sink;

static void spin(double millions) {
  uint64_t a = 1;
  uint64_t b = 2;
  uint64_t c = 3;
  uint64_t d = 4;
  for (uint64_t left = (uint64_t)(millions * 250000); left > 0; --left) {
    a = a * 0x9e3779b97f4a7c15U + left;
    b = b * 0xbf58476d1ce4e5b9U + left;
    c = c * 0x94d049bb133111ebU + left;
    d = d * 0xd6e8feb86659fd93U + left;
  }
  g_sink = a ^ b ^ c ^ d;
}

// One cycle through all cache lines, in an order that no prefetcher can guess.
static void chase(size_t kilobytes, double thousands) {
  enum { k_words_per_line = 8 };
  const size_t lines = kilobytes * 16;
  size_t* next = calloc(lines * k_words_per_line, sizeof(size_t));
  for (size_t line = 0; line < lines; ++line) {
    next[line * k_words_per_line] = line * k_words_per_line;
  }
  uint64_t state = 1;
  for (size_t line = lines - 1; line > 0; --line) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    size_t* other = &next[(state >> 33U) % line * k_words_per_line];
    const size_t held = *other;
    *other = next[line * k_words_per_line];
    next[line * k_words_per_line] = held;
  }
  size_t at = 0;
  for (uint64_t left = (uint64_t)(thousands * 1000); left > 0; --left) {
    at = next[at];
  }
  g_sink = at;
  free(next);
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void poll_clock(double milliseconds) {
  const double end = now_ms() + milliseconds;
  while (now_ms() < end) {
  }
}

static void take_bursts(double milliseconds) {
  double next = now_ms();
  for (uint64_t state = 1;; state = state * 6364136223846793005U + 1442695040888963407U) {
    for (const clock_t end = clock() + (clock_t)(milliseconds * 1000); clock() < end;) {
      spin(0.1);
    }
    next += milliseconds * (2.5 + (double)(state >> 54U) / 1024 * 5);
    const double left = next - now_ms();
    usleep(left > 0 ? (useconds_t)(left * 1000) : 0);
  }
}

static void touch(size_t kilobytes) {
  volatile char* bytes = malloc(kilobytes * 1024);
  for (size_t page = 0; page < kilobytes; ++page) {
    bytes[page * 1024] = 1;
  }
  free((void*)bytes);
}

static void log_progress(const char* path, const char* id) {
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
  for (int count = 0; count < 2000 && write(file, id, 1) == 1; ++count) {
    spin(0.2);
  }
}

int main(int count, char** words) {
  for (char** word = words + 1; word < words + count; ++word) {
    if (strcmp(*word, "spin") == 0) {
      spin(strtod(*++word, NULL));
    } else if (strcmp(*word, "chase") == 0) {
      chase(strtoul(word[1], NULL, 10), strtod(word[2], NULL));
      word += 2;
    } else if (strcmp(*word, "sleep") == 0) {
      usleep((useconds_t)(strtod(*++word, NULL) * 1000));
    } else if (strcmp(*word, "poll") == 0) {
      poll_clock(strtod(*++word, NULL));
    } else if (strcmp(*word, "bursts") == 0) {
      take_bursts(strtod(*++word, NULL));
    } else if (strcmp(*word, "touch") == 0) {
      touch(strtoul(*++word, NULL, 10));
    } else if (strcmp(*word, "log") == 0) {
      log_progress(word[1], word[2]);
      word += 2;
    } else if (strcmp(*word, "fork") != 0 || fork() < 0) {
      return 2;
    }
  }
  while (wait(NULL) > 0) {
  }
  return 0;
}
