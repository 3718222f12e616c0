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
    /// Fixed text, such as labels and headers. It must match between the arms, but a match is no
    /// evidence that they computed the same results.
    frame,
    /// A digest of lines that are too many or too long to be split.
    bulk,
    result,
    /// A result that is labelled as a checksum or a hash, and so should not vary by chance.
    checksum,
  };

  Role role = Role::frame;
  /// The text that is compared. For a part that stands for a whole line, it is empty, and the
  /// line's words are in the part's key in OutputParts.
  std::string text;
  /// An excerpt of the part's line, for messages.
  std::string line;
  /// Whether the part is on a repeated line of timings. A faster program may print more or fewer of
  /// those lines.
  bool is_optional = false;
};

/// Each key identifies a part's position in a way that does not depend on numbers or padding.
using OutputParts = std::map<std::string, OutputPart>;

/// Returns one part for each line, one for each word that has a digit, and one for the lines'
/// order. `metrics` holds the values measured from this output, which count as timings.
OutputParts split_output(std::string_view output, const std::vector<double>& metrics);

}  // namespace ablab
