#include "git/worktree.hpp"
#include "support/history.hpp"

namespace ablab::test {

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
                 {"--set 'upstream.exclude=[docs/guide.txt]'"});
}

TEST_CASE("a fork's pull request is not taken for an inherited commit with its number") {
  History history;
  const bool is_inherited_later = GENERATE(false, true);
  const std::string base =
      is_inherited_later ? history.first : history.change_line(5, "Theirs (#7)");
  history.git({"checkout", "-q", "--detach"});
  const std::string head = history.change_line(25);
  history.git({"checkout", "-q", "main"});
  if (is_inherited_later) {
    history.change_line(5, "Theirs (#7)");
  }
  history.git({"clone", "-q", ".", "../clone"});
  history.url = "clone";
  check_mentions(history.warnings("change: {apply: pr/7}").at(0).message,
                 {"Theirs", "subject alone"});
  history.git({"update-ref", "refs/pull/7/head", head});
  CHECK(history.trees("change: {apply: pr/7}") == Strings{history.tree(base), history.tree(head)});
}

TEST_CASE("a clone is read whatever the format of its index") {
  History history;
  history.change_line(5);
  history.shell(GENERATE("git update-index --split-index",
                         "git sparse-checkout set --cone --sparse-index src",
                         "git -c index.skipHash=true update-index --index-version 4"));
  CHECK(history.trees("change: {revert: main}")[1] == history.tree("main"));
  history.write("upstream/src/a.txt", numbered_lines(1, 4) + "changed 5\n" + numbered_lines(6, 41));
  check_mentions(error_of<Refusal>([&] { history.pin("change: {revert: main}"); }), {"src/a.txt"});
}

TEST_CASE("an abbreviation that fits two commits is called ambiguous") {
  History history;
  history.shell(
      "for n in $(seq 900); do printf 'commit refs/heads/many\ncommitter a <a@invalid> 1 +0000\n"
      "data <<E\n%s\nE\n' $n; done | git fast-import");
  const std::string prefix =
      trim(history.shell("git rev-list many | cut -c-4 | sort | uniq -d | head -1"));
  if (GENERATE(false, true)) {
    history.url = "file://" + history.path("upstream").string();
  }
  check_mentions(history.failure("change: {revert: '" + prefix + "'}"), {"is ambiguous"});
}

}  // namespace ablab::test
