#pragma once

#include <optional>
#include <string>

namespace ablab {

/// Receives news of the work as it goes. The defaults ignore it.
class Observer {
public:
  virtual ~Observer() = default;

  /// A line worth keeping.
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  /// The state of a long step, which the next call replaces.
  virtual void progress(const std::string& /*text*/, std::optional<double> /*seconds_left*/) {}
};

}  // namespace ablab
