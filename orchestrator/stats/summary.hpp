#pragma once

#include <cstddef>
#include <vector>

namespace ablab {

/// An estimated mean, with what is needed to compute its confidence interval.
struct MeanEstimate {
  double mean = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;
  /// An error of unknown sign that more values do not shrink.
  double max_bias = 0;

  /// The half-width of Student's interval that misses with probability `alpha`, plus `max_bias`.
  double half_width(double alpha) const;
};

/// The difference a - b of two independent means, with Welch's degrees of freedom.
MeanEstimate difference(const MeanEstimate& a, const MeanEstimate& b);

/// A variance estimate borrowed from similar samples. Its degrees of freedom set its weight.
struct SharedVariance {
  double variance = 0;
  double degrees_of_freedom = 0;
};

struct Summary {
  size_t count = 0;
  double mean = 0;
  /// The sample standard deviation; 0 for fewer than two values.
  double sd = 0;
  /// How far the rounding of the values may have moved their mean.
  double rounding = 0;
  SharedVariance shared;
  /// How far the measuring method, such as pausing, may have moved the mean.
  double bias = 0;

  /// Estimates the mean, assuming that the values are independent. An interval needs two values.
  ///
  /// A larger variance in `shared` is blended into the sample's own (a moderated t; Smyth, 2004). A
  /// sample that is far less noisy than `shared` ignores it.
  MeanEstimate of_mean() const;
};

Summary summarise(const std::vector<double>& values);
/// How far rounding to a multiple of `resolution` may have moved the mean. The result is largest if
/// all values are equal, and 0 if they vary enough for the rounding errors to cancel. Coarser
/// rounding, such as from a slow-ticking clock, is not detected.
double rounding_bias(const std::vector<double>& values, double resolution);
double sum(const std::vector<double>& values);
/// Interpolates between order statistics. `values` must not be empty.
double quantile(std::vector<double> values, double share);
double median(const std::vector<double>& values);
double geometric_mean(const std::vector<double>& values);

/// The t that a Student variable exceeds in magnitude with probability `alpha`.
double critical_t(double degrees_of_freedom, double alpha);
}  // namespace ablab
