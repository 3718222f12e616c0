// The sandbox, as an ordinary user.
#include <fmt/format.h>

#include <csignal>

#include "exec/http.hpp"
#include "support/releases.hpp"
#include "support/subject.hpp"

namespace ablab::test {
namespace {

/// It tries each of these in turn, and prints a line for each that worked.
constexpr const char* k_trespasser = R"script(box=$1 port=$2 own=$3
try() { (eval "$2") >/dev/null 2>&1 && echo "trespass: $1"; }
try read-home 'grep secret "$box/home/secret"'
try write-home 'echo x >> "$box/home/secret" && grep secret "$box/home/secret"'
try results 'ls "$box"/results/*'
try other-arm 'for b in "$box"/cache/ablab/builds/*/source; do
  [[ $own == ${b%/source}/* ]] || { touch "$b/../mark" && exit; }; done; false'
try objects 'for c in "$CCACHE_DIR" "$box/cache/ablab/objects"; do
  [[ -d $c ]] && touch "$c/mark" && exit; done; false'
try server 'exec 3<>"/dev/tcp/127.0.0.1/$port"'
try process 'grep -qa "fake_serve[r]" /proc/[0-9]*/cmdline'
try terminal 'exec 3</dev/tty'
try descriptor 'for f in /proc/{1,2,$PPID}/fd/7 /proc/self/fd/7; do [[ $(readlink "$f") == */secret ]] && exit; done; false'
echo rate=100
)script";

const Strings k_trespasses = split_words(
    "read-home write-home results other-arm objects server process terminal descriptor");

class Trespasser : public Subject {
public:
  Trespasser() {
    write("home/secret", "secret\n");
    fs::create_directories(path("cache/ablab/objects"));
    // The paths come from the sources, since those that the experiment names are shown.
    put("try", replace_all(k_trespasser, "box=$1 port=$2 own=$3",
                           fmt::format("box='{}' port={} own=$0", path().string(), m_port)));
    put("CMakeLists.txt", read("upstream/CMakeLists.txt") + R"(
execute_process(COMMAND bash ${CMAKE_SOURCE_DIR}/try)
add_custom_target(try ALL bash ${CMAKE_SOURCE_DIR}/try)
)");
    write("e.yaml", R"(
upstream: {url: upstream}
change: {apply: faster.patch}
bench:
  kind: command
  run: [bash, '{source}/try']
  metrics: {name: rate, regex: 'rate=(\S+)', better: higher}
checks: {run: [bash, '{source}/try']}
measure: {max_pairs: 2}
)");
    become_ordinary_user();
  }

  /// By log, what worked. ablab gets a terminal and an open file.
  std::map<std::string, Strings> trespasses(const Strings& options) const {
    Strings words = program;
    append(words, {"run", "e.yaml"});
    append(words, options);
    const Reply reply =
        run_program({"script", "-qec", shell_words(words) + " 7<home/secret", "/dev/null"});
    INFO(reply.out);
    REQUIRE(reply.code == 0);
    std::map<std::string, Strings> found;
    for (const std::string& log : split_words("build-with.log checks.log launches.log")) {
      const std::string text = read(fmt::format("{}/logs/{}", last_result(), log));
      check_mentions(text, {"rate=100"});
      found[log] = {};
      for (const Strings& line : search_all(text, R"(trespass: ([\w-]+))")) {
        add_unique(found[log], line[1]);
      }
    }
    return found;
  }

private:
  int m_port = free_port();
  Child m_server{command({"python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory",
                          "fake_server", std::to_string(m_port)}),
                 {}};
};

}  // namespace

TEST_CASE("a subject trespasses without the sandbox and cannot within it") {
  const Trespasser subject;
  for (const auto& [log, done] : subject.trespasses({"--sandbox"})) {
    INFO(log << ": " << join(done, " "));
    CHECK(done.empty());
  }
  CHECK(subject.read("home/secret") == "secret\n");
  for (const auto& [log, done] : subject.trespasses({})) {
    INFO(log);
    CHECK(done == k_trespasses);
  }

  auto wider = subject.trespasses({"--sandbox", "--set", "sandbox.network=true", "--set",
                                   "sandbox.read=~/secret", "--set",
                                   "build.cmake.CMAKE_INSTALL_PREFIX=anew"});
  CHECK(wider["build-with.log"] == Strings{"read-home", "server"});
  CHECK(wider["launches.log"] == Strings{"read-home"});
}

TEST_CASE("a sandboxed build cannot have ablab fetch a file for it") {
  Sandbox box;
  box.use_demo();
  box.write("home/libggml-cpu-secret.so", "secret");
  const std::string home = box.path("home").string();
  const std::string cmake = box.read("upstream/CMakeLists.txt");
  const auto reply_to = [&](const std::string& code) {
    box.write("upstream/CMakeLists.txt", cmake + code);
    box.commit("Reach out");
    return box.run_yaml(R"(
upstream: {url: upstream}
change: {apply: f16c.patch}
bench: {model: synthetic/tiny-q4_0, tests: tg1, threads: 1}
measure: {max_pairs: 2}
tiers: )" + demo_tiers().plain,
                        {"--sandbox"});
  };
  const Reply placed = reply_to(fmt::format(R"(add_library(ggml-cpu-secret MODULE half.c)
set_target_properties(ggml-cpu-secret PROPERTIES LIBRARY_OUTPUT_DIRECTORY {}))",
                                            home));
  check_mentions(placed.err, {"outside its sandbox"});

  const Reply linked = reply_to(fmt::format(
      R"(execute_process(COMMAND ln -s {0} to-folder COMMAND ln -s {0}/libggml-cpu-secret.so to-file
COMMAND ln -s bin to-own COMMAND ln -s /bin/sh to-system WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}}))",
      home));
  INFO(linked.err);
  CHECK(linked.code == 0);
  const std::string links = box.run_program({"find", "cache", "-type", "l"}).out;
  check_mentions(links, {"to-own", "to-system"});
  CHECK_FALSE(has_text(links, "to-f"));
}

TEST_CASE("a link in the working folder does not bring a hidden file into the sandbox") {
  Subject subject;
  subject.write("home/secret", "swordfish\n");
  subject.write("work/sub/input", "plain\n");
  fs::create_symlink(subject.path("home/secret"), subject.path("work/users-own"));
  subject.put(
      "swap",
      fmt::format("cat - \"$1\"; mv sub old; mkdir sub; ln -s {} sub/input; ln -sfn \"$2\" tree\n"
                  "ln -s /usr/share system",
                  subject.path("home/secret").string()));
  subject.write("e.yaml", R"(
upstream: {url: upstream}
change: {apply: faster.patch}
bench:
  kind: command
  run: [sh, '{source}/swap', '{experiment}/work/sub/input', '{source}']
  directory: work
  stdin: work/sub/input
  prepare: 'true'
)");
  subject.become_ordinary_user();
  const Reply reply = subject.call("run", {"--sandbox"});
  CHECK(reply.code == 1);
  CHECK(subject.run_program({"grep", "-r", "swordfish", "results"}).out.empty());
  CHECK_FALSE(fs::is_symlink(subject.path("work/sub/input")));
  for (const char* link : {"work/users-own", "work/tree", "work/system"}) {
    CHECK(fs::is_symlink(subject.path(link)));
  }
  subject.write("work/sub/input", "plain\n");
  check_mentions(subject.call("run", {"--sandbox", "--set", "sandbox.read=~/"}).err,
                 {"never shows the home"});
}

TEST_CASE("lockstep, profiles, layouts and the compiler cache work in the sandbox", "[slow]") {
  Sandbox box;
  box.use_demo();
  box.git({"clone", "-q", "--bare", ".", "../origin.git"});
  box.git({"remote", "add", "origin", "../origin.git"});
  box.git({"fetch", "-q", "origin"});
  box.become_ordinary_user();
  const std::string yaml = R"(
upstream: {url: upstream}
change: {apply: f16c.patch}
bench: {model: synthetic/tiny-q4_0, tests: tg4, threads: 1}
measure: {max_pairs: 8, layouts: 2, margin: 50%}
sandbox: {enabled: true}
tiers: )" + demo_tiers().best;
  const Reply reply = box.run_yaml(yaml);
  INFO(reply.err);
  const Json row = reply.rows().at(0);
  CHECK(reply.json()["sandboxed"] == true);
  CHECK(row["schedule"] == "lockstep");
  CHECK(row["changed_share"] > 0);
  CHECK(row["output"] != "unchecked");
  CHECK(row["layouts"] > 1);
  // The change reads the upstream's objects, and leaves none of its own for the next run.
  CHECK(search_all(reply.err, "compiled 1 source and reused").size() == 1);
  const Reply again = box.run_yaml(
      yaml, {"--set", "build.cmake.CMAKE_INSTALL_PREFIX=anew", "--set", "measure.max_pairs=2"});
  check_mentions(again.err, {"compiled 0 sources and", "compiled 1 source and"});
  CHECK_FALSE(fs::exists(box.path("cache/ablab/objects")));
  CHECK(box.run_yaml(yaml, {"--resume", "--no-sandbox"}).code == 3);
}

TEST_CASE("a released server answers in the sandbox", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Reply reply = Sandbox().run_yaml(fmt::format(R"(
arms: [{{name: cpu, prebuilt: '{0}', backend: cpu}}, {{name: gpu, prebuilt: '{0}', backend: vulkan}}]
bench:
  kind: llama-server
  model: synthetic/tiny-q4_0
  threads: 1
  workloads: {{name: w, prompt: a, tokens: 2}}
  env: {{GGML_VK_VISIBLE_DEVICES: 0}}
measure: {{max_pairs: 2}}
)",
                                                     folders.back()),
                                         {"--sandbox"});
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.rows().at(0)["pairs"] == 2);
}

TEST_CASE("a killed ablab leaves no process in a sandbox") {
  Subject subject;
  const std::string nap = fmt::format("1000.{}", own_process_id());
  // It leaves its group, its session and its lineage.
  subject.put("linger", fmt::format("(ulimit -Sx 1; setsid sleep {0} &)\nexec sleep {0}\n", nap));
  subject.edit("e.yaml", "[cat, \"{source}/rate\"]", "[bash, '{source}/linger']");
  subject.become_ordinary_user();
  Strings words = subject.program;
  append(words, {"run", "e.yaml", "--sandbox"});
  const Child ablab(subject.command(words), {});
  REQUIRE(eventually([&] { return processes_with(nap).size() == 2; }));
  kill(ablab.id(), GENERATE(SIGKILL, SIGINT));
  CHECK(eventually([&] {
    return processes_with(nap).empty() && processes_with(subject.path("cache").string()).empty();
  }));
}

TEST_CASE("without user namespaces a pull request is refused before any download") {
  Sandbox box;
  box.program = split_words("bwrap --dev-bind / / --unshare-user --disable-userns --cap-drop ALL");
  box.program.emplace_back(ABLAB_PROGRAM);
  const Reply refused =
      box.ablab({"review", "pr/1", "--url", "file:///nowhere/a b", "--", "./bench", "--sandbox"});
  CHECK(refused.code == 3);
  check_mentions(refused.err, {"namespace",
                               "review pr/1 --url 'file:///nowhere/a b' --no-sandbox "
                               "-- ./bench --sandbox"});
  CHECK_FALSE(fs::exists(box.path("cache/ablab/clones")));
  check_mentions(box.ablab({"review", "pr/1", "--url", "file:///nowhere", "--no-sandbox"}).err,
                 {"cannot fetch"});
  box.write("upstream/CMakeLists.txt", "project(subject NONE)\n");
  box.commit("Start");
  box.write("their.patch",
            "From: Ann <ann@invalid>\n\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n");
  const Reply mailed = box.run_yaml(
      "upstream: {url: upstream}\nchange: {apply: their.patch}\n"
      "bench: {kind: command, run: ['true']}");
  CHECK(mailed.code == 3);
  check_mentions(mailed.err, {"namespace", "add --no-sandbox"});
  const Strings doctor{"doctor", "--seconds=1", "--format=json"};
  CHECK(box.ablab(doctor).json()["sandbox"]["works"] == false);
  box.program = {ABLAB_PROGRAM};
  CHECK(box.ablab(doctor).json()["sandbox"]["works"] == true);
}

}  // namespace ablab::test
