#include "ggml/difference.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Shorter rows are too noisy to judge one by one.
enum { k_min_row_length = 32 };
// An element counts as exact if its relative error is below this. Reordering an fp32 sum usually
// stays below it, while rounding to fp16 almost never does.
static const double k_exact = 2e-6;
// A generous bound on a row's relative squared error from fp32 rounding alone.
static const double k_exact_row = 1e-10;
static const float k_largest_fp16 = 65504;
// A row near zero would have a huge relative error. To avoid that, each row's sum of squares is
// raised to at least this fraction of the average over all rows.
static const double k_least_row = 0.01;

typedef struct {
  double errors;
  double squares;
  double products;
  size_t exact;
  size_t nonzero;
  size_t too_large;
} Sums;

static bool fits_fp16(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return (bits & 0x1fffU) == 0 && value != 0;
}

// Masks hold infinities, which say nothing of precision.
static double finite_or_zero(float value) {
  return isinf(value) ? 0 : value;
}

static double error_of(float expected, float got) {
  if (isinf(expected)) {
    // A mask may use the largest fp16 value in place of infinity.
    return (expected < 0 ? -got : got) >= k_largest_fp16 ? 0 : INFINITY;
  }
  return isfinite(got) ? (double)got - expected : INFINITY;
}

static Sums sum_row(const float* expected, const float* got, size_t length) {
  Sums sums = {0};
  for (size_t index = 0; index < length; ++index) {
    const double right = finite_or_zero(expected[index]);
    const double error = error_of(expected[index], got[index]);
    sums.errors += error * error;
    sums.squares += right * right;
    sums.products += error * right;
    sums.exact += fabs(error) < k_exact * fabs(right);
    sums.too_large += error * right > 0;
    sums.nonzero += right != 0 || error != 0;
  }
  return sums;
}

// Whether over 90% or under 10% of the elements are too large. Counting ignores how large they are.
static bool leans_one_way(size_t too_large, size_t nonzero) {
  return nonzero > 0 && (10 * too_large > 9 * nonzero || 10 * too_large < nonzero);
}

static void rank_element(struct WrongElement* worst, struct WrongElement element) {
  for (int rank = 0; rank < k_worst_elements; ++rank) {
    if (element.error > worst[rank].error) {
      const struct WrongElement displaced = worst[rank];
      worst[rank] = element;
      element = displaced;
    }
  }
}

static void add_elements(struct Difference* difference, const float* expected, const float* got,
                         size_t start, size_t length, double usual, bool has_exact) {
  for (size_t index = start; index < start + length; ++index) {
    const double size = fabs(finite_or_zero(expected[index])) + usual;
    const double error = fabs(error_of(expected[index], got[index]));
    if (error > difference->worst[k_worst_elements - 1].error * size) {
      rank_element(difference->worst, (struct WrongElement){index, error / size});
    }
    if (has_exact && error > difference->fine_outlier * size) {
      difference->outlier = fmax(difference->outlier, error / size);
      if (!fits_fp16(expected[index]) && !fits_fp16(got[index])) {
        difference->fine_outlier = error / size;
      }
    }
  }
}

struct Difference measure_difference(const float* expected, const float* got, size_t count,
                                     size_t row_length) {
  struct Difference difference = {0};
  const size_t length = row_length < k_min_row_length ? count : row_length;
  double squares = 1e-60;
  for (size_t index = 0; index < count; ++index) {
    squares += finite_or_zero(expected[index]) * finite_or_zero(expected[index]);
  }
  size_t too_large = 0;
  size_t nonzero = 0;
  for (size_t start = 0; start < count; start += length) {
    const Sums row = sum_row(expected + start, got + start, length);
    difference.error += row.errors / squares;
    difference.lean += row.products / squares;
    too_large += row.too_large;
    nonzero += row.nonzero;
    const double least = k_least_row * squares * (double)length / (double)count;
    const double size = fmax(row.squares, least);
    difference.row_error = fmax(difference.row_error, row.errors / size);
    // Skip a row whose error is so small that none of its elements could stand out.
    if (row.errors > k_exact * k_exact * size / (double)length * 100) {
      add_elements(&difference, expected, got, start, length, sqrt(size / (double)length),
                   3 * row.exact > row.nonzero && row.nonzero >= k_min_row_length);
    }
    const double lean = row.products / row.squares;
    if (row.nonzero >= k_min_row_length && fabs(lean) > fabs(difference.row_lean) &&
        row.exact * 3 < row.nonzero && leans_one_way(row.too_large, row.nonzero) &&
        row.errors - lean * row.products < k_exact_row * row.squares) {
      difference.row_lean = lean;
    }
  }
  difference.leans_one_way = leans_one_way(too_large, nonzero);
  return difference;
}
