#pragma once

#include "git/upstream.hpp"

// A pin is a ref that is resolved to a commit. These check that others can fetch that commit.

namespace ablab {

/// Finds out which of the upstream's remotes has `commit`, which `ref` resolved to.
Pin locate_pin(git::Upstream& upstream, const std::string& ref, const std::string& commit);
/// A message if a remote has the pin's tag on a different commit; empty otherwise.
std::string tag_conflict(git::Upstream& upstream, const Pin& pin);
/// Whether the remotes were asked, and none has the pin's tag.
bool is_private_tag(git::Upstream& upstream, const Pin& pin);
/// The newest commit in the history of `commit` that some remote has.
std::optional<std::string> last_published(git::Upstream& upstream, const std::string& commit);

/// Collects the commits that an experiment names, and refuses those that others could not get.
class Pins {
public:
  explicit Pins(bool allow_unpublished) : m_allow_unpublished(allow_unpublished) {}

  /// Throws Refusal if a remote has the tag on a different commit. Unless unpublished commits are
  /// allowed, it also throws if no remote has the commit or its tag.
  void add(git::Upstream& upstream, const std::string& ref, const std::string& commit, size_t arm,
           const std::string& submodule = "");

  const std::vector<Pin>& all() const { return m_pins; }
  const Warnings& warnings() const { return m_warnings; }

private:
  bool m_allow_unpublished;
  std::vector<Pin> m_pins;
  Warnings m_warnings;
};

}  // namespace ablab
