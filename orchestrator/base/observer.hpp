#pragma once

#include <optional>
#include <string>

namespace ablab {

/// Receives messages about the progress of the work. The defaults ignore them.
class Observer {
public:
  virtual ~Observer() = default;

  /// A line worth keeping.
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  /// The state of a long operation, which the next call replaces.
  virtual void progress(const std::string& /*text*/, std::optional<double> /*seconds_left*/) {}
};

}  // namespace ablab
