#include "source/pins.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/history.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_foreign_commits = 50;

Strings tips_of(const git::Remote& remote) {
  return transformed(remote.refs, &git::Refs::value_type::second);
}

/// Whether `remote` has the commit on its default branch, on another ref, or not at all. The
/// default branch is tried first, to avoid downloading the others.
PublicationStatus standing_on(git::Upstream& upstream, git::Remote& remote,
                              const std::string& commit) {
  const git::Repository& clone = upstream.clone();
  upstream.complete_history(remote, "HEAD");
  if (remote.refs.contains("HEAD") && git::is_reachable(clone, commit, {remote.refs.at("HEAD")})) {
    return PublicationStatus::default_branch;
  }
  if (git::is_reachable(clone, commit, tips_of(remote))) {
    return PublicationStatus::other_ref;
  }
  upstream.complete_history(remote, "refs/heads/*");
  return git::is_reachable(clone, commit, tips_of(remote)) ? PublicationStatus::other_ref
                                                           : PublicationStatus::unpublished;
}

Strings commits_missing_from(const git::Repository& clone, const git::Remote& remote,
                             const std::string& commit) {
  Strings missing;
  for (const git::Commit& one : git::commits_between(clone, tips_of(remote), commit)) {
    missing.push_back(fmt::format("{} {}", short_id(one.id), one.subject));
  }
  missing.resize(std::min(missing.size(), k_max_foreign_commits));
  return missing;
}

}  // namespace

Pin locate_pin(git::Upstream& upstream, const std::string& ref, const std::string& commit) {
  Pin pin{.ref = ref, .commit = commit, .source = upstream.label()};
  const std::string name = replace_pattern(ref, R"(\A(refs/)?tags/|[~^].*)", "");
  if (const auto tagged = upstream.names().resolve("refs/tags/" + name)) {
    pin.tag = name;
    pin.tag_commit = *tagged;
  }
  pin.standing = PublicationStatus::local;
  for (git::Remote& remote : upstream.remotes()) {
    pin.standing = standing_on(upstream, remote, commit);
    pin.rechecked &= remote.rechecked;
    if (pin.standing != PublicationStatus::unpublished) {
      pin.source = git::label_of(remote.url);
      break;
    }
    if (&remote == upstream.remotes().data()) {
      pin.foreign_commits = commits_missing_from(upstream.clone(), remote, commit);
    }
  }
  return pin;
}

std::string tag_conflict(git::Upstream& upstream, const Pin& pin) {
  for (const git::Remote& remote : upstream.remotes()) {
    const auto theirs = remote.refs.find("refs/tags/" + pin.tag);
    if (theirs != remote.refs.end() && theirs->second != pin.tag_commit) {
      return fmt::format("the tag {} was resolved to {}, but is {} in {}", pin.tag,
                         short_id(pin.tag_commit), short_id(theirs->second),
                         git::label_of(remote.url));
    }
  }
  return {};
}

bool is_private_tag(git::Upstream& upstream, const Pin& pin) {
  return !pin.tag.empty() && !upstream.remotes().empty() &&
         std::ranges::all_of(upstream.remotes(), [&](const git::Remote& remote) {
           return remote.rechecked && !remote.refs.contains("refs/tags/" + pin.tag);
         });
}

std::optional<std::string> last_published(git::Upstream& upstream, const std::string& commit) {
  Strings tips;
  for (const git::Remote& remote : upstream.remotes()) {
    append(tips, tips_of(remote));
  }
  return git::merge_base(upstream.clone(), commit, tips);
}

void Pins::add(git::Upstream& upstream, const std::string& ref, const std::string& commit,
               size_t arm, const std::string& submodule) {
  if (std::ranges::any_of(m_pins, [&](const Pin& pin) {
        return pin.commit == commit && (pin.ref == ref || ref == commit);
      })) {
    return;
  }
  Pin pin = locate_pin(upstream, ref, commit);
  pin.arm = arm;
  pin.submodule = submodule;
  if (const std::string conflict = tag_conflict(upstream, pin); !conflict.empty()) {
    throw Refusal(fmt::format(
        "{}, so readers would take it for other code. Fetch the tag again, or name the commit.",
        conflict));
  }
  const std::string foreign = printable(list_some(pin.foreign_commits, 5));
  if (pin.standing == PublicationStatus::unpublished && !m_allow_unpublished) {
    throw Refusal(fmt::format(
        "{} is on no remote of {}{}, so nobody else could build it. Not upstream's: {}. Push it, "
        "give the change as a patch file, or add --allow-unpublished.",
        pin_name(pin), upstream.label(), pin.rechecked ? "" : " as far as is known offline",
        foreign));
  }
  if (is_private_tag(upstream, pin)) {
    if (!m_allow_unpublished) {
      throw Refusal(
          fmt::format("no remote of {} has the tag {}. Push it, name the commit {}, or add "
                      "--allow-unpublished.",
                      upstream.label(), pin.tag, short_id(commit)));
    }
    pin.ref = commit;
    pin.tag.clear();
  }
  if (pin.standing != PublicationStatus::unpublished && !foreign.empty()) {
    m_warnings.push_back(
        {"not-upstream",
         fmt::format("{} is in {}, and not in {}. Not upstream's: {}.", pin_name(pin), pin.source,
                     git::label_of(upstream.remotes()[0].url), foreign)});
  }
  m_pins.push_back(std::move(pin));
}

}  // namespace ablab
