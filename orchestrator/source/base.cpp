#include "source/base.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/history.hpp"
#include "git/working_copy.hpp"

namespace ablab {
namespace {

std::string expect_parting(git::Upstream& upstream, const std::string& tip, const Strings& others,
                           const std::string& name) {
  const auto parting = upstream.find_parting(tip, others);
  if (!parting) {
    throw OperationError(
        fmt::format("cannot tell where the change starts: it shares no history with {}{}. Name an "
                    "earlier commit of it with --base.",
                    name, upstream.names().is_shallow() ? " in this shallow clone" : ""));
  }
  return *parting;
}

/// The branches that `branch` may have started from. A branch that already contains the user's
/// commits from `branch` was made later, so it is left out.
git::Refs possible_parents(const git::LocalRepository& repository, const std::string& branch,
                           const std::string& tip) {
  Strings own;
  for (const auto& [ref, commit] : repository.refs("refs/heads/")) {
    if (commit == tip) {
      std::ranges::copy(repository.commits_made_here(ref), std::back_inserter(own));
    }
  }
  const bool has_own_commits = !own.empty();
  own.push_back(tip);
  git::Refs parents = repository.branches_without(own);
  // If the user made no commits on branch x, origin/x is the same branch rather than its parent.
  const auto without_remote = [&](const std::string& name) {
    const size_t slash = name.find('/');
    return repository.remote_urls().contains(name.substr(0, slash)) ? name.substr(slash + 1) : name;
  };
  std::erase_if(parents, [&](const auto& other) {
    return !has_own_commits && without_remote(other.first) == without_remote(branch);
  });
  return parents;
}

/// The newest commit that the branch shares with the default branch or with another branch.
ChosenBase start_of_branch(git::Upstream& upstream, const std::string& branch,
                           const std::string& tip) {
  const git::Repository& clone = upstream.clone();
  Strings defaults = upstream.default_branches();
  if (!defaults.empty() && git::is_reachable(clone, tip, {defaults[0]})) {
    return {tip};
  }
  std::erase_if(defaults,
                [&](const auto& other) { return git::is_reachable(clone, tip, {other}); });
  const git::Refs parents = possible_parents(upstream.names(), branch, tip);
  Strings others = transformed(parents, &git::Refs::value_type::second);
  append(others, defaults);
  ChosenBase base{expect_parting(upstream, tip, others, "the default branch")};
  if (!git::is_reachable(clone, base.commit, defaults)) {
    const git::Refs lacking = upstream.names().branches_without({base.commit});
    const auto parent = std::ranges::find_if(
        parents, [&](const auto& other) { return !lacking.contains(other.first); });
    base.branch = parent == parents.end() ? "" : parent->first;
  }
  return base;
}

/// The commit where a merged branch had split from the default branch. A fast-forward merge leaves
/// no trace of that commit. The parent of `tip` is then returned instead.
std::string start_of_merged_branch(git::Upstream& upstream, const std::string& tip) {
  const std::vector<git::Commit> line =
      git::line_between(upstream.clone(), tip, upstream.default_branches().at(0));
  return line.size() > 1 && line[1].parents[0] != tip
             ? expect_parting(upstream, tip, {line[1].parents[0]}, "the default branch")
             : upstream.resolve_change(tip).from;
}

/// Chooses the commit to compare the user's checkout with. By default, that is HEAD if tracked
/// files are edited, and otherwise the commit where the current branch started.
ChosenBase base_of_checkout(const Experiment& experiment, git::Upstream& upstream) {
  const git::LocalRepository& checkout = upstream.names();
  const std::string head = upstream.resolve("");
  if (const std::string& ref = experiment.upstream.ref; !ref.empty()) {
    // Use the merge base, since later commits on `ref` are not part of the change.
    return {expect_parting(upstream, head, {upstream.resolve(ref)}, "'" + ref + "'")};
  }
  return git::list_uncommitted(checkout, experiment.own_paths).has_edits()
             ? ChosenBase{head}
             : start_of_branch(upstream, checkout.current_branch(), head);
}

ChosenBase base_of_change(const Change& change, git::Upstream& upstream) {
  if (upstream.is_branch(change.target) && !change.target.starts_with("pr/")) {
    const std::string tip = upstream.resolve(change.target);
    const ChosenBase base = start_of_branch(upstream, change.target, tip);
    return base.commit == tip ? ChosenBase{start_of_merged_branch(upstream, tip)} : base;
  }
  const git::CommitRange range = upstream.resolve_change(change.target);
  return {change.direction == Direction::apply ? range.from : range.to};
}

}  // namespace

bool names_checkout(const git::Upstream& upstream, const std::string& ref) {
  if (!upstream.local() || ref.empty()) {
    return false;
  }
  return ref == "HEAD" || ref == "@" ||
         replace_pattern(ref, R"(\Arefs/heads/)", "") == upstream.local()->current_branch();
}

ChosenBase choose_base(const Experiment& experiment, git::Upstream& upstream) {
  if (experiment.reviewed == Reviewed::checkout) {
    return base_of_checkout(experiment, upstream);
  }
  const bool is_review = experiment.reviewed == Reviewed::named_change;
  const std::string& ref = experiment.upstream.ref;
  for (const ArmSpec& arm : experiment.arms) {
    for (const Change& change : arm.changes) {
      if (ref.empty() && starts_at_upstream_ref(arm) && change.patch.empty() &&
          (is_review || change.target.starts_with("pr/"))) {
        return base_of_change(change, upstream);
      }
    }
  }
  return {.commit = upstream.resolve(ref),
          .is_checkout = !is_review && names_checkout(upstream, ref.empty() ? "HEAD" : ref)};
}

}  // namespace ablab
