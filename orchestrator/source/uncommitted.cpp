#include "source/uncommitted.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/trees.hpp"
#include "git/working_copy.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr const char* k_snapshot = "uncommitted.patch";

/// The files that belong to the experiment and not to its subject.
std::vector<fs::path> passed_over(const Experiment& experiment, const Strings& excluded) {
  std::vector<fs::path> paths = experiment.own_paths;
  paths.insert(paths.end(), excluded.begin(), excluded.end());
  paths.insert(paths.end(), experiment.bench.models.begin(), experiment.bench.models.end());
  Experiment copy = experiment;
  for_each_change(copy, [&](const Change& change) {
    if (!change.patch.empty()) {
      paths.push_back(change.patch);
    }
  });
  return paths;
}

}  // namespace

UncommittedFiles::UncommittedFiles(const Experiment& experiment, const git::Upstream& upstream,
                                   const std::string& base, const Strings& excluded)
    : m_label(upstream.label()), m_base(base) {
  const auto& checkout = upstream.local();
  const auto head = checkout ? checkout->resolve("HEAD") : std::nullopt;
  if (!head) {
    return;
  }
  m_branch = checkout->current_branch();
  const std::string& ref = experiment.upstream.ref;
  m_is_base = head == base && (ref.empty() || names_checkout(ref)) &&
              std::ranges::any_of(experiment.arms, starts_at_upstream_ref);
  const bool is_in_an_arm = std::ranges::any_of(experiment.arms, [&](const ArmSpec& arm) {
    return position_in(arm, Direction::apply).has_value();
  });
  const bool is_reverted = std::ranges::any_of(experiment.arms, [&](const ArmSpec& arm) {
    return position_in(arm, Direction::revert).has_value();
  });
  if (head != base && !is_in_an_arm && !is_reverted) {
    return;
  }
  const git::Uncommitted files =
      git::list_uncommitted(*checkout, passed_over(experiment, excluded));
  m_left_out = files.edited;
  append(m_left_out, files.untracked);
  append(m_left_out, files.submodules);
  if (!m_is_base && !(is_in_an_arm && experiment.allow_unpublished)) {
    return;
  }
  if (!files.submodules.empty()) {
    throw Refusal(
        printable(fmt::format("in {}, the submodule {} is edited or at another commit than the "
                              "recorded one. Commit that, or set "
                              "upstream.ref to {} and give the edits as a patch file.",
                              m_label, list_some(files.submodules, 5), short_id(base))));
  }
  const git::Repository& clone = upstream.clone();
  const std::string tree = clone.commit(*head).tree;
  const std::string changed = git::snapshot(
      *checkout, experiment.allow_unpublished ? m_left_out : files.edited, clone, tree);
  if (changed == tree) {
    return;
  }
  if (!experiment.allow_unpublished) {
    m_edited_tree = changed;
    return;
  }
  m_built = std::exchange(m_left_out, {});
  m_untracked = files.untracked;
  m_patch = {Direction::apply, k_snapshot, clone.git_folder() / k_snapshot};
  write_file(m_patch->patch, git::diff_text(clone, tree, changed));
}

bool UncommittedFiles::names_checkout(const std::string& ref) const {
  return ref == "HEAD" || ref == "@" ||
         (!m_branch.empty() && (ref == m_branch || ref == "refs/heads/" + m_branch));
}

std::optional<size_t> UncommittedFiles::position_in(const ArmSpec& arm, Direction direction) const {
  if (!needs_upstream(arm)) {
    return std::nullopt;
  }
  for (size_t after = arm.changes.size(); after > 0; --after) {
    const Change& change = arm.changes[after - 1];
    const std::string tip = replace_pattern(change.target, R"(\A.*\.\.)", "");
    if (change.patch.empty() && change.direction == direction &&
        (tip.empty() || names_checkout(tip))) {
      return after;
    }
  }
  return names_checkout(arm.ref) ? std::optional(size_t{0}) : std::nullopt;
}

void UncommittedFiles::add_to(Experiment& experiment) const {
  if (!m_patch) {
    return;
  }
  if (m_is_base && std::ranges::all_of(experiment.arms, starts_at_upstream_ref)) {
    experiment.upstream.patches.insert(experiment.upstream.patches.begin(), *m_patch);
    return;
  }
  for (ArmSpec& arm : experiment.arms) {
    const auto position = m_is_base && starts_at_upstream_ref(arm)
                              ? std::optional(size_t{0})
                              : position_in(arm, Direction::apply);
    if (position) {
      arm.changes.insert(arm.changes.begin() + static_cast<ptrdiff_t>(*position), *m_patch);
    }
  }
}

Warnings UncommittedFiles::review(const Strings& arm_trees) const {
  const std::string files = printable(list_some(m_left_out, 5));
  if (m_edited_tree && !contains(arm_trees, *m_edited_tree)) {
    throw Refusal(fmt::format(
        "{} has uncommitted files: {}. Commit or stash them, add --allow-unpublished to build "
        "them too, or set upstream.ref to {} to leave them out.",
        m_label, files, short_id(m_base)));
  }
  if (m_left_out.empty() || m_edited_tree) {
    return {};
  }
  return {{"uncommitted-left-out",
           fmt::format("{} in {} did not enter the builds: {}.",
                       count_of(m_left_out.size(), "uncommitted file"), m_label, files)}};
}

bool is_stored_snapshot(const Change& change) {
  return change.target == k_snapshot &&
         change.patch.parent_path().parent_path().filename() == "patches";
}

}  // namespace ablab
