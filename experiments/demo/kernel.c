#include "demo.h"

#if defined(__AVX__)

#include <immintrin.h>

static inline __m256 load_halves(const uint16_t* halves) {
  return _mm256_setr_ps(half_table[halves[0]], half_table[halves[1]], half_table[halves[2]],
                        half_table[halves[3]], half_table[halves[4]], half_table[halves[5]],
                        half_table[halves[6]], half_table[halves[7]]);
}

// The products of the first eight signed bytes with eight activations.
static inline __m256 multiply(__m128i bytes, const uint16_t* halves) {
  const __m256i weights =
      _mm256_setr_m128i(_mm_cvtepi8_epi32(bytes), _mm_cvtepi8_epi32(_mm_srli_si128(bytes, 4)));
  return _mm256_mul_ps(_mm256_cvtepi32_ps(weights), load_halves(halves));
}

static inline __m256 multiply_nibbles(__m128i nibbles, const uint16_t* halves) {
  const __m128i bytes = _mm_sub_epi8(_mm_and_si128(nibbles, _mm_set1_epi8(15)), _mm_set1_epi8(8));
  return _mm256_add_ps(multiply(bytes, halves), multiply(_mm_srli_si128(bytes, 8), halves + 8));
}

static float dot(const WeightBlock* weights, const InputBlock* input, size_t blocks) {
  __m256 sums = _mm256_setzero_ps();
  for (size_t i = 0; i < blocks; ++i) {
    const __m128i packed = _mm_loadu_si128((const __m128i*)weights[i].nibbles);
    const __m256 products =
        _mm256_add_ps(multiply_nibbles(packed, input[i].halves),
                      multiply_nibbles(_mm_srli_epi16(packed, 4), input[i].halves + k_block / 2));
    sums =
        _mm256_add_ps(sums, _mm256_mul_ps(_mm256_set1_ps(half_table[weights[i].scale]), products));
  }
  sums = _mm256_hadd_ps(sums, sums);
  sums = _mm256_hadd_ps(sums, sums);
  return sums[0] + sums[4];
}

#else

static inline float load_half(const uint16_t* half) {
  return half_table[*half];
}

static float dot(const WeightBlock* weights, const InputBlock* input, size_t blocks) {
  float sum = 0;
  for (size_t i = 0; i < blocks; ++i) {
    float products = 0;
    for (int j = 0; j < k_block; ++j) {
      const int nibble = weights[i].nibbles[j % (k_block / 2)] >> (j < k_block / 2 ? 0 : 4) & 15;
      products += (float)(nibble - 8) * load_half(&input[i].halves[j]);
    }
    sum += half_table[weights[i].scale] * products;
  }
  return sum;
}

#endif

void mat_vec(const Matrix* matrix, const InputBlock* input, float* output) {
  for (size_t row = 0; row < matrix->rows; ++row) {
    output[row] = dot(matrix->blocks + row * matrix->row_blocks, input, matrix->row_blocks);
  }
}
