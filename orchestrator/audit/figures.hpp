#pragma once

#include <map>

#include "record/result.hpp"

// Finds figures in text as people write them, and checks whether a stored result has them.

namespace ablab {

enum class Quantity { throughput, memory, percentage, ratio };

struct Figure {
  Quantity quantity = Quantity::throughput;
  /// The figure as it was written, with its unit.
  std::string text;
  /// In MiB for memory.
  double value = 0;
  /// The largest rounding error: half a unit of the last written digit.
  double rounding = 0;
  bool is_signed = false;
  /// For KB, MB or GB, the factor that corrects `value` if the author meant powers of 1000.
  double decimal_factor = 1;

  bool matches(double stored) const;
};

/// Finds the numbers that have a unit. `units` lists throughput units besides tokens per second.
std::vector<Figure> find_figures(const std::string& text, const Strings& units);

/// Finds every number that is not part of a word, and reads it as `quantity`. No unit is needed.
std::vector<Figure> find_numbers(const std::string& text, Quantity quantity);

/// The figures that a document might quote for this row.
std::multimap<Quantity, double> figures_of(const Run& run, const Row& row);

/// What a result's report says of the machine and of disturbances, such as a cold start.
Strings circumstances_of(const Result& result);

class FigurePool {
public:
  /// Adds the result's figures, except those about measuring conditions (see circumstances_of()).
  void add(const Result& result);
  void add_text(const std::string& text);
  bool has(const Figure& figure) const;

private:
  void insert(Quantity quantity, double value);

  std::map<Quantity, std::multimap<double, bool>> m_signs_by_size;
};

}  // namespace ablab
