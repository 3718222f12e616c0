#pragma once

#include <functional>
#include <optional>
#include <string>
#include "base/table.hpp"

namespace ablab {

/// Receives messages about the progress of the work. The defaults ignore them.
class Observer {
public:
  virtual ~Observer() = default;

  /// A message that stays visible, unlike a progress message.
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  /// Shows the state of a long operation. Each call replaces the previous message.
  virtual void progress(const std::string& /*text*/, std::optional<double> /*seconds_left*/) {}
  /// Shows a table of the results so far, above the next progress message. An observer that shows
  /// no tables never calls `make_table`.
  virtual void show_interim(const std::function<Table()>& /*make_table*/) {}
};

}  // namespace ablab
