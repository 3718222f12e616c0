#include "demo.h"

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

// The bits that the module needs, of those that the CPU reports.
static int score_features(unsigned long reported, unsigned long needed) {
  return (reported & needed) == needed ? 1 + __builtin_popcountl(needed) : 0;
}

int ggml_backend_score(void) {
  unsigned long needed = 0;
#if defined(__x86_64__)
  unsigned ignored = 0;
  unsigned basic = 0;
  unsigned extended = 0;
  __get_cpuid(1, &ignored, &ignored, &basic, &ignored);
  __get_cpuid_count(7, 0, &ignored, &extended, &ignored, &ignored);
#ifdef GGML_AVX
  needed |= bit_AVX;
#endif
#ifdef GGML_F16C
  needed |= bit_F16C;
#endif
#ifdef GGML_FMA
  needed |= bit_FMA;
#endif
#ifdef GGML_AVX2
  needed |= (unsigned long)bit_AVX2 << 32U;
#endif
  return score_features(basic | (unsigned long)extended << 32U, needed);
#else
#ifdef GGML_DOTPROD
  needed |= HWCAP_ASIMDDP;
#endif
#ifdef GGML_FP16_VECTOR_ARITHMETIC
  needed |= HWCAP_ASIMDHP;
#endif
  return score_features(getauxval(AT_HWCAP), needed);
#endif
}
