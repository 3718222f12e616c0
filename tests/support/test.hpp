#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <string>

#include "base/text.hpp"

namespace ablab::test {

/// Checks that `text` holds each of the parts, and shows it if not.
inline void check_mentions(const std::string& text, const Strings& parts) {
  for (const std::string& part : parts) {
    INFO("looking for '" << part << "' in:\n" << text);
    // A text report wraps its lines.
    CHECK((has_text(text, part) || has_text(replace_pattern(text, R"(\n *)", " "), part)));
  }
}

/// The message of the `Error` that `action` throws.
template <typename Error, typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace ablab::test
