// By the git program, as libgit2 cannot reverse a patch, follow moved lines or read `diff -u`.
#include "git/patch.hpp"

#include <fmt/format.h>

#include "git/libgit2.hpp"
#include "git/program.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

constexpr int k_max_stripped = 12;

/// A patch and a scratch index to try it on.
class PatchApplier {
public:
  PatchApplier(const Repository& repository, std::string tree, const Strings& excluded)
      : m_repository(repository),
        m_tree(std::move(tree)),
        m_excluded(excluded),
        m_scratch(repository.git_folder() / "scratch") {}

  /// Returns false if git finds no patch in the text.
  bool load(const std::string& text) {
    write_file(m_scratch.path() / "patch", text);
    const auto level = strip_level(text);
    m_options = {fmt::format("-p{}", level.value_or(1))};
    if (search(text, R"(^@@ .*\n(?:[-+\\].*\n)* )").empty()) {
      m_options.emplace_back("--unidiff-zero");
    }
    return level.has_value();
  }

  /// The new tree, or nothing with the reason in errors().
  std::optional<std::string> apply(Direction direction, const Strings& more_options = {}) {
    Strings argv{"apply", "--cached", "--whitespace=nowarn"};
    append(argv, m_options);
    append(argv, more_options);
    if (direction == Direction::revert) {
      argv.emplace_back("--reverse");
    }
    for (const std::string& path : m_excluded) {
      append(argv, {"--exclude=" + path, "--exclude=" + path + "/*"});
    }
    argv.emplace_back("patch");

    git({"read-tree", m_tree});
    const ProcessResult applied = git(argv);
    m_errors = applied.err;
    if (!applied.ok()) {
      return std::nullopt;
    }
    const auto index = get("read the patched index", git_index_open, index_file().c_str());
    git_oid tree;
    check(git_index_write_tree_to(&tree, index.get(), m_repository.handle()), "write a tree");
    return to_id(&tree);
  }

  const std::string& errors() const { return m_errors; }

private:
  /// The paths that the loaded patch names; nothing if git cannot read it at this level.
  std::optional<Strings> patched_paths(int level) const {
    const ProcessResult listing =
        git({"apply", "--recount", "--numstat", "-z", fmt::format("-p{}", level), "patch"});
    Strings paths;
    for (const std::string& record : split(listing.out, '\0')) {
      paths.push_back(record.substr(record.rfind('\t') + 1));
    }
    return listing.ok() ? std::optional(paths) : std::nullopt;
  }

  /// How many leading folders to drop from the patch's paths. Trying levels until one applies
  /// could put a new file, or a hunk, in the wrong folder, so the tree's own paths decide.
  std::optional<int> strip_level(const std::string& text) const {
    const bool usual_prefixes =
        !search(text, R"(^(--- "?a/|\+\+\+ "?b/))").empty() &&
        search(text, R"(^diff --git (.+) \1$|^--- "?b/|^\+\+\+ "?a/)").empty();
    if (usual_prefixes) {
      return patched_paths(1) ? std::optional(1) : std::nullopt;
    }
    const Strings files = list_files(m_repository, m_tree);
    std::optional<int> best;
    std::pair<int, int> best_score;
    for (int level = 0; level <= k_max_stripped; ++level) {
      const auto paths = patched_paths(level);
      std::pair<int, int> files_and_folders;
      for (const std::string& path : paths.value_or(Strings{})) {
        const std::string folder = path.substr(0, path.rfind('/') + 1);
        const auto in_folder = [&](const std::string& file) { return file.starts_with(folder); };
        files_and_folders.first += contains(files, path) ? 1 : 0;
        files_and_folders.second +=
            !folder.empty() && std::ranges::any_of(files, in_folder) ? 1 : 0;
      }
      if (paths && (!best || files_and_folders > best_score)) {
        best = level;
        best_score = files_and_folders;
      }
      // With -p0, "diff --git x x" can only mean x.
      if (best == 0 && !search(text, R"(^diff --git (.+) \1$)").empty()) {
        break;
      }
    }
    return best;
  }

  fs::path index_file() const { return m_scratch.path() / "index"; }

  ProcessResult git(const Strings& arguments) const {
    return run_git(m_repository, arguments, m_scratch.path(),
                   {{"GIT_INDEX_FILE", index_file().string()}});
  }

  const Repository& m_repository;
  std::string m_tree;
  const Strings& m_excluded;
  ScratchFolder m_scratch;
  Strings m_options;
  std::string m_errors;
};

/// The ways to read the file, the likeliest first. If its headers end in CRLF, an editor converted
/// it, and the files that it patches may or may not have CRLF themselves.
Strings readings_of(std::string text) {
  text = replace_pattern(text, "\\A\xef\xbb\xbf", "");
  // Copied from a terminal, every line is padded.
  if (!search(text, R"(^\+\+\+ .* $)").empty()) {
    text = replace_pattern(text, " +$", "");
  }
  if (search(text, R"(^(@@ .*@@|\+\+\+ |diff --git )[^\r\n]*\r\n)").empty() ||
      !search(text, R"(^(\+\+\+ |diff --git )[^\r\n]*\n)").empty()) {
    return {text.ends_with('\n') ? text : text + "\n"};
  }
  text += text.ends_with('\n') ? "" : "\r\n";
  return {replace_all(text, "\r\n", "\n"),
          replace_pattern(text, R"(^((?:diff |index |--- |\+\+\+ |@@ )[^\r\n]*)\r\n)", "$1\n")};
}

/// Editors drop blank lines at the end of a file, and with them a patch's last lines of context.
/// A patch that was cut off anywhere else must not be applied.
bool lost_only_context(const std::string& patch) {
  const Strings last = search(patch, R"(^@@ -\d+,(\d+) \+\d+,(\d+) .*\n((?:[-+ \\].*\n|\n)*)\z)");
  if (last.empty()) {
    return false;
  }
  const Strings lines = split(last[3], '\n');
  const auto lacking = [&](const std::string& declared, char foreign_sign) {
    return std::stol(declared) - std::ranges::count_if(lines, [&](const std::string& line) {
             return !line.starts_with(foreign_sign);
           });
  };
  constexpr long k_context_lines = 3;
  const long lost = lacking(last[1], '+');
  return lost == lacking(last[2], '-') && lost < k_context_lines && !lines.empty() &&
         lines.back().starts_with(' ');
}

/// git names the line at which a failed hunk starts; the hunk's header is easier to look up.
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
    } else if (!line.ends_with("patch does not apply")) {
      text += fmt::format("  {}\n", printable(replace_all(line, "in index", "in the base")));
    }
  }
  return text;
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
  PatchApplier applier(repository, tree, excluded);
  std::string conflicts;
  for (const std::string& text : readings_of(content)) {
    if (!applier.load(text)) {
      continue;
    }
    if (const auto patched = applier.apply(change.direction)) {
      return *patched;
    }
    const bool miscounted = has_text(applier.errors(), "corrupt patch");
    if (conflicts.empty()) {
      conflicts = explain(applier.errors(), text, change.direction);
    }
    if (miscounted && lost_only_context(text)) {
      if (const auto patched = applier.apply(change.direction, {"--recount"})) {
        return *patched;
      }
    }
    if (applier.apply(opposite)) {
      return tree;
    }
  }
  if (conflicts.empty()) {
    throw OperationError(
        fmt::format("{} holds no patch. Save the raw output of 'git diff' or 'diff -u' "
                    "as UTF-8 text without colour, not a web page that shows it.",
                    change.patch.string()));
  }
  throw OperationError(fmt::format(
      "cannot {} {}: it does not fit the base.\n{}Set upstream.ref to the commit that the patch "
      "was made for, or make the patch again.",
      name_of(change.direction), change.target, conflicts));
}

}  // namespace ablab::git
