#pragma once

#include <cstddef>
#include <vector>

namespace ablab {

/// What a confidence interval, and so a verdict, rests on.
struct MeanEstimate {
  double mean = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;

  /// Of Student's interval that misses with probability `alpha`.
  double half_width(double alpha) const;
};

/// Of two independent means, with Welch's degrees of freedom.
MeanEstimate difference(const MeanEstimate& a, const MeanEstimate& b);

struct Summary {
  size_t count = 0;
  double mean = 0;
  /// The sample standard deviation; 0 for fewer than two values.
  double sd = 0;

  /// Takes the values to be independent. An interval needs two.
  MeanEstimate of_mean() const;
};

Summary summarise(const std::vector<double>& values);
double sum(const std::vector<double>& values);
/// Interpolates between order statistics. `values` must not be empty.
double quantile(std::vector<double> values, double share);
double median(const std::vector<double>& values);
double geometric_mean(const std::vector<double>& values);

/// The t that a Student variable exceeds in magnitude with probability `alpha`.
double critical_t(double degrees_of_freedom, double alpha);
}  // namespace ablab
