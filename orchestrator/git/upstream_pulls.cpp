// Resolves a pull request's number to a range of commits. This works for open, squashed and merged
// pull requests. For one that was merged by rebasing, the user must give the range as A..B.

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/history.hpp"
#include "git/trees.hpp"
#include "git/upstream.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

std::string pull_ref(const std::string& number) {
  return fmt::format("refs/pull/{}/head", number);
}

/// Whether `commit` merges or squashes the pull request whose last commit is `head`. The test is
/// that both make the same file changes. A "#123" in the subject would be no proof, since a fork
/// and its parent project can each have a #123.
bool lands_pull(const Repository& clone, const Commit& commit, const std::string& head) {
  if (commit.id == head) {
    return true;
  }
  const auto start = merge_base(clone, commit.parents[0], {head});
  if (!start || is_reachable(clone, commit.id, {head})) {
    return false;
  }
  const std::string before = clone.commit(commit.parents[0]).tree;
  const std::string from = clone.commit(*start).tree;
  const std::string to = clone.commit(head).tree;
  const Strings files = changed_files(clone, from, to);
  const auto has_its_version = [&](const std::string& path) {
    return id_at(clone, before, path) != id_at(clone, from, path) ||
           id_at(clone, commit.tree, path) == id_at(clone, to, path);
  };
  return std::ranges::all_of(files, has_its_version) &&
         std::ranges::all_of(changed_files(clone, before, commit.tree),
                             [&](const std::string& path) { return contains(files, path); });
}

}  // namespace

Remote* Upstream::remote_with_pull(const std::string& number) {
  // Several remotes may have a pull request with this number. Prefer the original project: the
  // remote named `upstream`, or else the remote with the most pull requests.
  const auto rank = [&](const Remote& remote) {
    return std::tuple(remote.refs.contains(pull_ref(number)), remote.name == "upstream",
                      std::distance(remote.refs.lower_bound("refs/pull/"),
                                    remote.refs.lower_bound("refs/pull0")));
  };
  const auto best = std::ranges::max_element(remotes(), {}, rank);
  return best != remotes().end() && std::get<0>(rank(*best)) ? &*best : nullptr;
}

void Upstream::add_parent_for(const std::string& pull, const std::string& url) {
  if (m_local && remote_with_pull(pull.substr(pull.find('/') + 1)) == nullptr) {
    ask(*remotes().insert(remotes().begin(), {"upstream", url, *m_local}));
  }
}

std::optional<CommitRange> Upstream::find_merge(const std::string& number,
                                                const std::optional<std::string>& head,
                                                const Strings& tips) const {
  const std::string squashed = fmt::format("(#{})", number);
  const std::string merged = fmt::format("Merge pull request #{} ", number);
  for (std::string id : tips) {
    while (m_clone.has_commit(id)) {
      const Commit commit = m_clone.commit(id);
      if (commit.parents.empty()) {
        break;
      }
      const bool named = commit.subject.ends_with(squashed) || commit.subject.starts_with(merged);
      if ((named && (!head || lands_pull(m_clone, commit, *head))) ||
          (commit.parents.size() > 1 && commit.parents[1] == head)) {
        return CommitRange{commit.parents[0], commit.id};
      }
      id = commit.parents[0];
    }
  }
  return std::nullopt;
}

CommitRange Upstream::resolve_pull(const std::string& number) {
  Remote* remote = remote_with_pull(number);
  Strings tips = default_branches();
  std::optional<std::string> head;
  if (remote != nullptr) {
    download(*remote, fmt::format("+refs/pull/{0}/*:refs/pull/{0}/*", number));
    head = m_fetched.resolve(pull_ref(number));
    const auto own_default = default_branch_of(*remote);
    tips = own_default ? Strings{*own_default} : tips;
  }
  // A local copy of the pull request may be out of date, so it is only a fallback.
  for (const std::string& name : {pull_ref(number), "pr/" + number}) {
    head = head ? head : find(name);
  }
  if (const auto merge = find_merge(number, head, tips)) {
    if (!head) {
      add_unique(
          m_warnings,
          {"pull-not-verified",
           printable(fmt::format(
               "pr/{} is taken to be {} '{}' by its subject alone, as {} could not be had. "
               "In a fork, that may be another project's pull request.",
               number, short_id(merge->to), m_clone.commit(merge->to).subject, pull_ref(number)))});
    }
    return *merge;
  }
  if (!head) {
    throw OperationError(fmt::format(
        "cannot find pr/{0} in {1}: no commit merges it, and no remote gave {2}. If this is a "
        "fork, give the pull request's URL. Otherwise check the number and the network.{3}",
        number, label(), pull_ref(number), m_warnings.empty() ? "" : "\n" + m_warnings[0].message));
  }
  // The first parent of GitHub's test merge is the branch that the pull request targets.
  if (const auto target = m_fetched.resolve(fmt::format("refs/pull/{}/merge", number))) {
    tips.push_back(m_clone.commit(*target).parents.at(0));
  }
  const auto start = find_parting(*head, tips);
  if (!start || start == head) {
    throw OperationError(
        fmt::format("cannot tell where pr/{} starts, as {}. Give its commits as A..B.", number,
                    start ? "it is part of the default branch"
                          : "it shares no history with the default branch"));
  }
  return {*start, *head};
}

}  // namespace ablab::git
