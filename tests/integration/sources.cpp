#include "source/sources.hpp"

#include <fmt/format.h>

#include <deque>

#include "git/worktree.hpp"
#include "pipeline/kinds.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

std::string numbered_lines(int first, int last) {
  std::string text;
  for (int line = first; line <= last; ++line) {
    text += fmt::format("line {}\n", line);
  }
  return text;
}

class History : public Sandbox {
public:
  History() {
    write("upstream/src/a.txt", numbered_lines(1, 40));
    write("upstream/a.txt", numbered_lines(1, 40));
    write("upstream/docs/guide.txt", "guide\n");
    first = commit("Start");
  }

  std::string change_line(int line, const std::string& message = "Change") const {
    edit("upstream/src/a.txt", fmt::format("line {}\n", line), fmt::format("changed {}\n", line));
    return commit(message);
  }

  std::string tree(const std::string& commit) const {
    return git({"rev-parse", commit + "^{tree}"});
  }

  /// `more` continues the upstream's map.
  std::unique_ptr<Sources> pin(const std::string& rest, const std::string& more = "") {
    const std::string yaml = fmt::format("upstream: {{url: '{}', {}}}\n{}", url, more, rest);
    git::Upstreams& upstreams = m_upstreams.emplace_back(path("clones"), m_observer);
    return std::make_unique<Sources>(
        experiment_format().parse({yaml, "e.yaml", {path(), path()}, {}}), Strings{"docs"},
        upstreams);
  }

  Strings trees(const std::string& rest, const std::string& more = "") {
    const auto sources = pin(rest, more);
    Strings ids;
    for (const PinnedArm& arm : sources->arms()) {
      ids.push_back(arm.record.tree);
    }
    return ids;
  }

  Warnings warnings(const std::string& rest, const std::string& more = "") {
    Run run;
    pin(rest, more)->describe(run);
    return run.warnings;
  }

  std::string failure(const std::string& rest, const std::string& more = "") {
    return error_of<OperationError>([&] { pin(rest, more); });
  }

  std::string first;
  std::string url = "upstream";

private:
  Observer m_observer;
  std::deque<git::Upstreams> m_upstreams;
};

}  // namespace

TEST_CASE("commits and ranges are applied and reverted on a base that has moved on") {
  History history;
  const std::string one = history.change_line(5);
  const std::string two = history.change_line(15);
  history.change_line(35);
  const auto git_gives = [&](const std::string& base, const Strings& words) {
    history.git({"checkout", "-q", "--detach", base});
    history.git(words);
    std::string id = history.tree("HEAD");
    history.git({"checkout", "-q", "main"});
    return id;
  };
  CHECK(history.trees("change: {revert: " + one.substr(0, 9) + "}") ==
        Strings{git_gives("main", {"revert", "--no-edit", one}), history.tree("main")});
  CHECK(history.trees("change: {revert: main~3..main~1}")[0] ==
        git_gives("main", {"revert", "--no-edit", two, one}));
  CHECK(history.trees("change: {apply: " + two + "}", "ref: " + history.first) ==
        Strings{history.tree(history.first), git_gives(history.first, {"cherry-pick", two})});
  CHECK(history.trees("arms: [{name: a}, {name: b, ref: main~1}, {name: c, revert: main}]") ==
        Strings{history.tree("main"), history.tree(two), history.tree(two)});
}

TEST_CASE("a branch is applied whole") {
  History history;
  history.git({"checkout", "-q", "-b", "topic"});
  history.change_line(5);
  history.change_line(25);
  history.git({"checkout", "-q", "main"});
  CHECK(history.trees("change: {apply: topic}")[1] == history.tree("topic"));
}

TEST_CASE("a pull request is measured where it applies or was merged") {
  History history;
  if (GENERATE(false, true)) {
    history.url = "file://" + history.path("upstream").string();
  }
  const auto open_pull = [&](int number, int line) {
    history.git({"checkout", "-q", "--detach", history.first});
    history.change_line(line);
    std::string head = history.change_line(line + 1);
    history.git({"update-ref", fmt::format("refs/pull/{}/head", number), head});
    history.git({"checkout", "-q", "main"});
    return head;
  };
  const std::string open = open_pull(1, 3);
  history.git({"merge", "-q", "--squash", open_pull(2, 13)});
  const std::string squashed = history.commit("Speed up (#2)");
  history.git({"merge", "-q", "--no-ff", "-m", "Merge it", open_pull(3, 23)});
  const std::string merged = history.git({"rev-parse", "HEAD"});
  history.change_line(38, "Mention (#1) in passing (#12)");

  CHECK(history.trees("change: {apply: pr/1}") ==
        Strings{history.tree(history.first), history.tree(open)});
  for (const std::string direction : {"apply", "revert"}) {
    CHECK(history.trees("change: {" + direction + ": pr/2}") ==
          Strings{history.tree(history.first), history.tree(squashed)});
    CHECK(history.trees("change: {" + direction + ": pr/3}") ==
          Strings{history.tree(squashed), history.tree(merged)});
  }
  check_mentions(history.pin("change: {apply: pr/1}", "ref: main")->diff(1),
                 {"+changed 3\n", "+changed 4\n"});
  check_mentions(history.failure("change: {apply: pr/99}"), {"cannot find pr/99"});
}

TEST_CASE("patches work as people have them") {
  History history;
  history.write("upstream/src/new file.txt", "new\n");
  history.change_line(10);
  history.change_line(30);
  const auto raw = [&](const std::string& command) {
    return history.run_program({"sh", "-c", command}, "upstream").out;
  };
  const std::string plain = raw("git diff main~2 main");
  const std::map<std::string, std::string> forms{
      {"git diff", plain},
      {"format-patch", raw("git format-patch --stdout main~2")},
      {"no prefix", raw("git diff --no-prefix main~2 main")},
      {"diff -ruN", raw("mkdir ../old ../new; git archive main~2 | tar xC ../old; "
                        "git archive main | tar xC ../new; cd ..; diff -ruN old new")},
      {"absolute paths", raw("cd ..; diff -ruN $PWD/old $PWD/new")},
      {"CRLF", replace_all(plain, "\n", "\r\n")},
      {"no last newline", plain.substr(0, plain.size() - 1)},
      {"CRLF and no last newline", trim(replace_all(plain, "\n", "\r\n"))},
      {"padded lines", replace_all(plain, "\n", "   \n")},
      {"byte order mark", "\xef\xbb\xbf" + plain}};

  const auto shifted = [&](const std::string& commit) {
    history.git({"checkout", "-q", "--detach", commit});
    history.write("upstream/src/a.txt",
                  numbered_lines(100, 107) + history.read("upstream/src/a.txt"));
    return history.commit("Move the lines");
  };
  const std::string before = shifted("main~2");
  const std::string after = shifted("main");
  const Strings expected{history.tree(before), history.tree(after)};
  for (const auto& form : forms) {
    CAPTURE(form.first);
    history.write("x.patch", form.second);
    CHECK(history.trees("change: {apply: x.patch}", "ref: " + before) == expected);
    CHECK(history.trees("change: {revert: x.patch}", "ref: " + after) == expected);
  }
}

TEST_CASE("a patch of one file lands on that file") {
  History history;
  const auto patched = [&](const std::string& patch) {
    history.write("x.patch", patch);
    return history.pin("change: {apply: x.patch}")->arms()[1].changed_files;
  };
  const std::string hunk = "@@ -1,3 +1,3 @@\n line 1\n-line 2\n+two\n line 3\n";
  CHECK(patched("--- src/a.txt.orig\n+++ src/a.txt\n" + hunk) == Strings{"src/a.txt"});
  CHECK(patched("--- a/a.txt\n+++ b/a.txt\n" + hunk) == Strings{"a.txt"});
  CHECK(patched("diff --git src/b.txt src/b.txt\nnew file mode 100644\n--- /dev/null\n"
                "+++ src/b.txt\n@@ -0,0 +1 @@\n+b\n") == Strings{"src/b.txt"});
  CHECK(patched("--- /dev/null\n+++ b/fresh/src/a.txt\n@@ -0,0 +1 @@\n+b\n") ==
        Strings{"fresh/src/a.txt"});

  history.write("upstream/dos.txt", "one\r\ntwo\r\n");
  history.write("upstream/gap.txt", "one\ntwo\nthree\n\nfive\n");
  history.commit("Add more");
  const std::string dos = "--- a/dos.txt\n+++ b/dos.txt\n@@ -1,2 +1,2 @@\n one\r\n-two\r\n+2\r\n";
  CHECK(patched(dos) == Strings{"dos.txt"});
  CHECK(patched(replace_all(replace_all(dos, "\r", ""), "\n", "\r\n")) == Strings{"dos.txt"});
  // An editor has dropped the blank line of context at the end.
  CHECK(patched("--- a/gap.txt\n+++ b/gap.txt\n@@ -1,4 +1,4 @@\n one\n-two\n+2\n three\n") ==
        Strings{"gap.txt"});
}

TEST_CASE("a change that cannot be measured says why") {
  History history;
  const std::string one = history.change_line(20);
  history.write("x.patch", history.git({"diff", history.first, one}));
  check_mentions(history.failure("change: {apply: x.patch}"), {"already in the base", "'revert'"});
  check_mentions(history.failure("change: {apply: " + one + "}"), {"already in the base"});
  check_mentions(history.failure("change: {revert: x.patch}", "ref: main~1"), {"not in the base"});
  check_mentions(history.failure("change: {apply: main..main~1}"), {"empty"});
  check_mentions(history.failure("change: {apply: nowhere}"),
                 {"no tag, branch or commit 'nowhere'"});

  history.edit("upstream/src/a.txt", "changed 20", "rival 20");
  history.commit("Rival");
  check_mentions(history.failure("change: {apply: x.patch}"),
                 {"src/a.txt, hunk at line 17", "@@ -17,7 +17,7 @@"});
  check_mentions(history.failure("change: {revert: " + one + "}"),
                 {"src/a.txt, hunk at line 20", "rival 20"});

  history.write("x.patch", "\n");
  check_mentions(history.failure("change: {apply: x.patch}"), {"is empty"});
  history.write("x.patch", "<!DOCTYPE html>\n");
  check_mentions(history.failure("change: {apply: x.patch}"), {"holds no patch"});
  check_mentions(
      error_of<Refusal>([&] { history.pin("change: {revert: main}", "commit: " + one); }),
      {"upstream.commit is " + one});
}

TEST_CASE("a submodule that stays empty is named") {
  History history;
  history.git({"update-index", "--add", "--cacheinfo", "160000," + history.first + ",vendor/lib"});
  history.git({"commit", "-q", "-m", "Add a submodule"});
  const std::string arms = "arms: [{name: a}, {name: b}]";
  check_mentions(history.warnings(arms).at(0).message, {"vendor/lib"});
  CHECK(history.warnings(arms, "exclude: vendor").empty());
}

TEST_CASE("without the network what is known stands and is marked as not rechecked") {
  History history;
  history.url = "file://" + history.path("upstream").string();
  history.change_line(5);
  history.git({"tag", "b1"});
  CHECK(history.trees("change: {revert: b1}", "ref: main")[1] == history.tree("b1"));
  history.change_line(25);
  const Strings moved = history.trees("change: {revert: b1}", "ref: main");
  CHECK(moved[1] == history.tree("main"));

  fs::remove_all(history.path("upstream"));
  CHECK(history.warnings("change: {revert: b1}", "ref: b1").at(0).code == "not-rechecked");
  CHECK(history.trees("change: {revert: b1}") == moved);
  CHECK(history.warnings("change: {revert: b1}").at(0).code == "not-rechecked");
  check_mentions(history.failure("change: {revert: b2}", "ref: b1"), {"cannot fetch"});
}

TEST_CASE("arms become real worktrees without the excluded blobs") {
  History history;
  history.write("upstream/docs/guide.txt", "new guide\n");
  const std::string change = history.change_line(5);
  history.change_line(25);
  const std::string blob = history.git({"rev-parse", "main:docs/guide.txt"});
  fs::remove(history.path("upstream/.git/objects") / blob.substr(0, 2) / blob.substr(2));
  const auto listing = [&] {
    return history.run_program({"find", "upstream", "-printf", "%p %s\n"}).out;
  };
  const std::string untouched = listing();

  const auto sources = history.pin("change: {revert: " + change + "}");
  const PinnedArm& arm = sources->arms()[0];
  const auto check_out = [&](const Strings& excluded, const std::string& folder) {
    git::check_out(*arm.clone, arm.record.commit, excluded, history.path(folder));
  };
  check_out({"docs"}, "w");
  CHECK(trim(history.run_program({"git", "rev-parse", "HEAD"}, "w").out) == arm.record.commit);
  CHECK(history.run_program({"git", "status", "--short"}, "w").out.empty());
  CHECK_FALSE(fs::exists(history.path("w/docs")));
  const std::string content = history.read("w/src/a.txt");
  check_mentions(content, {"line 5\n", "changed 25\n"});
  CHECK(listing() == untouched);

  const std::string stamp = file_stamp(history.path("w/a.txt"));
  check_out({"docs"}, "w");
  CHECK(file_stamp(history.path("w/a.txt")) == stamp);

  history.write("w/src/a.txt", "edited");
  history.write("w/stray.h", "");
  check_out({"docs"}, "w");
  CHECK(history.read("w/src/a.txt") == content);
  CHECK_FALSE(fs::exists(history.path("w/stray.h")));

  history.write("mine/notes", "keep");
  check_mentions(error_of<OperationError>([&] { check_out({"docs"}, "mine"); }), {"in the way"});
  CHECK(history.read("mine/notes") == "keep");
  check_mentions(error_of<OperationError>([&] {
                   git::check_out(*arm.clone, sources->arms()[1].record.commit, {},
                                  history.path("v"));
                 }),
                 {"docs/guide.txt", "upstream.exclude"});
}

}  // namespace ablab::test
