// Where a result's commits came from.
#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

void check_refused(const Reply& reply, const Strings& parts) {
  CHECK(reply.code == 3);
  check_mentions(reply.err, parts);
}

}  // namespace

TEST_CASE("a commit that is on no remote is refused or marked in every report") {
  const Subject subject;
  CHECK(subject.call("plan").json()["pins"][0]["standing"] == "local");
  subject.publish();
  CHECK(subject.call("plan").json()["pins"][0]["standing"] == "default-branch");

  subject.put("code", forty_lines({{3, "mine"}}), "A private tweak");
  for (const char* command : {"plan", "run"}) {
    check_refused(subject.call(command),
                  {"on no remote", "A private tweak", "--allow-unpublished"});
  }
  const Json result = subject.call("run", {"--allow-unpublished"}).json();
  CHECK(result["reproducible"] == false);
  for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
    check_mentions(subject.ablab({"report", result["id"], "--format", format}).out,
                   {"not reproducible", "A private tweak"});
  }
  check_mentions(subject.read(subject.last_result() + "/unpublished/without.patch"),
                 {"base-commit: " + subject.first, "+mine"});

  subject.git({"push", "-q", "origin", "main:topic"});
  CHECK(subject.call("plan").json()["pins"][0]["standing"] == "other-ref");
  // The clone still believes in the branch.
  subject.git({"-C", "../origin.git", "branch", "-D", "topic"});
  check_refused(subject.call("plan"), {"on no remote"});
  fs::remove_all(subject.path("origin.git"));
  const Reply offline = subject.call("plan");
  check_mentions(offline.warning("not-rechecked"), {"not rechecked"});
  CHECK(offline.json()["pins"][0]["rechecked"] == false);
}

TEST_CASE("a clone that is behind its remote is published and a fork's commits are named") {
  const Subject subject;
  subject.put("later", "x");
  subject.publish("upstream");
  subject.git({"clone", "-q", "--no-local", "--depth=1", "../upstream.git", "../shallow"});
  CHECK(subject.call("plan", {"--set", "upstream.url=shallow"}).code == 0);
  subject.git({"clone", "-q", "--no-checkout", "../upstream.git", "../unchecked"});
  CHECK(subject.call("plan", {"--set", "upstream.url=unchecked"}).code == 0);
  subject.git({"reset", "-q", "--hard", subject.first});
  subject.git({"update-ref", "-d", "refs/remotes/upstream/main"});
  subject.git({"reflog", "expire", "--expire=now", "--all"});
  subject.git({"update-ref", "-d", "ORIG_HEAD"});
  subject.git({"gc", "-q", "--prune=now"});
  CHECK(subject.call("plan").json()["pins"][0]["standing"] == "default-branch");

  subject.put("fork", "x", "Only in the fork");
  subject.publish("origin");
  check_mentions(subject.call("plan").warning("not-upstream"), {"origin.git", "Only in the fork"});
}

TEST_CASE("uncommitted files never enter a build silently") {
  const Subject subject;
  subject.write("upstream/new", "untracked\n");
  check_mentions(subject.call("plan").warning("uncommitted-left-out"), {"new"});
  subject.write("upstream/code", forty_lines({{5, "include new"}}));
  check_refused(subject.call("plan"), {"uncommitted files: code, new"});
  check_refused(subject.call("plan", {"--set", "upstream.ref=main"}), {"uncommitted"});
  const Json clean = subject.call("plan", {"--set", "upstream.ref=" + subject.first}).json();
  CHECK(clean["arms"][0]["tree"] == subject.git({"rev-parse", "HEAD^{tree}"}));

  const std::string status = subject.git({"status", "--porcelain"});
  const Json result = subject.call("run", {"--allow-unpublished"}).json();
  CHECK(result["uncommitted"] == Strings{"code", "new"});
  CHECK(result["reproducible"] == false);
  CHECK(subject.git({"status", "--porcelain"}) == status);
  subject.git({"stash", "-q", "-u"});
  const Json again =
      subject.ablab({"plan", subject.last_result() + "/experiment.yaml", "--format=json"}).json();
  CHECK(again["arms"][1]["tree"] == result["arms"][1]["tree"]);

  // The edits are the very change that the experiment declares.
  subject.write("upstream/rate", "rate=120\n");
  CHECK(subject.call("plan").code == 0);
}

TEST_CASE("a tag must name the same commit on the remote") {
  const Subject subject;
  subject.git({"tag", "-a", "-m", "Release", "b9892"});
  const std::string second = subject.put("later", "x");
  subject.publish();
  subject.describe("ref: b9892");
  CHECK(subject.call("plan").json()["pins"][0]["tag"] == "b9892");
  check_refused(subject.call("plan", {"--set", "upstream.commit=" + second}), {subject.first});

  subject.git({"tag", "-f", "b9892", second});
  check_refused(subject.call("plan", {"--allow-unpublished"}),
                {"b9892", second.substr(0, 12), subject.first.substr(0, 12)});
  subject.git({"tag", "mine"});
  check_refused(subject.call("plan", {"--set", "upstream.ref=mine"}), {"has the tag mine"});
}

TEST_CASE("a fix counts when it was squashed or picked and not when it was reverted") {
  const Subject subject;
  subject.git({"checkout", "-q", "-b", "topic"});
  subject.put("code", forty_lines({{10, "fixed"}}));
  const std::string last = subject.put("code", forty_lines({{10, "fixed"}, {30, "fixed too"}}));
  subject.git({"checkout", "-q", "main"});
  subject.put("other", "x");
  subject.describe(fmt::format("contains: [{}..{}]", subject.first, last));
  check_refused(subject.call("plan"), {"'without' lacks", "not in the history"});

  subject.put("code", forty_lines({{10, "fixed"}}), "Pick a half");
  check_refused(subject.call("plan"), {"only a part"});
  const std::string squashed = subject.put(
      "code", forty_lines({{1, "more"}, {10, "fixed"}, {30, "fixed too"}}), "Squash it (#12)");
  CHECK(subject.call("plan").code == 0);
  subject.put("code", forty_lines({{1, "more"}, {10, "refined"}, {30, "fixed too"}}));
  CHECK(subject.call("plan").code == 0);

  subject.describe("contains: pr/12");
  CHECK(subject.call("plan").code == 0);
  check_refused(subject.call("plan", {"--set", "change={revert: pr/12}", "--set",
                                      "upstream.ref=" + squashed}),
                {"'without' lacks pr/12"});
  subject.put("code", forty_lines({{10, "refined"}}), "Undo it by hand");
  subject.put("code", forty_lines({{10, "refined"}, {30, "rewritten"}}));
  check_refused(subject.call("plan"), {"undone again"});
}

TEST_CASE("what is shared names no person or machine and holds no secret") {
  Subject subject;
  subject.environment.insert(
      {{"USER", "mallory"}, {"HOSTNAME", "rack-17.example"}, {"HF_TOKEN", "hf_0123456789"}});
  subject.write("home/notes", "");
  subject.describe("", R"(
arms:
  - {name: a}
  - name: b
    env: {API_KEY: sk-abcdefgh, CACHE: "/data/mallory/x", PROXY: "http://me:hunter2@rack-17.example"}
    args: ["{experiment}/home/notes"]
checks: {run: [echo, hf_0123456789]})");
  const Json result = subject.call("run", {"--set", "change=null"}).json();
  for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
    const std::string report = subject.ablab({"report", result["id"], "--format", format}).out;
    for (const std::string& secret : Strings{"mallory", "rack-17", "hunter2", "sk-abcdefgh",
                                             "hf_0123456789", subject.path("home").string()}) {
      INFO(secret << " in " << report);
      CHECK_FALSE(has_text(report, secret));
    }
  }
  check_mentions(subject.read(subject.last_result() + "/report.md"),
                 {R"(/data/\<user\>/x)", "{experiment}/home/notes"});
  check_mentions(subject.read(subject.last_result() + "/run.json"), {"~/notes"});
}

TEST_CASE("a fix is told beside an edited line and in a file that has moved") {
  const Subject subject;
  const bool only_adds = GENERATE(false, true);
  const std::string fixed = only_adds ? "10\nfixed" : "fixed";
  const std::string fix = subject.put("code", forty_lines({{10, fixed}}));
  subject.describe("contains: " + fix);
  subject.put("code", forty_lines({{10, fixed}, {11, "edited"}}));
  subject.git({"mv", "code", "moved"});
  subject.commit("Move it");
  CHECK(subject.call("plan").code == 0);
  subject.put("moved", forty_lines({{11, "edited"}}));
  check_refused(subject.call("plan"), {"undone again"});

  subject.git({"checkout", "-q", "-b", "backport", subject.first});
  subject.put("code", forty_lines({{10, fixed}, {11, "adapted"}}));
  CHECK(subject.call("plan").code == 0);
}

TEST_CASE("another working clone publishes nothing") {
  const Subject subject;
  subject.publish();
  subject.put("code", "mine", "A private tweak");
  subject.git({"clone", "-q", ".", "../second"});
  for (const std::string& url : Strings{"second", "file://" + subject.path("upstream").string()}) {
    check_refused(subject.call("plan", {"--set", "upstream.url=" + url}), {"A private tweak"});
  }
}

TEST_CASE("an untracked file is built but not shown and its rerun is still not reproducible") {
  const Subject subject;
  subject.write("upstream/.env", "my diary\n");
  subject.write("upstream/code", "source .env\n");
  subject.describe("", "arms: [{name: committed, ref: HEAD}, {name: edited}]");
  subject.call("run", {"--allow-unpublished", "--set", "change=null"});
  const std::string folder = subject.last_result();
  CHECK_FALSE(has_text(subject.read(folder + "/report.md"), "my diary"));
  CHECK(subject.ablab({"plan", folder + "/experiment.yaml", "--format=json"})
            .json()["reproducible"] == false);
}

TEST_CASE("a name or secret that is an ordinary word leaves the result whole") {
  Subject subject;
  subject.environment.insert({{"USER", "max"},
                              {"APP_SECRET", "default"},
                              {"DB_PASS", "complete"},
                              {"MY_PWD", "swordfish"}});
  subject.describe("",
                   "name: for max\nchecks: {run: [echo, -hft, abcdefgh, 'Bearer ijklmnop', "
                   "/home/bob/x, swordfish]}");
  const Json result = subject.call("run").json();
  CHECK(result["status"] == "complete");
  CHECK(result["rows"][0]["tier"] == "default");
  const std::string report = subject.read(subject.last_result() + "/report.md");
  check_mentions(report, {"max_pairs", "for-user"});
  CHECK(search(report, "abcdefgh|ijklmnop|bob|swordfish").empty());
}

TEST_CASE("edits on a branch that is applied are built or named") {
  const Subject subject;
  subject.git({"checkout", "-q", "-b", "feat"});
  subject.put("rate", "rate=120\n");
  subject.write("upstream/rate", "rate=150\n");
  subject.describe("ref: main");
  const Reply left_out = subject.call("run", {"--set", "change.apply=feat"});
  check_mentions(left_out.warning("uncommitted-left-out"), {"rate"});
  const Reply built = subject.call("run", {"--set", "change.apply=feat", "--allow-unpublished"});
  CHECK(built.rows().at(0)["delta"].get<double>() == Approx(0.5));
  CHECK(built.json()["reproducible"] == false);
}

TEST_CASE("private names are found inside flags and code is left as it is") {
  Subject subject;
  subject.environment["USER"] = "max";
  const std::string code = "soft_max(max, a/max); /* \x1b[2J */";
  subject.write("faster.patch", "--- /dev/null\n+++ b/max.c\n@@ -0,0 +1 @@\n+" + code + "\n");
  subject.describe("", fmt::format(R"(
build: {{cmake: {{CMAKE_C_FLAGS: '-I{}/x -L/data/max/lib -DAPI_TOKEN=\"s3cr3t-one\"'}}}})",
                                   subject.path("home").string()));
  subject.edit("upstream/CMakeLists.txt", "NONE", "C");
  subject.commit("Use C");
  subject.edit("e.yaml", R"(run: [cat, "{source}/rate"])",
               R"(run: [sh, -c, 'cat $0', "{source}/rate", "{api_key}"]
  params: {api_key: [s3cr3t-two, s3cr3t-three]})");
  subject.edit("e.yaml", "name: rate", "name: max rate");
  const Reply ran = subject.ablab({"run", "e.yaml", "--format=markdown"});
  const Reply planned = subject.call("plan");
  for (const std::string& text : {ran.out, ran.err, planned.out}) {
    for (const std::string& secret :
         Strings{"s3cr3t", "/data/max", subject.path("home").string(), "\x1b"}) {
      INFO(secret << " in " << text);
      CHECK_FALSE(has_text(text, secret));
    }
  }
  check_mentions(ran.out, {"soft_max(max, a/max);", "-I~/x", "name: max rate"});
  CHECK(subject.call("run", {"--resume"}).code == 0);
}

}  // namespace ablab::test
