#pragma once

#include <map>

#include "base/text.hpp"

// Splits what a command printed into parts that can be matched with those of another launch, and
// tells which of them follow the speed.

namespace ablab {

struct OutputPart {
  enum class Role {
    /// A time, a rate or a count of iterations. These are meant to differ.
    timing,
    /// It must agree, but says nothing of the work if it does.
    frame,
    /// A digest of lines that are too many or too long to be split.
    bulk,
    result,
    /// A result that is called a checksum or a hash, and so cannot vary by chance.
    checksum,
  };

  Role role = Role::frame;
  /// What is compared. It is empty for a line, whose words are in its key.
  std::string text;
  /// For messages.
  std::string line;
  /// It is on a repeated line of timings, of which a faster program may print more or fewer.
  bool is_optional = false;
};

/// A key says where the part stands, in a way that does not depend on any number or padding.
using OutputParts = std::map<std::string, OutputPart>;

/// Gives a part for each line and for each word with a digit, and one for the order of the lines.
/// `metrics` are the figures that were read from this launch.
OutputParts split_output(std::string_view output, const std::vector<double>& metrics);

}  // namespace ablab
