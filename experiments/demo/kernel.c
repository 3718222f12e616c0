#include "demo.h"

#if defined(__AVX__)
#include <immintrin.h>
#endif

static inline float half_to_float(uint16_t half) {
  return half_table[half];
}

#if defined(__AVX__)

static float dot(const WeightBlock* weights, const InputBlock* input, size_t blocks) {
  const __m128i low_nibbles = _mm_set1_epi8(15);
  const __m128i eight = _mm_set1_epi8(8);
  __m128 sums = _mm_setzero_ps();
  for (size_t i = 0; i < blocks; ++i) {
    const __m128i packed = _mm_loadu_si128((const __m128i*)weights[i].nibbles);
    const __m128i first = _mm_loadu_si128((const __m128i*)input[i].values);
    const __m128i second = _mm_loadu_si128((const __m128i*)(input[i].values + k_block / 2));
    const __m128i products = _mm_add_epi16(
        _mm_maddubs_epi16(_mm_and_si128(packed, low_nibbles), first),
        _mm_maddubs_epi16(_mm_and_si128(_mm_srli_epi16(packed, 4), low_nibbles), second));
    const __m128i offsets =
        _mm_add_epi16(_mm_maddubs_epi16(eight, first), _mm_maddubs_epi16(eight, second));
    const __m128i totals = _mm_madd_epi16(_mm_sub_epi16(products, offsets), _mm_set1_epi16(1));
    const float scale = half_to_float(weights[i].scale) * half_to_float(input[i].scale);
    sums = _mm_add_ps(sums, _mm_mul_ps(_mm_set1_ps(scale), _mm_cvtepi32_ps(totals)));
  }
  sums = _mm_hadd_ps(sums, sums);
  return _mm_cvtss_f32(_mm_hadd_ps(sums, sums));
}

#else

static float dot(const WeightBlock* weights, const InputBlock* input, size_t blocks) {
  float sum = 0;
  for (size_t i = 0; i < blocks; ++i) {
    int total = 0;
    for (int j = 0; j < k_block / 2; ++j) {
      total += ((weights[i].nibbles[j] & 15) - 8) * input[i].values[j] +
               ((weights[i].nibbles[j] >> 4) - 8) * input[i].values[j + k_block / 2];
    }
    sum += (float)total * half_to_float(weights[i].scale) * half_to_float(input[i].scale);
  }
  return sum;
}

#endif

void mat_vec(const Matrix* matrix, const InputBlock* input, float* output) {
  for (size_t row = 0; row < matrix->rows; ++row) {
    output[row] = dot(matrix->blocks + row * matrix->row_blocks, input, matrix->row_blocks);
  }
}
