// Which commits a pull request's number stands for.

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

/// A fork's history also holds the numbers of the project that it came from, so a subject proves
/// nothing. A squash or a merge changes only the pull request's files, and gives its version of
/// each one that nobody else has touched.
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

std::optional<std::string> Upstream::pull_head(const std::string& number) {
  for (const std::string& name : m_local ? Strings{pull_ref(number), "pr/" + number} : Strings{}) {
    if (auto id = find(name)) {
      return id;
    }
  }
  if (!remotes().empty()) {
    download(remotes()[0], fmt::format("+{0}:{0}", pull_ref(number)));
  }
  return m_fetched.resolve(pull_ref(number));
}

std::optional<CommitRange> Upstream::find_merge(const std::string& number,
                                                const std::optional<std::string>& head) const {
  const std::string squashed = fmt::format("(#{})", number);
  const std::string merged = fmt::format("Merge pull request #{} ", number);
  for (const char* tip : {"HEAD", "origin/HEAD"}) {
    for (auto id = find(tip); id && m_clone.has_commit(*id);) {
      const Commit commit = m_clone.commit(*id);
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
  // A merged pull request no longer moves, so its head need not be fetched again.
  const auto known_head = names().resolve(pull_ref(number));
  if (const auto merge = known_head ? find_merge(number, known_head) : std::nullopt) {
    return *merge;
  }
  const std::string tip = resolve("");
  const auto head = pull_head(number);
  if (const auto merge = find_merge(number, head)) {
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
        "cannot find pr/{0} in {1}: no commit merges it, and {2} could not be had. Check the "
        "number and the network, or give the change as a patch file.",
        number, label(), pull_ref(number)));
  }
  const auto start = merge_base(m_clone, tip, {*head});
  if (!start || start == head) {
    throw OperationError(
        fmt::format("cannot tell where pr/{} starts, as {}. Give its commits as A..B.", number,
                    start ? "it is part of the default branch"
                          : "it shares no history with the default branch"));
  }
  return {*start, *head};
}

}  // namespace ablab::git
