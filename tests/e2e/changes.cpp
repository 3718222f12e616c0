// What each form of `review` compares.
#include <fmt/format.h>

#include "support/checkout.hpp"
#include "support/ssh_hosts.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Strings subjects_of(const Json& result) {
  return transformed(result.at("change").at("commits"),
                     [](const Json& commit) { return commit["subject"].get<std::string>(); });
}

/// The rates of the two sides.
Strings rates_of(const Reply& reply) {
  const Json row = reply.rows().at(0);
  return transformed(Strings{"baseline", "value"},
                     [&](const auto& side) { return fmt::format("{:.0f}", double{row[side]}); });
}

}  // namespace

TEST_CASE("a branch is not blamed for what its base has gained since") {
  const UsersCheckout box;
  box.git({"checkout", "-q", "-b", "topic"});
  box.put("rate", "rate=120\n", "Mine");
  box.as_stranger("echo rate=200 >rate; git commit -qam Theirs; git push -q");
  box.git({"fetch", "-q"});
  const Reply reply = box.review({"--base", "origin/main"});
  CHECK(rates_of(reply) == Strings{"100", "120"});
  CHECK(reply.json()["change"]["base"] == box.first);
  for (const char* format : {"text", "markdown", "html", "csv"}) {
    check_mentions(box.ablab({"report", "last", "--format", format}).out,
                   {"1 commit by Test against " + box.first.substr(0, 9)});
  }
}

TEST_CASE("a branch starts at the branch that it was cut from and not at a copy of itself") {
  const UsersCheckout box;
  box.as_stranger(
      "git checkout -qb develop; echo rate=50 >rate; git commit -qam Slow; git push -q origin "
      "develop");
  box.shell(R"(git fetch -q; git checkout -q --no-track -b topic origin/develop
echo rate=60 >rate; git commit -qam One; git branch backup; git push -q origin topic topic:renamed
echo x >more; git add more; git commit -qm Two; git branch child)");
  for (const Strings& change : {Strings{}, {"topic"}}) {
    const Reply reply = box.review(change);
    CHECK(rates_of(reply) == Strings{"50", "60"});
    CHECK(subjects_of(reply.json()) == Strings{"Two", "One"});
  }
  check_mentions(box.ablab({"report", "last"}).out, {" of origin/develop"});

  box.shell("git checkout -qb stacked; echo rate=70 >rate; git commit -qam Three");
  CHECK(subjects_of(box.review().json()) == Strings{"Three"});
}

TEST_CASE("a branch is the same change when detached or named like a program") {
  const UsersCheckout box;
  box.shell(R"(git checkout -qb bench; echo rate=60 >rate; git commit -qam One
git commit -q --allow-empty -m Two; git push -q origin bench; git commit -q --allow-empty --amend -m Again
git checkout -q --detach; cp /bin/true bench)");
  for (const Strings& change : {Strings{}, {"bench"}}) {
    CHECK(subjects_of(box.review(change).json()) == Strings{"Again", "One"});
  }
}

TEST_CASE("a checkout that cannot be copied truly is refused and hidden edits are named") {
  const UsersCheckout box;
  box.shell("git update-index --assume-unchanged rate; echo rate=50 >rate; echo more >>code");
  check_mentions(box.review().warning("uncommitted-left-out"), {"rate"});

  box.shell(
      R"(git update-index --no-assume-unchanged rate; git checkout -qb topic; git commit -qam One
git checkout -q main; git merge -q --no-commit --no-ff topic)");
  check_mentions(box.review().err, {"a merge or a conflict is unfinished"});

  box.shell("git merge --abort; ln -s $PWD/rate link; git add link; git commit -qm Link");
  check_mentions(box.review({"HEAD"}).err, {"the link link", "Make it relative"});
}

TEST_CASE("a merged branch is judged whole and the default branch is no change") {
  const UsersCheckout box;
  box.shell(R"(git branch stale; git checkout -qb topic; echo rate=120 >rate; git commit -qam One
git commit -q --allow-empty -m Two; git checkout -q main; git merge -q --no-ff -m Merge topic
git push -q origin main)");
  CHECK(subjects_of(box.review({"topic"}).json()) == Strings{"Two", "One"});
  box.write("upstream/notes.txt", "todo\n");
  const Reply none = box.review();
  CHECK(none.code == 1);
  check_mentions(none.err, {"no changes"});
}

TEST_CASE("a pull request starts where it left its target however old the checkout is") {
  const UsersCheckout box;
  box.as_stranger(R"(echo rate=50 >rate; git commit -qam Slow; git push -q
echo rate=55 >rate; git commit -qam Draft; git push -q origin HEAD:refs/pull/7/head)");
  box.shell("git fetch -q origin pull/7/head:pr/7; git update-ref refs/remotes/origin/main main");
  box.as_stranger(
      "echo rate=60 >rate; git commit -qam Final; git push -q origin HEAD:refs/pull/7/head");
  CHECK(rates_of(box.review({"pr/7"})) == Strings{"50", "60"});
  box.git({"checkout", "-q", "pr/7"});
  CHECK(subjects_of(box.review({"pr/7"}).json()) == Strings{"Final", "Draft"});
  CHECK(rates_of(box.review()) == Strings{"50", "55"});

  box.as_stranger(R"(echo rate=70 >rate; git commit -qam Stacked
git push -q origin HEAD:refs/pull/8/head $(git commit-tree HEAD^{tree} -p HEAD~1 -p HEAD -m M):refs/pull/8/merge)");
  CHECK(subjects_of(box.review({"pr/8"}).json()) == Strings{"Stacked"});
}

TEST_CASE("a pull request belongs to the project and not to the fork that was cloned") {
  const UsersCheckout box;
  box.as_stranger(R"(git clone -q --bare . ../project.git
echo rate=70 >rate; git commit -qam Fork; git push -q origin HEAD:refs/pull/1/head
git reset -q --hard HEAD~1; echo rate=130 >rate; git commit -qam Project
git push -q ../project.git HEAD:refs/pull/1/head HEAD:refs/pull/2/head)");
  check_mentions(box.review({"pr/2"}).err, {"cannot find pr/2", "fork"});

  // A fork of llama.cpp needs no second remote.
  box.write("upstream/include/llama.h", "");
  box.git({"config", "--global", fmt::format("url.{}.insteadOf", box.path("project.git").string()),
           "https://github.com/ggml-org/llama.cpp"});
  CHECK(subjects_of(box.review({"pr/2"}).json()) == Strings{"Project"});

  box.git({"remote", "add", "project", "../project.git"});
  CHECK(subjects_of(box.review({"pr/1"}).json()) == Strings{"Project"});
}

TEST_CASE("a change that is named never takes in the checkout's edits") {
  const UsersCheckout box;
  box.git({"checkout", "-q", "-b", "topic"});
  box.put("rate", "rate=120\n", "Mine");
  box.write("upstream/rate", "rate=10\n");
  for (const char* change : {"HEAD", "HEAD~1..", "topic"}) {
    const Reply reply = box.review({change});
    CHECK(rates_of(reply) == Strings{"100", "120"});
    CHECK(reply.json()["change"]["uncommitted"].empty());
    check_mentions(reply.warning("uncommitted-left-out"), {"rate"});
  }
  box.shell("git diff >edit.patch; git format-patch -q -1");
  const Reply own = box.review({"edit.patch"});
  CHECK(rates_of(own) == Strings{"120", "10"});
  CHECK(own.json()["sandboxed"] == false);
  CHECK(rates_of(box.review({"0001-Mine.patch"})) == Strings{"100", "120"});

  const Json all = box.review({"--base", "main"}).json();
  CHECK(all["change"]["uncommitted"] == Strings{"rate"});
  CHECK(subjects_of(all) == Strings{"Mine"});
  CHECK(box.ablab({"report", "last"}).out.starts_with("topic with its uncommitted edits: "));
}

TEST_CASE("a shallow clone's branch is judged whole and the clone stays shallow") {
  const UsersCheckout box;
  box.shell(R"(git checkout -qb topic; echo rate=120 >rate; git commit -qam One
git commit -q --allow-empty -m Two; git checkout -q main; echo rate=300 >rate; git commit -qam Later
git push -q origin main topic)");
  box.git({"clone", "-q", "--depth=1", "-b", "topic",
           GENERATE("--single-branch", "--no-single-branch"),
           "file://" + box.path("origin.git").string(), "../shallow"});
  const Reply reply = box.review({}, "shallow");
  CHECK(rates_of(reply) == Strings{"100", "120"});
  CHECK(subjects_of(reply.json()) == Strings{"Two", "One"});
  CHECK(box.shell("git rev-list --count HEAD", "shallow") == "1");
}

TEST_CASE("a remote is reached with the user's own settings for ssh") {
  UsersCheckout box;
  const SshHosts hosts(box);
  box.as_stranger(
      "echo rate=130 >rate; git commit -qam Theirs; git push -q origin HEAD:refs/pull/1/head");
  box.shell(fmt::format(R"sh(ln -s "$(command -v git-upload-pack)" ../hosts/alpha/path
cp -r ../origin.git {0}; chown -R --reference={0} {0}; git remote set-url origin alpha:origin.git)sh",
                        hosts.home("alpha").string()));
  CHECK(rates_of(box.review({"pr/1"})) == Strings{"100", "130"});
  box.git({"config", "core.sshCommand", "ssh -l nobody -o IdentitiesOnly=yes"});
  check_mentions(box.review({"pr/2"}).err, {"Permission denied"});
}

}  // namespace ablab::test
