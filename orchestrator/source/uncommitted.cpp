#include "source/uncommitted.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "git/partial.hpp"
#include "git/trees.hpp"
#include "git/working_copy.hpp"
#include "record/names.hpp"
#include "source/needed_files.hpp"

namespace ablab {
namespace {

constexpr const char* k_snapshot = "uncommitted.patch";

/// The paths that never count as uncommitted code: excluded paths, and the experiment's own files.
std::vector<fs::path> passed_over(const Experiment& experiment, const Strings& excluded) {
  std::vector<fs::path> paths = experiment.own_paths;
  paths.insert(paths.end(), excluded.begin(), excluded.end());
  paths.insert(paths.end(), experiment.bench.models.begin(), experiment.bench.models.end());
  if (!experiment.bench.perplexity.empty()) {
    paths.emplace_back(experiment.bench.perplexity);
  }
  Experiment copy = experiment;
  for_each_change(copy, [&](const Change& change) {
    if (!change.patch.empty()) {
      paths.push_back(change.patch);
    }
  });
  return paths;
}

std::string added_code(git::Upstream& upstream, const std::string& commit, const std::string& tree,
                       const Strings& excluded) {
  const git::Repository& clone = upstream.clone();
  const std::string from = clone.commit(commit).tree;
  git::provide_files(upstream, from, excluded);
  return code_added_by(git::diff_text(clone, git::without_paths(clone, from, excluded),
                                      git::without_paths(clone, tree, excluded)));
}

std::string command_words(const Experiment& experiment) {
  std::string text;
  for_each_argument_list(experiment, [&](const Strings& words) { text += join(words, " ") + " "; });
  return text + join(transformed(experiment.build.cmake, &Options::value_type::second), " ");
}

void remove_each(Strings& paths, const Strings& removed) {
  const std::set<std::string> lookup(removed.begin(), removed.end());
  std::erase_if(paths, [&](const std::string& path) { return lookup.contains(path); });
}

/// Writes the diff of two trees to a patch file. Returns nothing if the trees are equal.
std::optional<Change> write_patch(const git::Repository& clone, const std::string& from,
                                  const std::string& to, const std::string& folder) {
  if (from == to) {
    return std::nullopt;
  }
  const Change patch{Direction::apply, k_snapshot, clone.git_folder() / folder / k_snapshot};
  fs::create_directories(patch.patch.parent_path());
  write_file(patch.patch, git::diff_text(clone, from, to));
  return patch;
}

/// Throws Refusal if the checkout is in a state that a copy of it would not reproduce.
void expect_copyable(const git::Uncommitted& files, bool takes_edits, const std::string& label) {
  std::string fault;
  if (!files.absolute_links.empty()) {
    fault = fmt::format(
        "the link {} leads into the checkout by its full path, so every side would read your copy. "
        "Make it relative, and commit that, or list it in upstream.exclude",
        list_some(files.absolute_links, 5));
  } else if (takes_edits && files.is_merging) {
    fault =
        "a merge or a conflict is unfinished, so the edits are not yours alone. Finish it, or "
        "abort it";
  } else if (takes_edits && !files.submodules.empty()) {
    fault = fmt::format(
        "the submodule {} is edited or at another commit than the recorded one. Commit that, or "
        "give the edits as a patch file, with a commit as the base",
        list_some(files.submodules, 5));
  }
  if (!fault.empty()) {
    throw Refusal(printable(fmt::format("in {}, {}.", label, fault)));
  }
}

}  // namespace

UncommittedFiles::UncommittedFiles(const Experiment& experiment, git::Upstream& upstream,
                                   const ChosenBase& base, const Strings& excluded, Code code)
    : m_upstream(upstream), m_base(base.commit) {
  const auto& checkout = upstream.local();
  const auto head = checkout ? checkout->resolve("HEAD") : std::nullopt;
  if (!checkout || !head) {
    return;
  }
  const auto is_in_an_arm = [&](Direction direction) {
    return std::ranges::any_of(experiment.arms, [&](const ArmSpec& arm) {
      return position_in(arm, direction).has_value();
    });
  };
  m_is_base = experiment.reviewed == Reviewed::checkout ||
              (base.is_checkout && std::ranges::any_of(experiment.arms, starts_at_upstream_ref));
  if (!m_is_base && head != m_base && !is_in_an_arm(Direction::apply) &&
      !is_in_an_arm(Direction::revert)) {
    return;
  }
  const git::Uncommitted files =
      git::list_uncommitted(*checkout, passed_over(experiment, excluded));
  for (const Strings& some :
       {files.edited, files.untracked, files.submodules, files.hidden_edits}) {
    append(m_left_out, some);
  }
  const bool is_taken = experiment.allow_unpublished &&
                        experiment.reviewed != Reviewed::named_change &&
                        (m_is_base || is_in_an_arm(Direction::apply));
  expect_copyable(files, m_is_base || is_taken, upstream.label());
  const git::Repository& clone = upstream.clone();
  const std::string committed = clone.commit(*head).tree;
  std::string tree = git::snapshot(*checkout, files.edited, clone, committed);
  m_edited_tree = tree == committed ? "" : tree;
  if (!is_taken) {
    return;
  }
  const bool is_own = code == Code::users_own;
  Strings rest = files.untracked;
  // After `git rm --cached`, git lists a file as both edited and untracked.
  remove_each(rest, files.edited);
  Strings eligible = rest;
  std::erase_if(eligible, [&](const std::string& path) { return !is_own && !is_source(path); });
  if (!eligible.empty()) {
    m_untracked = needed_files(*checkout, eligible,
                               added_code(upstream, is_own ? m_base : *head, tree, excluded),
                               is_own ? endings_found_by_wildcard(*checkout) : Strings{});
    tree = git::snapshot(*checkout, m_untracked, clone, tree);
    remove_each(rest, m_untracked);
  }
  m_patch = write_patch(clone, committed, tree, "edits");

  Strings common = needed_files(*checkout, rest, command_words(experiment), {});
  remove_each(rest, common);
  for (const Strings& some : {rest, files.ignored}) {
    append(common, is_own ? included_settings(*checkout, some) : Strings{});
  }
  m_common_patch =
      write_patch(clone, committed, git::snapshot(*checkout, common, clone, committed), "common");
  append(m_untracked, common);
  m_built = m_patch ? files.edited : Strings{};
  append(m_built, m_untracked);
  remove_each(m_left_out, files.edited);
  remove_each(m_left_out, m_untracked);
}

std::optional<size_t> UncommittedFiles::position_in(const ArmSpec& arm, Direction direction) const {
  if (!needs_upstream(arm)) {
    return std::nullopt;
  }
  for (size_t after = arm.changes.size(); after > 0; --after) {
    const Change& change = arm.changes[after - 1];
    const std::string tip = replace_pattern(change.target, R"(\A.*\.\.)", "");
    if (change.patch.empty() && change.direction == direction &&
        (tip.empty() || names_checkout(m_upstream, tip))) {
      return after;
    }
  }
  return names_checkout(m_upstream, arm.ref) ? std::optional(size_t{0}) : std::nullopt;
}

void UncommittedFiles::add_to(Experiment& experiment) const {
  if (m_common_patch) {
    experiment.upstream.patches.push_back(*m_common_patch);
  }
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
  const bool lacks_edits = m_is_base && !m_patch && !m_edited_tree.empty();
  if (lacks_edits && !is_among(arm_trees)) {
    throw Refusal(fmt::format(
        "{} has uncommitted files: {}. Commit or stash them, add --allow-unpublished to build "
        "them too, or set upstream.ref to {} to leave them out.",
        m_upstream.label(), files, short_id(m_base)));
  }
  if (m_left_out.empty() || (!m_patch && is_among(arm_trees))) {
    return {};
  }
  return {{"uncommitted-left-out",
           fmt::format("{} did not enter the builds: {}.{}",
                       count_of(m_left_out.size(), "uncommitted file"), files,
                       m_is_base ? " If the change needs one, 'git add' it." : "")}};
}

bool is_stored_snapshot(const Change& change) {
  return change.target == k_snapshot &&
         change.patch.parent_path().parent_path().filename() == "patches";
}

}  // namespace ablab
