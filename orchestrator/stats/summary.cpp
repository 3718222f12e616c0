#include "stats/summary.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace ablab {

double Summary::standard_error() const {
  return sd / std::sqrt(static_cast<double>(count));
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

double half_width(const Summary& summary, double alpha) {
  return critical_t(static_cast<double>(summary.count - 1), alpha) * summary.standard_error();
}

double difference_half_width(const Summary& a, const Summary& b, double alpha) {
  const double first = std::pow(a.standard_error(), 2);
  const double second = std::pow(b.standard_error(), 2);
  if (first + second == 0) {
    return 0;
  }
  const double degrees =
      std::pow(first + second, 2) / (first * first / static_cast<double>(a.count - 1) +
                                     second * second / static_cast<double>(b.count - 1));
  return critical_t(degrees, alpha) * std::sqrt(first + second);
}

}  // namespace ablab
