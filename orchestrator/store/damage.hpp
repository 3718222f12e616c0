#pragma once

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ablab {

/// Checks a condition on a stored file. The caller catches the error and passes it to
/// throw_damaged(), which adds the file's name.
inline void expect(bool condition, const char* complaint) {
  if (!condition) {
    throw std::runtime_error(complaint);
  }
}

[[noreturn]] inline void throw_damaged(const std::string& place, const std::exception& error) {
  throw OperationError(
      fmt::format("{} is damaged: {}. Copy the result's folder again, or run its experiment.yaml.",
                  place, printable(error.what())));
}

}  // namespace ablab
