#pragma once

#include <map>

#include "record/result.hpp"

// Figures as people write them, and whether a stored result has them.

namespace ablab {

enum class Quantity { throughput, memory, percentage, ratio };

struct Figure {
  Quantity quantity = Quantity::throughput;
  /// With its unit.
  std::string text;
  /// In MiB for memory.
  double value = 0;
  /// Half a unit of its last digit.
  double rounding = 0;
  bool is_signed = false;
  /// Memory in MB or GB, which some mean as powers of 1000.
  double decimal_factor = 1;

  bool matches(double stored) const;
};

/// The numbers that have a unit. `units` are those of throughputs, beyond tokens a second.
std::vector<Figure> find_figures(const std::string& text, const Strings& units);

/// The numbers that stand as words of their own, with or without a unit, read as `quantity`.
std::vector<Figure> find_numbers(const std::string& text, Quantity quantity);

/// The figures that a row can be quoted by.
std::multimap<Quantity, double> figures_of(const Run& run, const Row& row);

/// What a result's report says of the machine and of disturbances, such as a cold start.
Strings circumstances_of(const Result& result);

class FigurePool {
public:
  /// All of its figures but those of its circumstances, which are no findings.
  void add(const Result& result);
  void add_text(const std::string& text);
  bool has(const Figure& figure) const;

private:
  void insert(Quantity quantity, double value);

  std::map<Quantity, std::multimap<double, bool>> m_signs_by_size;
};

}  // namespace ablab
