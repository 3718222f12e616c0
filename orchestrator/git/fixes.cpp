#include "git/fixes.hpp"

#include <fmt/format.h>

#include <set>

#include "git/history.hpp"
#include "git/plumbing.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

enum class State { has, lacks, partly, unclear };

/// For each line, its count in `after` minus its count in `before`. Zeros are left out.
std::map<std::string, int> line_gains(const std::string& before, const std::string& after) {
  std::map<std::string, int> gains;
  for (const std::string& line : split(before, '\n')) {
    --gains[line];
  }
  for (const std::string& line : split(after, '\n')) {
    ++gains[line];
  }
  std::erase_if(gains, [](const auto& gain) { return gain.second == 0; });
  return gains;
}

/// Judges by line counts whether the text `ours` has the fix, which changes `from` into `to`. If
/// each line that the fix touches occurs as often in `ours` as in `to`, the fix is there. Removed
/// lines alone prove nothing, since another commit may have removed them.
State state_by_lines(const std::string& from, const std::string& ours, const std::string& to) {
  const auto fix = line_gains(from, to);
  for (const int sign : {1, -1}) {
    auto others = line_gains(sign > 0 ? to : from, ours);
    const auto is_untouched = [&](const auto& line) { return others[line.first] == 0; };
    const auto is_sign = [&](const auto& line) { return line.second * sign > 0; };
    if (std::ranges::all_of(fix, is_untouched) && std::ranges::any_of(fix, is_sign)) {
      return sign > 0 ? State::has : State::lacks;
    }
  }
  return State::unclear;
}

/// Checks whether a tree contains a given fix, file by file.
class FixFinder {
public:
  /// The tree `newest` is used to find the new names of files that were renamed after the fix.
  FixFinder(const Repository& repository, const CommitRange& fix, const std::string& newest,
            const Strings& excluded)
      : m_repository(repository) {
    const std::string from = repository.commit(fix.from).tree;
    const std::string to = repository.commit(fix.to).tree;
    Strings paths = changed_files(repository, without_paths(repository, from, excluded),
                                  without_paths(repository, to, excluded));
    for (const std::string& path : paths.empty() ? changed_files(repository, from, to) : paths) {
      m_files.push_back(
          {path, id_at(repository, from, path), id_at(repository, to, path), {}, path});
    }
    std::optional<Options> renames;
    for (File& file : m_files) {
      if (!file.to.empty() && id_at(repository, newest, file.path).empty()) {
        renames = renames ? renames
                          : renamed_files(repository, without_paths(repository, to, excluded),
                                          without_paths(repository, newest, excluded));
        file.later_path = renames->try_emplace(file.path, file.path).first->second;
      }
    }
  }

  State state_in(const std::string& tree) {
    std::set<State> states;
    bool has_absent_file = false;
    for (File& file : m_files) {
      const std::string blob = blob_in(tree, file);
      if (!file.known.contains(blob)) {
        file.known[blob] = state_of(file, blob);
      }
      states.insert(file.known[blob]);
      has_absent_file |= blob.empty() && !file.to.empty();
    }
    if (states.size() == 1) {
      return *states.begin();
    }
    // The files disagree. If one is missing, it may just have been renamed, so answer "unclear".
    return states.empty() || states.contains(State::unclear) || has_absent_file ? State::unclear
                                                                                : State::partly;
  }

  /// Whether the step from tree `before` to tree `after` reverts the fix in at least one file.
  /// Every line that the step changes in that file must undo a line of the fix.
  bool only_undoes(const std::string& before, const std::string& after) const {
    const auto gains = [&](const std::string& a, const std::string& b) {
      return line_gains(read_blob(m_repository, a).value_or(""),
                        read_blob(m_repository, b).value_or(""));
    };
    return std::ranges::any_of(m_files, [&](const File& file) {
      auto fix = gains(file.from, file.to);
      const auto step = gains(blob_in(before, file), blob_in(after, file));
      return !step.empty() && std::ranges::all_of(step, [&](const auto& line) {
        return line.second * fix[line.first] < 0;
      });
    });
  }

private:
  struct File {
    std::string path;
    /// Blob ids, empty where the file does not exist.
    std::string from;
    std::string to;
    std::map<std::string, State> known;
    std::string later_path;
  };

  std::string blob_in(const std::string& tree, const File& file) const {
    const std::string blob = id_at(m_repository, tree, file.path);
    return blob.empty() ? id_at(m_repository, tree, file.later_path) : blob;
  }

  State state_of(const File& file, const std::string& blob) const {
    if (blob == file.to || blob == file.from) {
      return blob == file.to ? State::has : State::lacks;
    }
    const auto ours = read_blob(m_repository, blob);
    const auto from = read_blob(m_repository, file.from);
    const auto to = read_blob(m_repository, file.to);
    if (!ours || !from || !to) {
      return State::unclear;
    }
    // If the file has the fix, applying the fix changes nothing. If the file lacks the fix,
    // reverting the fix changes nothing.
    const auto applied = merged(*from, *ours, *to);
    const auto reverted = merged(*to, *ours, *from);
    if ((applied == ours) != (reverted == ours)) {
      return applied == ours ? State::has : State::lacks;
    }
    return applied && reverted ? State::partly : state_by_lines(*from, *ours, *to);
  }

  /// A three-way merge of the texts; nothing if they conflict.
  static std::optional<std::string> merged(const std::string& ancestor, const std::string& ours,
                                           const std::string& theirs) {
    const auto input = [](const std::string& text) {
      return git_merge_file_input{GIT_MERGE_FILE_INPUT_VERSION, text.data(), text.size()};
    };
    const std::array inputs{input(ancestor), input(ours), input(theirs)};
    git_merge_file_result result{};
    const bool clean =
        git_merge_file(&result, inputs.data(), &inputs[1], &inputs[2], nullptr) == 0 &&
        result.automergeable != 0;
    const std::string text = result.len > 0 ? std::string(result.ptr, result.len) : "";
    git_merge_file_result_free(&result);
    return clean ? std::optional(text) : std::nullopt;
  }

  const Repository& m_repository;
  std::vector<File> m_files;
};

/// Tells from the commit message whether `commit` reverts or reapplies the fix. The commit's diff
/// may not match the fix, because conflicts may have been resolved by hand.
State state_by_message(const Commit& commit, const Commit& fix) {
  const std::string reverted = fmt::format("Revert \"{}\"", fix.subject);
  if (has_text(commit.message, "This reverts commit " + fix.id) ||
      commit.subject.starts_with(reverted)) {
    return State::lacks;
  }
  const bool copied = has_text(commit.message, "cherry picked from commit " + fix.id) ||
                      commit.subject.starts_with(fmt::format("Reapply \"{}\"", fix.subject)) ||
                      commit.subject.starts_with("Revert \"" + reverted);
  return copied || commit.id == fix.id ? State::has : State::unclear;
}

}  // namespace

Presence find_fix(const Repository& repository, const CommitRange& fix, const std::string& base,
                  const std::string& tree, const Strings& excluded) {
  FixFinder finder(repository, fix, tree, excluded);
  const Commit last = repository.commit(fix.to);
  State state = finder.state_in(tree);
  std::string decider = base;
  std::string next_tree = tree;
  for (std::string id = base; state == State::unclear && repository.has_commit(id);) {
    const Commit commit = repository.commit(id);
    state = finder.state_in(commit.tree);
    state = state == State::unclear ? state_by_message(commit, last) : state;
    state =
        state == State::has && finder.only_undoes(commit.tree, next_tree) ? State::lacks : state;
    next_tree = commit.tree;
    decider = id;
    id = commit.parents.empty() ? "" : commit.parents[0];
  }
  if (state == State::has) {
    return {true};
  }
  if (!is_reachable(repository, fix.to, {base})) {
    return {false, state == State::partly ? "only a part of it is there"
                                          : "it is not in the history, nor is a copy of it"};
  }
  // The fix is in the history, and no later commit was found to revert it. Assume it is there.
  if (!is_reachable(repository, fix.to, {decider})) {
    return {true};
  }
  return {false, state == State::partly ? "a part of it was undone again" : "it was undone again"};
}

}  // namespace ablab::git
