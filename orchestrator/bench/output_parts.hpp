#pragma once

#include <map>

#include "base/text.hpp"

// Splits a command's output into parts that can be matched with those of another launch, and marks
// the parts that depend on the program's speed.

namespace ablab {

struct OutputPart {
  enum class Role {
    /// A time, a rate or a count of iterations. These are meant to differ.
    timing,
    /// Text such as labels and headers. It must agree, but that does not show that the results do.
    frame,
    /// A digest of lines that are too many or too long to be split.
    bulk,
    result,
    /// A result that is labelled as a checksum or a hash, and so should not vary by chance.
    checksum,
  };

  Role role = Role::frame;
  /// The text that is compared. It is empty for a whole line, whose words are in its key instead.
  std::string text;
  /// An excerpt of the part's line, for messages.
  std::string line;
  /// Whether the part is on a repeated line of timings. A faster program may print more or fewer of
  /// those lines.
  bool is_optional = false;
};

/// Each key identifies a part's position in a way that does not depend on numbers or padding.
using OutputParts = std::map<std::string, OutputPart>;

/// Gives a part for each line and for each word with a digit, and one for the order of the lines.
/// `metrics` are the figures that were read from this launch.
OutputParts split_output(std::string_view output, const std::vector<double>& metrics);

}  // namespace ablab
