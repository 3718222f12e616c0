// Uses the git program, as libgit2 cannot reverse a patch, follow moved lines or read `diff -u`.
#include "git/patch.hpp"

#include <fmt/format.h>

#include "git/patch_file.hpp"
#include "git/plumbing.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

constexpr int k_max_stripped = 12;

/// The patch does not fit the tree. The message has a line for each reason.
class Misfit : public OperationError {
public:
  using OperationError::OperationError;
};

std::string text_of(const PatchStep& diffs) {
  return join(transformed(diffs, &FileDiff::text), "");
}

/// Rewords the errors of `git apply`. Adds each failed hunk's @@ line, to help the user find it.
std::string explain(const std::string& errors, const std::string& patch, Direction direction) {
  std::string text;
  for (const std::string& line : split(errors, '\n')) {
    const Strings failed = search(line, R"(patch failed: (.*):(\d+)$)");
    if (!failed.empty()) {
      const size_t file = patch.find(failed[1]);
      const Strings header =
          search(patch.substr(file == std::string::npos ? 0 : file),
                 fmt::format(R"(^@@ {}{}[, ][^\r\n]*)",
                             direction == Direction::apply ? "-" : R"(\S+ \+)", failed[2]));
      text += fmt::format("  {}, hunk at line {}: {}\n", failed[1], failed[2],
                          header.empty() ? "" : printable(header[0]));
    } else if (has_text(line, "without full index line")) {
      text += fmt::format("  {}: use 'git diff --binary'\n", printable(line));
    } else if (!line.ends_with("patch does not apply")) {
      text += fmt::format("  {}\n", printable(replace_all(line, "in index", "in the base")));
    }
  }
  return text;
}

/// Applies a patch series to a tree, using a temporary git index.
class PatchApplier {
public:
  PatchApplier(const Repository& repository, std::string tree, PatchSeries series,
               const Strings& excluded)
      : m_repository(repository),
        m_tree(std::move(tree)),
        m_series(std::move(series)),
        m_excluded(excluded),
        m_scratch(repository.git_folder() / "scratch"),
        m_files(list_blobs(repository, m_tree)) {
    for (const PatchStep& step : m_series.steps) {
      append(m_diffs, step);
    }
    write_file(m_scratch.path() / "series", text_of(m_diffs));
    m_stripped_folders = strip_level();
    const Strings paths = patched_paths(m_stripped_folders).value_or(Strings(m_diffs.size()));
    size_t index = 0;
    for (PatchStep& step : m_series.steps) {
      for (FileDiff& diff : step) {
        diff.path = m_diffs[index].path = paths[index];
        ++index;
      }
    }
    m_folder = relative_folder();
  }

  /// Applies the steps one after the other, as `git am` does. Throws Misfit.
  std::string apply(Direction direction) const {
    std::vector<PatchStep> steps = m_series.steps;
    if (direction == Direction::revert) {
      std::ranges::reverse(steps);
    }
    std::string tree = m_tree;
    git({"read-tree", tree});
    for (const PatchStep& step : steps) {
      const std::string before = std::exchange(tree, apply_step(step, direction));
      for (const FileDiff& diff : step) {
        expect_known_place(diff, direction, before, tree);
      }
    }
    return tree;
  }

private:
  std::string apply_step(const PatchStep& step, Direction direction) const {
    write_file(m_scratch.path() / "step", text_of(step));
    Strings argv{"apply", "--cached", "--whitespace=nowarn", "--directory=" + m_folder,
                 fmt::format("-p{}", m_stripped_folders)};
    if (search(text_of(step), R"(^@@ .*\n(?:[-+\\].*\n)* )").empty()) {
      argv.emplace_back("--unidiff-zero");
    }
    if (direction == Direction::revert) {
      argv.emplace_back("--reverse");
    }
    for (const std::string& path : m_excluded) {
      append(argv, {"--exclude=" + path, "--exclude=" + path + "/*"});
    }
    argv.emplace_back("step");
    if (const ProcessResult applied = git(argv); !applied.ok()) {
      throw Misfit(explain(applied.err, text_of(step), direction));
    }
    const auto index = get("read the patched index", git_index_open, index_file().c_str());
    git_oid tree;
    check(git_index_write_tree_to(&tree, index.get(), m_repository.handle()), "write a tree");
    return to_id(&tree);
  }

  /// Throws Misfit if a hunk without context lines (`diff -U0`) might land in the wrong place. That
  /// can happen when the file differs from the diffed version and the hunk's lines occur twice.
  void expect_known_place(const FileDiff& diff, Direction direction, const std::string& before,
                          const std::string& after) const {
    const bool forwards = direction == Direction::apply;
    const std::string& made_from = forwards ? diff.old_blob : diff.new_blob;
    const auto is_its_base = [&](const std::string& path) {
      return !made_from.empty() && id_at(m_repository, before, path).starts_with(made_from);
    };
    const std::string path = m_folder + diff.path;
    if (diff.bare_hunks.empty() || is_its_base(path) || (!diff.in_place && !diff.is_moved) ||
        (diff.is_moved &&
         std::ranges::any_of(changed_files(m_repository, before, after), is_its_base))) {
      return;
    }
    const std::string content =
        read_blob(m_repository, id_at(m_repository, before, path)).value_or("");
    const std::string lines = "\n" + content + "\n";
    for (const BareHunk& hunk : diff.bare_hunks) {
      const std::string replaced = "\n" + (forwards ? hunk.removed : hunk.added);
      if (diff.is_moved || (!content.empty() && lines.find(replaced) != lines.rfind(replaced))) {
        throw Misfit(
            fmt::format("  {}: a hunk without context could go in several places: leave out -U0\n",
                        printable(path)));
      }
    }
  }

  /// The path of each diff under `git apply -p<level>`; nothing if git rejects that level.
  std::optional<Strings> patched_paths(int level) const {
    const ProcessResult listing =
        git({"apply", "--numstat", "-z", fmt::format("-p{}", level), "series"});
    const Strings paths = transformed(split(listing.out, '\0'), [](const std::string& record) {
      return replace_pattern(record, R"(\A\S+\t\S+\t)", "");
    });
    return listing.ok() && paths.size() == m_diffs.size() ? std::optional(paths) : std::nullopt;
  }

  /// Chooses N for `git apply -pN`, so that the patch's paths best match the files in the tree.
  /// Simply taking the first N that applies could patch a file in the wrong folder.
  int strip_level() const {
    const std::string text = text_of(m_diffs);
    // A header like "diff --git x x" has no a/ and b/ prefixes, so there is nothing to strip.
    if (!search(text, R"(^diff --git (.+) \1$)").empty()) {
      return 0;
    }
    if (!m_series.compares_folders && search(text, R"(^--- "?b/|^\+\+\+ "?a/)").empty() &&
        !search(text, R"(^((---|diff --git) "?a/|\+\+\+ "?b/))").empty()) {
      return 1;
    }
    int best = patched_paths(1) ? 1 : 0;
    std::pair<int, int> best_score;
    for (int level = 0; level <= k_max_stripped; ++level) {
      const auto paths = patched_paths(level);
      std::pair<int, int> files_and_folders;
      for (const std::string& path : paths.value_or(Strings{})) {
        const std::string folder = path.substr(0, path.rfind('/') + 1);
        const auto next = m_files.lower_bound(folder);
        files_and_folders.first += m_files.contains(path) ? 1 : 0;
        files_and_folders.second +=
            !folder.empty() && next != m_files.end() && next->first.starts_with(folder) ? 1 : 0;
      }
      if (paths && files_and_folders > best_score) {
        best = level;
        best_score = files_and_folders;
      }
    }
    return best;
  }

  /// The folder that the patch's paths are relative to; usually empty, for the top of the tree.
  /// `git diff --relative` makes patches for a subfolder, which the patch's blob ids identify.
  std::string relative_folder() const {
    struct Fit {
      size_t same_names = 0;
      size_t same_contents = 0;
    };
    std::map<std::string, Fit> fits;
    for (const FileDiff& diff : m_diffs) {
      for (const auto& [file, blob] : m_files) {
        if (file == diff.path || (diff.in_place && file.ends_with("/" + diff.path))) {
          Fit& fit = fits[file.substr(0, file.size() - diff.path.size())];
          ++fit.same_names;
          fit.same_contents += !diff.old_blob.empty() &&
                               (blob.starts_with(diff.old_blob) || blob.starts_with(diff.new_blob));
        }
      }
    }
    const Fit top = fits[""];
    Strings folders;
    for (const auto& [folder, fit] : fits) {
      if (fit.same_contents > top.same_contents && fit.same_names >= top.same_names) {
        folders.push_back(folder);
      }
    }
    if (folders.size() > 1 || (!folders.empty() && fits[folders[0]].same_names == top.same_names)) {
      throw Misfit(
          fmt::format("  its paths could start at the top or in {}: make it at the top, "
                      "without --relative\n",
                      printable(list_some(folders, 4))));
    }
    return folders.empty() ? "" : folders[0];
  }

  fs::path index_file() const { return m_scratch.path() / "index"; }

  ProcessResult git(const Strings& arguments) const {
    ProcessResult finished = run(git_command(m_repository.git_folder(), arguments, m_scratch.path(),
                                             {{"GIT_INDEX_FILE", index_file().string()}}));
    expect_room(m_scratch.path());
    return finished;
  }

  const Repository& m_repository;
  std::string m_tree;
  PatchSeries m_series;
  const Strings& m_excluded;
  ScratchFolder m_scratch;
  /// The diffs of all steps, in order.
  PatchStep m_diffs;
  Entries m_files;
  int m_stripped_folders = 1;
  /// The subfolder where `git diff --relative` made the patch, such as "src/"; otherwise empty.
  std::string m_folder;
};

PatchSeries read_series(const std::string& text, const Change& change) {
  PatchSeries series;
  try {
    series = parse_patch(text);
  } catch (const std::runtime_error& error) {
    throw OperationError(fmt::format("cannot {} {}: {}", name_of(change.direction),
                                     change.patch.string(), error.what()));
  }
  if (series.steps.empty()) {
    throw OperationError(
        fmt::format("{} holds no patch. Save the raw output of 'git diff' or 'diff -u' without "
                    "colour, not a web page that shows it.",
                    change.patch.string()));
  }
  return series;
}

}  // namespace

std::string patch_tree(const Repository& repository, const std::string& tree, const Change& change,
                       const Strings& excluded) {
  const std::string content = read_file(change.patch);
  if (trim(content).empty()) {
    throw OperationError(
        fmt::format("{} is empty, so there is no change to measure. Make it again "
                    "with 'git diff HEAD'.",
                    change.patch.string()));
  }
  const Direction opposite =
      change.direction == Direction::apply ? Direction::revert : Direction::apply;
  Strings misfits;
  for (const std::string& text : readings_of(content)) {
    for (const Direction direction : {change.direction, opposite}) {
      try {
        const std::string patched =
            PatchApplier(repository, tree, read_series(text, change), excluded).apply(direction);
        return direction == opposite ? tree : patched;
      } catch (const Misfit& misfit) {
        misfits.emplace_back(misfit.what());
      }
    }
  }
  throw OperationError(fmt::format(
      "cannot {} {}: it does not fit the base.\n{}Set upstream.ref to the commit that the patch "
      "was made for, or make the patch again.",
      name_of(change.direction), change.target, misfits[0]));
}

}  // namespace ablab::git
