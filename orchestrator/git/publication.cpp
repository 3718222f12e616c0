#include "git/publication.hpp"

#include <fmt/format.h>

#include <set>

#include "git/history.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

constexpr size_t k_max_foreign_commits = 50;

Strings tips_of(const Remote& remote) {
  Strings tips;
  for (const auto& ref : remote.refs) {
    tips.push_back(ref.second);
  }
  return tips;
}

/// It downloads no more than it takes to tell.
PublicationStatus standing_on(Upstream& upstream, Remote& remote, const std::string& commit) {
  const Repository& clone = upstream.clone();
  if (remote.refs.contains("HEAD")) {
    upstream.download(remote, "HEAD");
    if (is_reachable(clone, commit, {remote.refs.at("HEAD")})) {
      return PublicationStatus::default_branch;
    }
  }
  if (!is_reachable(clone, commit, tips_of(remote))) {
    upstream.download(remote, "refs/heads/*");
    if (!is_reachable(clone, commit, tips_of(remote))) {
      return PublicationStatus::unpublished;
    }
  }
  return PublicationStatus::other_ref;
}

Strings commits_missing_from(const Repository& clone, const Remote& remote,
                             const std::string& commit) {
  const std::set<std::string> theirs = history_of(clone, tips_of(remote));
  Strings missing;
  walk_history(clone, {commit}, [&](const Commit& one) {
    if (!theirs.contains(one.id)) {
      missing.push_back(fmt::format("{} {}", short_id(one.id), one.subject));
    }
    return missing.size() < k_max_foreign_commits;
  });
  return missing;
}

}  // namespace

Pin locate(Upstream& upstream, const std::string& ref, const std::string& commit) {
  Pin pin{.ref = ref, .commit = commit, .source = upstream.label()};
  const std::string name = replace_pattern(ref, R"(\A(refs/)?tags/|[~^].*)", "");
  if (const auto tagged = upstream.find_tag(name)) {
    pin.tag = name;
    pin.tag_commit = *tagged;
  }
  std::vector<Remote>& remotes = upstream.remotes();
  pin.standing = remotes.empty() ? PublicationStatus::local : PublicationStatus::unpublished;
  for (Remote& remote : remotes) {
    if (pin.standing == PublicationStatus::unpublished) {
      pin.standing = standing_on(upstream, remote, commit);
      pin.source =
          pin.standing == PublicationStatus::unpublished ? pin.source : label_of(remote.url);
      pin.rechecked &= remote.rechecked;
    }
    if (&remote == remotes.data() && pin.standing == PublicationStatus::unpublished) {
      pin.foreign_commits = commits_missing_from(upstream.clone(), remote, commit);
    }
  }
  return pin;
}

std::string tag_conflict(Upstream& upstream, const Pin& pin) {
  for (const Remote& remote : upstream.remotes()) {
    const auto theirs = remote.refs.find("refs/tags/" + pin.tag);
    if (theirs != remote.refs.end() && theirs->second != pin.tag_commit) {
      return fmt::format("the tag {} was resolved to {}, but is {} in {}", pin.tag,
                         short_id(pin.tag_commit), short_id(theirs->second), label_of(remote.url));
    }
  }
  return {};
}

bool is_private_tag(Upstream& upstream, const Pin& pin) {
  return !pin.tag.empty() && !upstream.remotes().empty() &&
         std::ranges::all_of(upstream.remotes(), [&](const Remote& remote) {
           return remote.rechecked && !remote.refs.contains("refs/tags/" + pin.tag);
         });
}

std::optional<std::string> last_published(Upstream& upstream, const std::string& commit) {
  Strings tips;
  for (const Remote& remote : upstream.remotes()) {
    append(tips, tips_of(remote));
  }
  return merge_base(upstream.clone(), commit, tips);
}

}  // namespace ablab::git
