// Runs on two real sshds.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "base/random.hpp"
#include "support/ssh_hosts.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Its benchmark counts its launches in the host's home folder, and waits at the seventh while the
/// file `hold` is there.
class RemoteSubject : public Subject {
public:
  RemoteSubject() {
    publish();
    write("the bench; $(x)", R"script(#!/bin/sh
echo >> "$HOME/count"
while [ "$(wc -l < "$HOME/count")" -ge 7 ] && [ -e "$HOME/hold" ]; do sleep 0.05; done
sleep 0.05
cat "$1"
)script");
    fs::permissions(path("the bench; $(x)"), fs::perms::owner_all);
    edit("e.yaml", "[cat,", "['./the bench; $(x)',");
    append_file(path("e.yaml"), "measure: {max_pairs: 6}\nname: \"it's; `odd`\"\n");
  }

  Reply run_on(const std::string& names, const Strings& more = {}) const {
    Strings words{"--ssh", names};
    append(words, more);
    return call("run", words);
  }

  size_t launches(const std::string& host) const {
    return try_read_file(hosts.home(host) / "count").value_or("").size();
  }

  SshHosts hosts{*this};
};

void check_both_whole(const Reply& reply) {
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  REQUIRE(reply.json().size() == 2);
  for (const Json& result : reply.json()) {
    CHECK(result["status"] == "complete");
    CHECK(result["rows"][0]["delta"].get<double>() == Approx(0.2));
    CHECK(result["rows"][0]["pairs"] == 6);
    check_mentions(result["name"], {"it's; `odd` on machine"});
  }
}

}  // namespace

TEST_CASE("two ssh hosts give one table and cut connections lose no sample", "[slow]") {
  const RemoteSubject subject;
  check_both_whole(subject.run_on("alpha,beta"));
  const size_t undisturbed = subject.launches("alpha");
  const std::string table =
      subject.ablab({"run", "e.yaml", "--ssh=alpha,beta", "--resume", "--format=markdown"}).out;
  check_mentions(table, {"| 1: ", "| 2: "});
  CHECK_FALSE(has_text(table, "alpha"));
  CHECK(subject.launches("alpha") == undisturbed);

  for (const uint64_t seed : {1, 2, 3}) {
    Random random(seed);
    for (const char* host : {"alpha", "beta"}) {
      subject.hosts.cut_after(host, {0.01 + 0.4 * random.uniform(), 0.01 + 0.8 * random.uniform(),
                                     0.01 + 0.8 * random.uniform()});
    }
    const Reply reply = subject.run_on("alpha,beta");
    check_both_whole(reply);
    check_mentions(reply.err, {"the connection failed; trying again"});
    CHECK(subject.launches("alpha") == (seed + 1) * undisturbed);
    CHECK(subject.launches("beta") == (seed + 1) * undisturbed);
  }
}

TEST_CASE("an ssh job outlives its connection and ablab but not Ctrl-C") {
  const RemoteSubject subject;
  const SshHosts& hosts = subject.hosts;
  for (const char* host : {"alpha", "beta"}) {
    write_file(hosts.home(host) / "hold", "");
  }
  Child ablab(subject.command({ABLAB_PROGRAM, "run", "e.yaml", "--ssh", "alpha,beta"}), {});
  // Both wait at once, so they do not run one after the other.
  REQUIRE(
      eventually([&] { return subject.launches("alpha") == 7 && subject.launches("beta") == 7; }));
  const int signal = GENERATE(SIGKILL, SIGINT);
  kill(ablab.id(), signal);
  eventually([&] { return !ablab.poll(now_s() + 0.1); });
  const ProcessResult ended = ablab.finish();
  INFO(ended.err);
  if (signal == SIGINT) {
    CHECK(ended.failure == "exit status 130");
    CHECK(hosts.jobs().empty());
    check_mentions(subject.ablab({"list"}).out, {"partial"});
  } else {
    hosts.cut_after("beta", {0.001, 0.001, 0.001, 0.001});
    fs::remove(hosts.home("alpha") / "hold");
    const Reply half = subject.run_on("alpha,beta", {"--resume"});
    CHECK(half.code == 1);
    CHECK(half.json().size() == 1);
    check_mentions(half.err, {"beta: the connection failed", "--resume"});
    CHECK_FALSE(hosts.jobs().empty());
  }
  for (const char* host : {"alpha", "beta"}) {
    fs::remove(hosts.home(host) / "hold");
  }
  check_both_whole(subject.run_on("alpha,beta", {"--resume"}));
  CHECK(subject.launches("alpha") == subject.launches("beta"));
}

TEST_CASE("an ssh host that lacks something is named and the other goes on") {
  const RemoteSubject subject;
  fs::remove(subject.path("hosts/beta/path/ninja"));
  const Reply no_tool = subject.run_on("alpha,beta");
  CHECK(no_tool.code == 1);
  CHECK(no_tool.json().at(0)["status"] == "complete");
  CHECK(no_tool.err.find("beta: it lacks ninja") < no_tool.err.find("alpha: brought"));
  CHECK_FALSE(fs::exists(subject.hosts.home("beta") / ".cache/ablab/builds"));

  fs::remove_all(subject.hosts.home("beta") / ".local/ablab");
  check_mentions(subject.run_on("beta").err,
                 {"beta: it has no ablab", "ssh beta 'mkdir -p .local/ablab && tar"});
  for (const char* name : {"-oProxyCommand=true", "a b", "a;b", "alpha,alpha"}) {
    CHECK(subject.ablab({"run", "e.yaml", fmt::format("--ssh={}", name)}).code == 2);
  }
}

TEST_CASE("small inputs travel to an ssh host and the others are looked for in its home") {
  const RemoteSubject subject;
  subject.write("home/data/rate", "rate=1\n");
  subject.write("home/lab/near", "near");
  fs::create_directories(subject.path("home/lab/empty"));
  fs::create_symlink("nowhere", subject.path("home/lab/dangling"));
  subject.write("home/lab/e.yaml", R"(
arms: [{name: a}, {name: b}]
bench:
  kind: command
  run: [cat, near, '{experiment}/empty/../near', '-']
  directory: '{experiment}'
  stdin: ~/data/rate
  args: ['{experiment}/empty']
  exit_codes: [1]
  metrics: {name: rate, regex: 'nearnearrate=(\d+)', better: higher}
measure: {max_pairs: 2}
)");
  write_file(subject.hosts.home("alpha") / "data/rate", "rate=7\n");
  fs::permissions(subject.path("home/data"), fs::perms::owner_all);
  const Reply reply = subject.ablab(
      {"run", "home/lab/e.yaml", "--workdir=home/lab", "--ssh=alpha,beta", "--format=json"});
  INFO(reply.err);
  CHECK(reply.json().at(0)["rows"][0]["baseline"].get<double>() == Approx(7));
  // Only root can give the hosts users to whom this machine's copy is closed.
  if (geteuid() == 0) {
    check_mentions(reply.err, {"beta: it lacks", "or to ~/data/rate"});
  }
}

TEST_CASE("review over ssh chooses its cells there in a sandbox", "[slow]") {
  Sandbox box;
  box.use_demo();
  const SshHosts hosts(box);
  const Reply reply = box.ablab({"review", "f16c.patch", "--url", "upstream", "--ssh", "alpha",
                                 "--sandbox", "--model", "synthetic/tiny-q4_0", "--set",
                                 "measure.max_pairs=2", "--format=json"});
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.json()[0]["sandboxed"] == true);
  CHECK(reply.json()[0]["survey"]["cases"] > 0);
  CHECK_FALSE(fs::exists(box.path("cache/ablab/builds")));
}

}  // namespace ablab::test
