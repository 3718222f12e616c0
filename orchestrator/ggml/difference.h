#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): C includes this too

// Measures how two outputs of one operation differ. operation_errors.cpp judges the figures.

#ifdef __cplusplus
extern "C" {
#endif

enum { k_worst_elements = 3 };

struct WrongElement {
  size_t index;
  /// The relative error: |got - expected| / (|expected| + the root mean square of the row).
  double error;
};

struct Difference {
  /// The normalised mean squared error. It is NaN if the baseline has a NaN. It is infinite if the
  /// arm has a NaN or an infinity that the baseline lacks.
  double error;
  /// The normalised mean squared error of the worst row.
  double row_error;
  /// The output's bias, from a least-squares fit: 0.01 means that values are 1% too large.
  double lean;
  /// Whether nearly all elements are too large, or nearly none.
  int leans_one_way;
  /// Like `lean`, for the worst row. A row counts only if all its values are off by one factor.
  double row_lean;
  /// The largest error of an element in a row where many others are exact.
  double outlier;
  /// Like `outlier`, but ignores values that fp16 holds exactly, as they may have been rounded.
  double fine_outlier;
  /// The worst element comes first. Unused entries have an error of 0.
  struct WrongElement worst[k_worst_elements];
};

/// `count` must be a multiple of `row_length`.
struct Difference measure_difference(const float* expected, const float* got, size_t count,
                                     size_t row_length);

#ifdef __cplusplus
}
#endif
