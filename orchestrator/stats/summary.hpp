#pragma once

#include <cstddef>
#include <vector>

namespace ablab {

struct Summary {
  size_t count = 0;
  double mean = 0;
  /// The sample standard deviation; 0 for fewer than two values.
  double sd = 0;

  double standard_error() const;
};

Summary summarise(const std::vector<double>& values);
double sum(const std::vector<double>& values);
/// Interpolates between order statistics. `values` must not be empty.
double quantile(std::vector<double> values, double share);
double median(const std::vector<double>& values);
double geometric_mean(const std::vector<double>& values);

/// The t that a Student variable exceeds in magnitude with probability `alpha`.
double critical_t(double degrees_of_freedom, double alpha);
/// The half-width of the mean's interval that misses with probability `alpha`. Needs two values.
double half_width(const Summary& summary, double alpha);
/// The same for the difference of two independent means, by Welch's approximation.
double difference_half_width(const Summary& a, const Summary& b, double alpha);

}  // namespace ablab
