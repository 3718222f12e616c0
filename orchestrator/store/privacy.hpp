#pragma once

#include "record/run.hpp"

namespace ablab {

/// Takes out of a text what must not be shared: this machine's user name, home and host name,
/// credentials in URLs, and the values of variables whose names mark them as secret.
class Scrubber {
public:
  /// A host that is named after a tier, or a user after an arm, must not erase the run's own names.
  explicit Scrubber(const Run& run = {});

  std::string operator()(std::string text) const;
  /// Leaves the names where they stand as plain words: a user may be called max.
  std::string in_code(std::string text) const;

private:
  /// Longest first, as one may hold another.
  Strings m_secrets;
  std::vector<std::pair<std::string, std::string>> m_replacements;
  std::vector<std::pair<std::string, std::string>> m_word_replacements;
};

/// The values of the experiment's variables, options and arguments whose names mark them as secret.
Strings secrets_of(const Experiment& experiment);

}  // namespace ablab
