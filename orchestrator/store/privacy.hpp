#pragma once

#include <set>

#include "record/run.hpp"

namespace ablab {

/// In prose, the user and host names are hidden wherever they appear as words. In code they are
/// hidden only in paths and addresses, or a user named "max" would garble max(a, b).
enum class TextKind { prose, code };

/// Removes secrets from text, and also this machine's user name, home folder and host name.
class Scrubber {
public:
  /// The names of `run`'s tiers and arms are kept, even if the host or user has the same name.
  explicit Scrubber(const Run& run = {});

  std::string operator()(std::string text, TextKind kind = TextKind::prose) const;

private:
  /// Values that ablab must read back unchanged, even if they match a private name or a secret.
  std::set<std::string> m_own_values;
  Strings m_secrets;
  std::vector<std::pair<std::string, std::string>> m_replacements;
  std::vector<std::pair<std::string, std::string>> m_word_replacements;
};

}  // namespace ablab
