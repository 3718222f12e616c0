#pragma once

#include "git/upstream.hpp"

// Whether others can get the commits that a result names.

namespace ablab::git {

/// Asks the upstream's remotes for `commit`, which `ref` resolved to.
Pin locate(Upstream& upstream, const std::string& ref, const std::string& commit);

/// How a remote contradicts the pin's tag; empty if none does.
std::string tag_conflict(Upstream& upstream, const Pin& pin);

/// Whether the remotes were asked, and none has the pin's tag.
bool is_private_tag(Upstream& upstream, const Pin& pin);

/// The newest commit in the history of `commit` that some remote has.
std::optional<std::string> last_published(Upstream& upstream, const std::string& commit);

}  // namespace ablab::git
