#pragma once

#include <cstddef>
#include <vector>

namespace ablab {

/// What a confidence interval, and so a verdict, rests on.
struct MeanEstimate {
  double mean = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;
  /// An error of unknown sign that more values do not shrink.
  double max_bias = 0;

  /// Of Student's interval that misses with probability `alpha`, widened by `max_bias`.
  double half_width(double alpha) const;
};

/// Of two independent means, with Welch's degrees of freedom.
MeanEstimate difference(const MeanEstimate& a, const MeanEstimate& b);

/// The variance that other samples of the same kind showed, and how many degrees of freedom that
/// is worth here.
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
  /// How far the way of measuring may have moved it.
  double bias = 0;

  /// Takes the values to be independent. An interval needs two.
  ///
  /// With a shared variance this is a moderated t (Smyth, 2004) that never lowers the sample's own
  /// variance. A sample that is far quieter than the others is better off alone, and stays so.
  MeanEstimate of_mean() const;
};

Summary summarise(const std::vector<double>& values);
/// For values that were rounded to a multiple of `resolution`. Noise that is wider than that
/// averages the error out, and the share of the commonest value shows how much of it is left.
double rounding_bias(const std::vector<double>& values, double resolution);
double sum(const std::vector<double>& values);
/// Interpolates between order statistics. `values` must not be empty.
double quantile(std::vector<double> values, double share);
double median(const std::vector<double>& values);
double geometric_mean(const std::vector<double>& values);

/// The t that a Student variable exceeds in magnitude with probability `alpha`.
double critical_t(double degrees_of_freedom, double alpha);
}  // namespace ablab
