#pragma once

#include <stdexcept>
#include <string_view>

namespace ablab {

/// An operation failed: fetch, patch, build or benchmark. Messages name the cause and the next
/// step.
class OperationError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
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

/// Whether an error's message, or a child's output, says so. No commit is to blame for that.
inline bool is_disk_full(std::string_view text) {
  return text.find("No space left on device") != std::string_view::npos ||
         text.find("Disk quota exceeded") != std::string_view::npos;
}

}  // namespace ablab
