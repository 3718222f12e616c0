#pragma once

#include "git/upstream.hpp"

// Whether others can get the commits that a result names.

namespace ablab {

/// Asks the upstream's remotes for `commit`, which `ref` resolved to.
Pin locate_pin(git::Upstream& upstream, const std::string& ref, const std::string& commit);
/// How a remote contradicts the pin's tag; empty if none does.
std::string tag_conflict(git::Upstream& upstream, const Pin& pin);
/// Whether the remotes were asked, and none has the pin's tag.
bool is_private_tag(git::Upstream& upstream, const Pin& pin);
/// The newest commit in the history of `commit` that some remote has.
std::optional<std::string> last_published(git::Upstream& upstream, const std::string& commit);

/// Collects the commits that an experiment names, and refuses those that others could not get.
class Pins {
public:
  explicit Pins(bool allow_unpublished) : m_allow_unpublished(allow_unpublished) {}

  /// Throws Refusal if the commit is on no remote, or a remote's tag of that name is another one.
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
