#include "source/sources.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/fixes.hpp"
#include "git/history.hpp"
#include "git/partial.hpp"
#include "git/patch.hpp"
#include "git/patch_file.hpp"
#include "git/submodules.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"
#include "source/authorship.hpp"
#include "source/uncommitted.hpp"

namespace ablab {
namespace {

Strings run_time_recipe(const ArmSpec& arm) {
  Strings recipe;
  if (!arm.prebuilt.empty()) {
    recipe.push_back(
        fmt::format("prebuilt in {}",
                    (arm.prebuilt.parent_path().filename() / arm.prebuilt.filename()).string()));
  }
  append(recipe, arm.release.empty() ? Strings{} : Strings{"release " + arm.release});
  append(recipe, option_words(arm.cmake));
  for (const auto& [name, value] : arm.env) {
    recipe.push_back(fmt::format("{}={}", name, value));
  }
  if (arm.device.is_set()) {
    recipe.push_back(
        trim(fmt::format("on {} {}", arm.device.backend, join(arm.device.names, " and "))));
  }
  for (const Strings* words : {&arm.run, &arm.args}) {
    append(recipe, words->empty() ? Strings{} : Strings{shell_words(*words)});
  }
  return recipe;
}

[[noreturn]] void throw_no_change(const Change& change, const std::string& action) {
  throw NoChange(fmt::format(
      "cannot {}: {}, or it touches only excluded paths, so there is nothing to measure. Use "
      "'{}' instead, or set upstream.ref to a commit {} it.",
      action,
      change.direction == Direction::apply ? "it is already in the base" : "it is not in the base",
      change.direction == Direction::apply ? "revert" : "apply",
      change.direction == Direction::apply ? "before" : "that has"));
}

/// Writes a range as an experiment file would: one commit id, or A..B.
std::string target_of(const git::Repository& clone, const git::CommitRange& range) {
  return clone.commit(range.to).parents.at(0) == range.from ? range.to
                                                            : range.from + ".." + range.to;
}

/// A title for the change. `action` is the change as the user named it, such as "apply pr/123".
std::string subject_of(const Change& change, const std::string& action,
                       const git::Repository& clone) {
  const std::string name = action.substr(action.find(' ') + 1);
  if (change.patch.empty()) {
    // A range is titled "A..B", since no single commit's subject describes all of it.
    return has_text(change.target, "..") ? name : clone.commit(change.target).subject;
  }
  const std::vector<Strings> headers = search_all(
      read_file(change.patch), R"(^Subject: (?:\[[^\]\n]*\] *)?([^\r\n]+(?:\r?\n [^\r\n]+)*))");
  return headers.size() == 1 && !has_text(headers[0][1], "=?")
             ? join(split_words(headers[0][1]), " ")
             : name;
}

/// Whether the patch edits files inside a submodule, rather than the submodule's recorded commit.
bool edits_a_submodule(const Change& change, const git::Repository& clone,
                       const std::string& tree) {
  const std::string patch = change.patch.empty() ? "" : read_file(change.patch);
  return !has_text(patch, "Subproject commit ") &&
         std::ranges::any_of(git::list_submodules(clone, tree), [&](const auto& module) {
           const std::string folder = literal_pattern(module.first);
           return !search(patch, fmt::format(R"(^(diff|---|\+\+\+) .*{}/)", folder)).empty();
         });
}

/// Drops the cover letters of `git format-patch`. If a cover letter is the only change, it is kept
/// so that the user gets an error about it.
void drop_cover_letters(std::vector<Change>& changes) {
  if (changes.size() > 1) {
    std::erase_if(changes, [](const Change& change) {
      return !change.patch.empty() && git::is_cover_letter(read_file(change.patch));
    });
  }
}

git::Presence find_patch(const PinnedArm& arm, const Change& fix, const Strings& excluded) {
  try {
    return {git::patch_tree(*arm.clone, arm.record.tree, fix, excluded) == arm.record.tree,
            "the patch is not applied there"};
  } catch (const OperationError&) {
    return {false, "the patch fits it neither forwards nor backwards"};
  }
}

}  // namespace

Sources::Sources(const Experiment& experiment, const DefaultExclusions& exclusions,
                 git::Upstreams& upstreams)
    : m_resolved(experiment), m_upstreams(upstreams), m_pins(experiment.allow_unpublished) {
  UpstreamSpec& upstream = m_resolved.upstream;
  if (!experiment.job.folder.empty()) {
    m_excluded = exclusions([](const std::string& /*path*/) { return false; });
    append(m_excluded, upstream.exclude);
    thaw(experiment.job.folder);
    return;
  }
  drop_cover_letters(upstream.patches);
  for (ArmSpec& arm : m_resolved.arms) {
    drop_cover_letters(arm.changes);
  }
  std::optional<UncommittedFiles> uncommitted;
  const bool has_base = std::ranges::any_of(experiment.arms, needs_upstream);
  if (!experiment.parent_url.empty()) {
    main_upstream().add_parent_for(experiment.arms.at(1).changes.at(0).target,
                                   experiment.parent_url);
  }
  const ChosenBase base = has_base ? choose_base(m_resolved, main_upstream()) : ChosenBase{};
  m_excluded = exclusions([&](const std::string& path) {
    if (!has_base) {
      return false;
    }
    const std::string tree = main_upstream().clone().commit(base.commit).tree;
    git::provide_trees(main_upstream(), {tree});
    return !git::id_at(main_upstream().clone(), tree, path).empty();
  });
  append(m_excluded, upstream.exclude);
  if (has_base) {
    pin_base(base);
    revert_if_present();
  }
  find_foreign_code();
  if (has_base) {
    using enum UncommittedFiles::Code;
    uncommitted.emplace(experiment, main_upstream(), base, m_excluded,
                        m_foreign_code.empty() ? users_own : foreign);
    m_described.uncommitted = uncommitted->built();
    m_untracked = uncommitted->untracked();
    uncommitted->add_to(m_resolved);
  }
  for_each_change(m_resolved, [&](const Change& change) {
    if (is_stored_snapshot(change)) {
      add_unique(m_described.uncommitted, change.target);
    }
  });
  Strings trees;
  for (ArmSpec& arm : m_resolved.arms) {
    m_arms.push_back(pin(arm));
    compare_with_baseline(m_arms.back());
    trees.push_back(m_arms.back().record.tree);
    if (const PinnedArm& last = m_arms.back();
        last.clone != nullptr && m_arms[0].clone != nullptr) {
      add_commits(*last.clone, {m_arms[0].record.base, last.record.base});
    }
  }
  if (experiment.reviewed == Reviewed::checkout && m_arms.at(1).changed_files.empty()) {
    throw NoChange("no changes. Edit a file, 'git add' a new one, or name a change or a --base.");
  }
  append(m_warnings, uncommitted ? uncommitted->review(trees) : Warnings{});
  // A patch file may have been downloaded, so treat it as somebody else's code. The exception is a
  // patch that equals the edits in the user's checkout, since the user must have written it.
  if (experiment.reviewed == Reviewed::named_change && uncommitted &&
      !uncommitted->is_among(trees)) {
    for (const Change& change : m_resolved.arms.at(1).changes) {
      m_foreign_code = change.patch.empty() ? m_foreign_code : printable(change.target);
    }
  }
  for (Change& fix : upstream.contains) {
    expect_fix(fix);
  }
}

void Sources::expect_fix(Change& fix) {
  const std::string name = with_short_ids(fix.target);
  git::CommitRange range;
  if (fix.patch.empty()) {
    range = main_upstream().resolve_change(fix.target);
    fix.target = target_of(main_upstream().clone(), range);
    for (const std::string& end : {range.from, range.to}) {
      git::provide_files(main_upstream(), main_upstream().clone().commit(end).tree, m_excluded);
    }
  }
  for (const PinnedArm& arm : m_arms) {
    git::Presence presence{false, "it is prebuilt, so its sources are unknown"};
    if (arm.clone != nullptr && fix.patch.empty()) {
      arm.clone->borrow_objects(main_upstream().clone());
      presence = git::find_fix(*arm.clone, range, arm.record.base, arm.record.tree, m_excluded);
    } else if (arm.clone != nullptr) {
      presence = find_patch(arm, fix, m_excluded);
    }
    if (!presence.contained) {
      throw Refusal(
          fmt::format("'{}' lacks {}, which upstream.contains requires: {}. Start from a ref that "
                      "has it, or add it to upstream.patches.",
                      arm.record.name, name, presence.reason));
    }
  }
  m_described.fixes.push_back(name);
}

void Sources::pin_base(const ChosenBase& base) {
  UpstreamSpec& upstream = m_resolved.upstream;
  std::string start = base.commit;
  if (m_resolved.reviewed == Reviewed::checkout) {
    m_resolved.arms[0].ref = std::exchange(start, main_upstream().resolve(""));
    upstream.ref.clear();
  }
  if (!start.starts_with(upstream.commit)) {
    throw Refusal(
        fmt::format("upstream.commit is {}, but '{}' is commit {} in {}. Check which repository "
                    "and ref you mean.",
                    upstream.commit, upstream.ref.empty() ? "HEAD" : upstream.ref, start,
                    main_upstream().label()));
  }
  const auto user = std::ranges::find_if(m_resolved.arms, starts_at_upstream_ref);
  if (user != m_resolved.arms.end()) {
    m_pins.add(main_upstream(), upstream.ref, start,
               static_cast<size_t>(user - m_resolved.arms.begin()));
  }
  upstream.ref = start;
  m_described.base_branch = base.branch;
}

void Sources::revert_if_present() {
  std::vector<ArmSpec>& arms = m_resolved.arms;
  if (m_resolved.reviewed != Reviewed::named_change || arms.at(1).changes.size() != 1 ||
      arms[1].changes[0].patch.empty()) {
    return;
  }
  const git::Repository& clone = main_upstream().clone();
  const std::string tree = clone.commit(m_resolved.upstream.ref).tree;
  git::provide_files(main_upstream(), tree, m_excluded);
  if (find_patch({.clone = &clone, .record = {.tree = tree}}, arms[1].changes[0], m_excluded)
          .contained) {
    std::swap(arms[0].changes, arms[1].changes);
    arms[0].changes[0].direction = Direction::revert;
  }
}

void Sources::find_foreign_code() {
  Strings found;
  for (const ArmSpec& arm : m_resolved.arms) {
    if (is_built(arm)) {
      git::Upstream& upstream = upstream_of(arm);
      found.push_back(foreign_code_in(upstream, starts_at_upstream_ref(arm)
                                                    ? m_resolved.upstream.ref
                                                    : upstream.resolve(arm.ref)));
      for (const std::vector<Change>& changes : {m_resolved.upstream.patches, arm.changes}) {
        for (const Change& change : changes) {
          found.push_back(change.patch.empty()
                              ? foreign_code_in(upstream, upstream.resolve_change(change.target).to)
                              : foreign_code_in(upstream, change));
        }
      }
    }
  }
  std::erase(found, "");
  m_foreign_code = found.empty() ? "" : found[0];
}

void Sources::add_commits(const git::Repository& clone, const git::CommitRange& range) {
  for (const git::Commit& commit : git::commits_between(clone, {range.from}, range.to)) {
    add_unique(m_described.commits.value(), {commit.id, commit.author, commit.subject});
  }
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
      // Apply the whole branch from its merge base, and not only its last commit.
      const std::string parted = upstream.find_parting(range.to, {arm.base}).value_or(range.to);
      range.from = parted == range.to ? range.from : parted;
    }
    if (const Strings ends = search(change.target, R"(\A(.+?)\.\.\.?(.*)\z)"); !ends.empty()) {
      m_pins.add(upstream, ends[1], upstream.resolve(ends[1]), m_arms.size());
      m_pins.add(upstream, ends[2], range.to, m_arms.size());
    } else {
      m_pins.add(upstream, change.target, range.to, m_arms.size());
    }
    git::TreeChange trees{clone.commit(range.from).tree, clone.commit(range.to).tree};
    git::provide_files(upstream, trees.from, m_excluded);
    git::provide_files(upstream, trees.to, m_excluded);
    if (look_alike(trees.from, trees.to)) {
      throw OperationError(
          fmt::format("cannot {}: it is empty, or touches only excluded paths, so there "
                      "is nothing to measure. In A..B, the older commit comes first.",
                      action));
    }
    if (change.direction == Direction::revert) {
      std::swap(trees.from, trees.to);
    }
    changed = git::merge_change(clone, tree, trees, m_excluded, action);
    change.target = target_of(clone, range);
  } else {
    changed = git::patch_tree(clone, tree, change, m_excluded);
  }
  return look_alike(tree, changed) ? std::nullopt : std::optional(changed);
}

void Sources::inline_submodules(git::Upstream& upstream, ArmRecord& arm) {
  std::vector<git::Submodule> met;
  const std::string tree = git::inline_submodules(m_upstreams, upstream, arm.tree, m_excluded, met);
  for (const git::Submodule& module : met) {
    if (module.upstream != nullptr) {
      m_pins.add(*module.upstream, module.commit, module.commit, m_arms.size(), module.path);
    } else {
      add_unique(m_warnings,
                 {"submodules-empty",
                  fmt::format("The submodule {} stays empty, and no change to it is measured: {} "
                              "If that is fine, list it in upstream.exclude.",
                              module.path, module.failure)});
    }
  }
  if (tree != std::exchange(arm.tree, tree)) {
    arm.commit = upstream.clone().make_commit(tree, {arm.commit}, "ablab: submodules");
  }
}

PinnedArm Sources::pin(ArmSpec& arm) {
  PinnedArm pinned{.record = {.name = arm.name}};
  ArmRecord& record = pinned.record;
  if (is_built(arm)) {
    git::Upstream& upstream = upstream_of(arm);
    pinned.upstream = &upstream;
    pinned.clone = &upstream.clone();
    if (!arm.url.empty()) {
      record.recipe.push_back("from " + upstream.label());
    }
    if (!arm.url.empty() || !arm.ref.empty()) {
      const std::string commit = upstream.resolve(arm.ref);
      m_pins.add(upstream, std::exchange(arm.ref, commit), commit, m_arms.size());
    }
    record.commit = record.base = arm.ref.empty() ? m_resolved.upstream.ref : arm.ref;
    record.tree = pinned.clone->commit(record.base).tree;
    git::provide_files(upstream, record.tree, m_excluded);
    for (std::vector<Change>* changes : {&m_resolved.upstream.patches, &arm.changes}) {
      for (Change& change : *changes) {
        const std::string action =
            fmt::format("{} {}", name_of(change.direction), with_short_ids(change.target));
        if (edits_a_submodule(change, *pinned.clone, record.tree)) {
          inline_submodules(upstream, record);
        }
        const auto changed = make_change(upstream, record, change);
        // A patch for all arms may change nothing in an arm with its own ref. That is not an error.
        if (!changed && changes != &arm.changes && !arm.ref.empty()) {
          continue;
        }
        if (!changed) {
          throw_no_change(change, action);
        }
        record.recipe.push_back(action);
        if (changes == &arm.changes) {
          const bool is_undone = (change.direction == Direction::revert) != m_arms.empty();
          if (change.patch.empty()) {
            add_commits(*pinned.clone, upstream.resolve_change(change.target));
          }
          m_subjects.push_back((is_undone ? "Reverting " : "") +
                               subject_of(change, action, *pinned.clone));
        }
        record.tree = *changed;
        record.commit = pinned.clone->make_commit(
            record.tree, {record.commit}, fmt::format("ablab: {}", name_of(change.direction)));
      }
    }
    inline_submodules(upstream, record);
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
  const auto shown = [&](const PinnedArm& one) {
    return git::without_paths(*arm.clone, one.visible_tree, m_untracked);
  };
  return arm.changed_files.empty() ? "" : git::diff_text(*arm.clone, shown(m_arms[0]), shown(arm));
}

std::map<size_t, std::string> Sources::unpublished_diffs() const {
  if (!m_resolved.job.folder.empty()) {
    return m_thawed_diffs;
  }
  std::map<size_t, std::string> diffs;
  const bool has_own_commits =
      std::ranges::count(m_pins.all(), PublicationStatus::unpublished, &Pin::standing) > 0;
  for (size_t index = 0;
       (has_own_commits || !m_described.uncommitted.empty()) && index < m_arms.size(); ++index) {
    const PinnedArm& arm = m_arms[index];
    if (arm.clone != nullptr) {
      const std::string start =
          last_published(*arm.upstream, arm.record.base).value_or(arm.record.base);
      const std::string tree =
          git::without_paths(*arm.clone, arm.clone->commit(start).tree, m_excluded);
      diffs[index] = fmt::format("base-commit: {}\n\n{}", start,
                                 git::diff_text(*arm.clone, tree, arm.visible_tree));
    }
  }
  return diffs;
}

void Sources::describe(Run& run) const {
  run.set_part(m_described);
  run.upstream = m_resolved.upstream.ref.empty() ? "" : git::label_of(m_resolved.upstream.url);
  append(run.pins, m_pins.all());
  if (m_arms.size() == 2 && m_subjects.size() == 1 &&
      m_arms[0].record.base == m_arms[1].record.base &&
      run_time_recipe(m_resolved.arms[0]) == run_time_recipe(m_resolved.arms[1]) &&
      m_described.uncommitted.empty()) {
    run.subject = m_subjects[0];
  }
  Warnings& warnings = run.warnings;
  for (const Warnings& more : {m_upstreams.warnings(), m_pins.warnings(), m_warnings}) {
    append(warnings, more);
  }
}

}  // namespace ablab
