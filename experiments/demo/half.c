#include "demo.h"

float half_table[1 << 16];

void fill_half_table(void) {
  for (uint32_t bits = 0; bits < 1U << 16U; ++bits) {
    const uint32_t exponent = bits >> 10U & 31U;
    const uint32_t fraction = bits & 1023U;
    const float size = exponent == 0
                           ? (float)fraction * 0x1p-24F
                           : (float)(fraction + 1024) * 0x1p-25F * (float)(1U << exponent);
    half_table[bits] = bits >> 15U ? -size : size;
  }
}
