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
    /// Fixed text, such as labels and headers. It must match between the arms. Matching labels
    /// alone do not show that the arms computed the same results.
    frame,
    /// A digest of lines that are too many or too long to be split.
    bulk,
    result,
    /// A result that is labelled as a checksum or a hash, and so should not vary by chance.
    checksum,
  };

  Role role = Role::frame;
  /// The text that is compared. It is empty if the part is a whole line: such a part is compared by
  /// its key in OutputParts, which holds the line's words.
  std::string text;
  /// An excerpt of the part's line, for messages.
  std::string line;
  /// Whether the part is on a repeated line of timings. A faster program may print more or fewer of
  /// those lines.
  bool is_optional = false;
};

/// The key says where a part is in the output. Changes to numbers or padding do not affect it.
using OutputParts = std::map<std::string, OutputPart>;

/// Returns one part for each line, one for each word that has a digit, and one for the lines'
/// order. `metrics` holds the values measured from this output, which count as timings.
OutputParts split_output(std::string_view output, const std::vector<double>& metrics);

}  // namespace ablab
