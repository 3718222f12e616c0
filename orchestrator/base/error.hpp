#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ablab {

/// An operation failed: fetch, patch, build or benchmark. Messages name the cause and the next
/// step.
class OperationError : public std::runtime_error {
public:
  enum class Cause { other, disk_full };

  explicit OperationError(const std::string& message, Cause its_cause = Cause::other)
      : std::runtime_error(message), cause(its_cause) {}

  Cause cause;
};

/// The benchmark's output cannot be read as a sample. The message gives only the cause.
class BadOutput : public OperationError {
public:
  using OperationError::OperationError;
};

/// A number in the benchmark's output can be read in more than one way. This ends the run, because
/// dropping only the affected launches would bias the result.
class AmbiguousFigure : public BadOutput {
public:
  using BadOutput::BadOutput;
};

/// A server could not be reached. No commit is to blame for such a failure.
class NetworkError : public OperationError {
public:
  using OperationError::OperationError;
};

/// The command line or the experiment file is wrong.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A check found that the comparison would be misleading, so ablab refuses to make it.
class Refusal : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The user asked ablab to stop.
class Interrupted : public std::runtime_error {
public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Detects a full disk from an error message. Libraries and child processes give no other sign.
inline OperationError::Cause cause_in(std::string_view message) {
  const bool is_full = message.find("No space left on device") != std::string_view::npos ||
                       message.find("Disk quota exceeded") != std::string_view::npos;
  return is_full ? OperationError::Cause::disk_full : OperationError::Cause::other;
}

inline bool is_disk_full(const std::exception& error) {
  const auto* own = dynamic_cast<const OperationError*>(&error);
  return (own != nullptr ? own->cause : cause_in(error.what())) == OperationError::Cause::disk_full;
}

}  // namespace ablab
