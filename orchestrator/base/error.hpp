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

/// The benchmark's output is not a sample. The message is the cause alone.
class BadOutput : public OperationError {
public:
  using OperationError::OperationError;
};

/// A figure in the output could mean more than one thing. Leaving out just those launches would
/// bias the rest.
class AmbiguousFigure : public BadOutput {
public:
  using BadOutput::BadOutput;
};

/// A server could not be reached, which is no commit's fault.
class NetworkError : public OperationError {
public:
  using OperationError::OperationError;
};

/// The command line or the experiment file is wrong.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A guard found that the comparison would not mean what it claims.
class Refusal : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The user asked ablab to stop.
class Interrupted : public std::runtime_error {
public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// For the message of a library or a child, which tells of a full disk in no other way.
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
