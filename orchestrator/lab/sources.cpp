#include "lab/sources.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/patch.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

Strings run_time_recipe(const ArmSpec& arm) {
  Strings recipe;
  if (!arm.prebuilt.empty()) {
    recipe.push_back(
        fmt::format("prebuilt in {}",
                    (arm.prebuilt.parent_path().filename() / arm.prebuilt.filename()).string()));
  }
  append(recipe, option_words(arm.cmake));
  for (const auto& [name, value] : arm.env) {
    recipe.push_back(fmt::format("{}={}", name, value));
  }
  if (!arm.args.empty()) {
    recipe.push_back(shell_words(arm.args));
  }
  return recipe;
}

[[noreturn]] void throw_no_change(const Change& change, const std::string& action) {
  throw StepError(fmt::format(
      "cannot {}: {}, or it touches only excluded paths, so there is nothing to measure. Use "
      "'{}' instead, or set upstream.ref to a commit {} it.",
      action,
      change.direction == Direction::apply ? "it is already in the base" : "it is not in the base",
      change.direction == Direction::apply ? "revert" : "apply",
      change.direction == Direction::apply ? "before" : "that has"));
}

}  // namespace

Sources::Sources(const Experiment& experiment, Strings excluded, fs::path clones,
                 Observer& observer)
    : m_resolved(experiment),
      m_excluded(std::move(excluded)),
      m_clones(std::move(clones)),
      m_observer(observer) {
  UpstreamSpec& upstream = m_resolved.upstream;
  append(m_excluded, upstream.exclude);
  const bool needs_upstream = std::ranges::any_of(
      experiment.arms, [](const ArmSpec& arm) { return arm.prebuilt.empty() && arm.url.empty(); });
  if (needs_upstream) {
    const std::string base = default_base();
    if (!base.starts_with(upstream.commit)) {
      throw Refusal(
          fmt::format("upstream.commit is {}, but '{}' is commit {} in {}. Check which "
                      "repository and ref you mean.",
                      upstream.commit, upstream.ref.empty() ? "HEAD" : upstream.ref, base,
                      upstream_at(upstream.url).label()));
    }
    upstream.ref = base;
  }
  for (ArmSpec& arm : m_resolved.arms) {
    m_arms.push_back(pin(arm));
    compare_with_baseline(m_arms.back());
  }
}

git::Upstream& Sources::upstream_at(const std::string& url) {
  return m_upstreams.try_emplace(url, url, m_clones, m_observer).first->second;
}

std::string Sources::default_base() {
  git::Upstream& upstream = upstream_at(m_resolved.upstream.url);
  if (!m_resolved.upstream.ref.empty()) {
    return upstream.resolve(m_resolved.upstream.ref);
  }
  for (const ArmSpec& arm : m_resolved.arms) {
    for (const Change& change : arm.changes) {
      if (arm.ref.empty() && arm.url.empty() && change.target.starts_with("pr/")) {
        const git::CommitRange pull = upstream.resolve_change(change.target);
        return change.direction == Direction::apply ? pull.from : pull.to;
      }
    }
  }
  return upstream.resolve("");
}

std::optional<std::string> Sources::make_change(git::Upstream& upstream, const ArmRecord& arm,
                                                Change& change) {
  const std::string& tree = arm.tree;
  const git::Repository& clone = upstream.clone();
  const std::string action = fmt::format("{} {}", name_of(change.direction), change.target);
  const auto look_alike = [&](const std::string& a, const std::string& b) {
    return git::without_paths(clone, a, m_excluded) == git::without_paths(clone, b, m_excluded);
  };
  std::string changed;
  if (change.patch.empty()) {
    git::CommitRange range = upstream.resolve_change(change.target);
    if (change.direction == Direction::apply && upstream.is_branch(change.target)) {
      // Its last commit alone would be only a part of the change.
      const std::string parted = clone.merge_base(arm.base, range.to).value_or(range.to);
      range.from = parted == range.to ? range.from : parted;
    }
    const git::Commit last = clone.commit(range.to);
    git::TreeChange trees{clone.commit(range.from).tree, last.tree};
    if (look_alike(trees.from, trees.to)) {
      throw StepError(
          fmt::format("cannot {}: it is empty, or touches only excluded paths, so there "
                      "is nothing to measure. In A..B, the older commit comes first.",
                      action));
    }
    if (change.direction == Direction::revert) {
      std::swap(trees.from, trees.to);
    }
    changed = git::merge_change(clone, tree, trees, m_excluded, action);
    change.target = last.parents.at(0) == range.from ? range.to : range.from + ".." + range.to;
  } else {
    changed = git::patch_tree(clone, tree, change, m_excluded);
  }
  return look_alike(tree, changed) ? std::nullopt : std::optional(changed);
}

PinnedArm Sources::pin(ArmSpec& arm) {
  PinnedArm pinned{.record = {.name = arm.name}};
  ArmRecord& record = pinned.record;
  if (arm.prebuilt.empty()) {
    git::Upstream& upstream = upstream_at(arm.url.empty() ? m_resolved.upstream.url : arm.url);
    pinned.clone = &upstream.clone();
    if (!arm.url.empty()) {
      record.recipe.push_back("from " + upstream.label());
    }
    if (!arm.url.empty() || !arm.ref.empty()) {
      arm.ref = upstream.resolve(arm.ref);
    }
    record.commit = record.base = arm.ref.empty() ? m_resolved.upstream.ref : arm.ref;
    record.tree = pinned.clone->commit(record.base).tree;
    for (std::vector<Change>* changes : {&m_resolved.upstream.patches, &arm.changes}) {
      for (Change& change : *changes) {
        const std::string action =
            fmt::format("{} {}", name_of(change.direction),
                        replace_pattern(change.target, "([0-9a-f]{12})[0-9a-f]{28}", "$1"));
        const auto changed = make_change(upstream, record, change);
        // Among arms of different ages, some may have gained a common patch upstream.
        if (!changed && changes != &arm.changes && !arm.ref.empty()) {
          continue;
        }
        if (!changed) {
          throw_no_change(change, action);
        }
        record.recipe.push_back(action);
        record.tree = *changed;
        record.commit = pinned.clone->make_commit(
            record.tree, {record.commit}, fmt::format("ablab: {}", name_of(change.direction)));
      }
    }
    pinned.visible_tree = git::without_paths(*pinned.clone, record.tree, m_excluded);
  }
  append(record.recipe, run_time_recipe(arm));
  return pinned;
}

void Sources::compare_with_baseline(PinnedArm& arm) const {
  const PinnedArm& baseline = m_arms[0];
  if (arm.clone == nullptr || baseline.clone == nullptr) {
    return;
  }
  if (arm.clone != baseline.clone) {
    arm.clone->borrow_objects(*baseline.clone);
  }
  arm.changed_files = git::changed_files(*arm.clone, baseline.visible_tree, arm.visible_tree);
}

std::string Sources::diff(size_t index) const {
  const PinnedArm& arm = m_arms[index];
  return arm.changed_files.empty()
             ? ""
             : git::diff_text(*arm.clone, m_arms[0].visible_tree, arm.visible_tree);
}

std::string Sources::label() const {
  const auto main = m_upstreams.find(m_resolved.upstream.url);
  return main == m_upstreams.end() ? "" : main->second.label();
}

Warnings Sources::warnings() const {
  Warnings warnings;
  for (const auto& upstream : m_upstreams) {
    append(warnings, upstream.second.warnings());
  }
  for (const PinnedArm& arm : m_arms) {
    const Strings empty =
        arm.clone != nullptr ? git::list_submodules(*arm.clone, arm.visible_tree) : Strings{};
    if (!empty.empty()) {
      add_unique(warnings,
                 {"submodules-empty",
                  fmt::format("Submodules are not checked out, so {} stays empty and no change "
                              "to it is measured. If that is fine, list it in upstream.exclude.",
                              list_some(empty, 4))});
    }
  }
  return warnings;
}

}  // namespace ablab
