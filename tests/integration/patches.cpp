#include "base/random.hpp"
#include "support/history.hpp"

namespace ablab::test {
namespace {

/// Commits a few random edits, renames, changes of mode, additions and deletions.
void commit_at_random(const History& history, Random& random) {
  for (size_t edits = 1 + random.next() % 3; edits > 0; --edits) {
    const Strings files = split(history.shell("find src -type f | sort"), '\n');
    const std::string file = "upstream/" + files.at(random.next() % files.size());
    const std::string fresh = fmt::format(
        "upstream/src/{} {}", random.next() % 2 == 0 ? "é" : "d/f", random.next() % 1000);
    Strings lines = split(history.read(file), '\n');
    switch (random.next() % 6) {
      case 0:
        fs::create_directories(history.path(fresh).parent_path());
        fs::rename(history.path(file), history.path(fresh));
        break;
      case 1:
        fs::permissions(history.path(file), fs::perms::owner_exec, fs::perm_options::add);
        break;
      case 2:
        if (files.size() > 1) {
          fs::remove(history.path(file));
        }
        [[fallthrough]];
      case 3: {
        const int start = static_cast<int>(random.next() % 9000);
        history.write(fresh, numbered_lines(start, start + 20));
        break;
      }
      default:
        lines.insert(lines.begin() + static_cast<ptrdiff_t>(random.next() % lines.size()),
                     fmt::format("-- {}", random.next()));
        history.write(file, join(lines, "\n") + (random.next() % 4 == 0 ? "" : "\n"));
    }
  }
  history.commit("Change\n\nOnly in tests: a message.\n- a list");
}

}  // namespace

TEST_CASE("patches work as people have them") {
  History history;
  history.write("upstream/src/new file.txt", "new\n");
  history.change_line(10);
  history.change_line(30);
  const std::string plain = history.shell("git diff main~2 main");
  const std::map<std::string, std::string> forms{
      {"git diff", plain},
      {"format-patch", history.shell("git format-patch --stdout main~2")},
      {"no prefix", history.shell("git diff --no-prefix main~2 main")},
      {"diff -ruN", history.shell("mkdir ../old ../new; git archive main~2 | tar xC ../old; "
                                  "git archive main | tar xC ../new; cd ..; diff -ruN old new")},
      {"absolute paths", history.shell("cd ..; diff -ruN $PWD/old $PWD/new")},
      {"--no-index", history.shell("cd ..; git diff --no-index old new")},
      {"cover letter",
       history.shell("git format-patch --stdout --cover-letter --interdiff=main~1 main~2")},
      {"UTF-16", history.shell("git diff main~2 main | sed 's/$/\r/' | iconv -t UTF-16")},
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

  CHECK(patched("--- old/c.txt\n+++ new/c.txt\n@@ -0,0 +1 @@\n+c\n") == Strings{"c.txt"});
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

TEST_CASE("a random series gives git's own tree in every form", "[slow]") {
  const uint64_t seed = GENERATE(range(1, 9));
  Random random(seed);
  History history;
  for (int commits = 0; commits < 5; ++commits) {
    commit_at_random(history, random);
  }
  history.shell("git format-patch --cover-letter -o ../series main~5");
  const std::string each =
      "for c in $(git rev-list --reverse main~5..main); do git diff {} $c^ $c; done";
  const Strings expected{history.tree(history.first), history.tree("main")};
  for (const std::string& command : Strings{
           "", "git diff main~5 main", "git format-patch --stdout main~5",
           "git format-patch --stdout --no-renames -U1 main~5", "git log -p --reverse main~5..main",
           replace_all(each, "{}", ""), replace_all(each, "{}", "-U0")}) {
    CAPTURE(seed, command);
    history.write("x.patch", history.shell(command));
    const std::string patch = command.empty() ? "series" : "x.patch";
    CHECK(history.trees("change: {apply: " + patch + "}", "ref: main~5") == expected);
    CHECK(history.trees("change: {revert: " + patch + "}") == expected);
  }
}

TEST_CASE("a patch from inside a folder lands in that folder") {
  History history;
  history.edit("upstream/a.txt", "line 40", "the top's own");
  history.commit("Tell the two apart");
  history.change_line(10);
  history.write("x.patch", history.shell("git diff --relative=src main~1 main"));
  check_mentions(history.failure("change: {apply: x.patch}", "ref: main~1"), {"top or in src/"});
  history.git({"rm", "-q", "a.txt"});
  history.commit("Leave one");
  CHECK(history.pin("change: {revert: x.patch}")->arms()[1].changed_files == Strings{"src/a.txt"});
}

TEST_CASE("a patch that would lose or misplace a change is refused") {
  History history;
  const auto refusal = [&](const std::string& patch) {
    history.write("x.patch", patch);
    return history.failure("change: {apply: x.patch}");
  };
  const std::string names = "--- a/a.txt\n+++ b/a.txt\n";
  const std::string diff = names + "@@ -1,3 +1,3 @@\n line 1\n-line 2\n+two\n line 3\n";
  check_mentions(refusal(diff + "Only in new/src: b.txt\n"), {"line 8", "Only in", "diff -ruN"});
  check_mentions(refusal("Binary files a/x and b/x differ\n" + diff), {"--binary"});
  check_mentions(refusal(diff + "diff --git a/x b/x\nnew file mode 100644\nindex 0000000..1234567\n"
                                "Binary files /dev/null and b/x differ\n"),
                 {"--binary"});
  check_mentions(refusal(diff + " line 4\n+more\n"), {"line 9", "past the end of its hunk"});
  check_mentions(refusal(names + "@@ -1,3 +1,3 @@\n line 1\n-line 2\n"), {"cut or edited"});
  check_mentions(refusal(names + "@@ -5,0 +6 @@\n+inserted\n"), {"a.txt", "-U0"});

  history.change_line(30);
  history.edit("upstream/a.txt", "line 6\n", "inserted\nline 6\n");
  const std::string bare = history.shell("git diff -U0");
  history.write("upstream/a.txt", "moved\n" + numbered_lines(1, 40));
  history.commit("Move the lines");
  check_mentions(refusal(bare), {"-U0"});
}

}  // namespace ablab::test
