#include "stats/summary.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace ablab {

double MeanEstimate::half_width(double alpha) const {
  return max_bias +
         (standard_error == 0 ? 0 : critical_t(degrees_of_freedom, alpha) * standard_error);
}

MeanEstimate difference(const MeanEstimate& a, const MeanEstimate& b) {
  const double first = a.standard_error * a.standard_error;
  const double second = b.standard_error * b.standard_error;
  return {a.mean - b.mean, std::sqrt(first + second),
          std::pow(first + second, 2) /
              (first * first / a.degrees_of_freedom + second * second / b.degrees_of_freedom),
          a.max_bias + b.max_bias};
}

MeanEstimate Summary::of_mean() const {
  const auto values = static_cast<double>(count);
  const MeanEstimate own{mean, sd / std::sqrt(values), values - 1, rounding + bias};
  if (shared.degrees_of_freedom == 0) {
    return own;
  }
  const double freedom = own.degrees_of_freedom + shared.degrees_of_freedom;
  const double variance =
      std::lerp(sd * sd, std::max(shared.variance, sd * sd), shared.degrees_of_freedom / freedom);
  const MeanEstimate moderated{mean, std::sqrt(variance / values), freedom, rounding + bias};
  // A small sample may have a low variance by luck. So `own` is used only if it beats `moderated`
  // at a strict confidence level, 99.9%.
  constexpr double k_tail = 0.001;
  return count > 2 && own.half_width(k_tail) < moderated.half_width(k_tail) ? own : moderated;
}

double rounding_bias(const std::vector<double>& values, double resolution) {
  const auto count = static_cast<double>(values.size());
  // Rounding averages out unless over half of the values are equal. Such values are the median.
  const double share = static_cast<double>(std::ranges::count(values, median(values))) / count;
  return resolution * std::max(share - 0.5, 0.0);
}

double sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Summary summarise(const std::vector<double>& values) {
  if (values.empty()) {
    return {};
  }
  const auto count = static_cast<double>(values.size());
  const double mean = sum(values) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return {values.size(), mean, count > 1 ? std::sqrt(squares / (count - 1)) : 0};
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - static_cast<double>(below));
}

double median(const std::vector<double>& values) {
  return quantile(values, 0.5);
}

double geometric_mean(const std::vector<double>& values) {
  double logs = 0;
  for (const double value : values) {
    logs += std::log(value);
  }
  return std::exp(logs / static_cast<double>(values.size()));
}

double critical_t(double degrees_of_freedom, double alpha) {
  namespace math = boost::math;
  using InDouble = math::policies::policy<math::policies::promote_double<false>>;
  const math::students_t_distribution<double, InDouble> student(degrees_of_freedom);
  return math::quantile(math::complement(student, alpha / 2));
}

}  // namespace ablab
