#pragma once

#include <set>

#include "record/run.hpp"

namespace ablab {

/// In code, a name that stands as a plain word is left alone: a user may be called max.
enum class TextKind { prose, code };

/// Takes out of a text what must not be shared: secrets, and this machine's user name, home and
/// host name.
class Scrubber {
public:
  /// A host that is named after a tier, or a user after an arm, must not erase the run's own names.
  explicit Scrubber(const Run& run = {});

  std::string operator()(std::string text, TextKind kind = TextKind::prose) const;

private:
  /// These are read back as they were written, even if a name or a secret happens to match.
  std::set<std::string> m_own_values;
  Strings m_secrets;
  std::vector<std::pair<std::string, std::string>> m_replacements;
  std::vector<std::pair<std::string, std::string>> m_word_replacements;
};

}  // namespace ablab
