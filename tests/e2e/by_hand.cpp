// Commands and builds do what they would do if the user ran them.
#include <fmt/format.h>

#include "build/compiler_cache.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// A checkout whose program prints a cost: COST times the number in the file that it is given.
class CostCheckout : public Sandbox {
public:
  explicit CostCheckout(const std::string& makefile = "") {
    write(makefile.empty() ? "upstream/CMakeLists.txt" : "upstream/Makefile",
          makefile.empty() ? "cmake_minimum_required(VERSION 3.20)\nproject(subject C)\n"
                             "add_executable(bench main.c)\n"
                           : makefile);
    write("upstream/main.c", R"(#include <stdio.h>
#include "cost.h"
int main(int count, char** words) {
  int size = 1;
  FILE* file = count > 1 ? fopen(words[1], "r") : 0;
  if (count > 1 && (!file || fscanf(file, "%d", &size) != 1)) return 1;
  printf("cost=%d.00\n", size * COST);
}
)");
    write("upstream/cost.h", "#define COST 100\n");
    write("upstream/data/size", "2\n");
    write("upstream/.gitignore", "build\nignored\n");
    commit("Start");
  }

  Reply review(const Strings& command, const Strings& options = {},
               const std::string& folder = "upstream") const {
    Strings words{ABLAB_PROGRAM,
                  "review",
                  "--format=json",
                  "--set",
                  R"(bench.metrics=[{name: cost, regex: 'cost=(\S+)', better: lower}])",
                  "--set",
                  "measure={max_pairs: 2, layouts: 1}"};
    append(words, options);
    words.emplace_back("--");
    append(words, command);
    return run_program(words, folder);
  }
};

using Costs = std::pair<long, long>;

Costs costs_in(const Reply& reply) {
  const Json row = reply.rows().at(0);
  return {std::lround(row["baseline"].get<double>()), std::lround(row["value"].get<double>())};
}

Reply compare_lines(const Sandbox& box, const Strings& more) {
  Strings words{ABLAB_PROGRAM,         "compare", "--format=json", "--set",
                "measure.max_pairs=2", "--shell"};
  append(words, more);
  return box.run_program(words, "work");
}

constexpr const char* k_generating_makefile =
    "bench: main.c cost.h\n\t$(CC) -o $@ main.c\n"
    "cost.h: cost.txt\n\tsed 's/^/#define COST /' cost.txt > $@\n";

}  // namespace

TEST_CASE("a command gets the user's variables, which reach no result and no sandbox") {
  Sandbox box;
  box.environment["BENCH_COST"] = "731594";
  box.write_script("bin/bench", "echo cost=$((${BENCH_COST:-1} % 10))00");
  const auto cost_with = [&](const Strings& options) {
    return costs_in(box.run_yaml(R"(
arms: [{name: a, prebuilt: bin}, {name: b, prebuilt: bin}]
bench: {kind: command, run: ['{build}/bench'], metrics: {name: cost, regex: 'cost=(\d+)', better: lower}}
measure: {max_pairs: 2})",
                                 options))
        .first;
  };
  CHECK(cost_with({}) == 400);
  for (const auto& file : files_below(box.path("results"), "")) {
    CHECK_FALSE(has_text(read_file(file.second), "731594"));
  }
  CHECK(cost_with({"--set", "bench.inherit_env=false"}) == 100);
  check_mentions(box.read(box.last_result() + "/experiment.yaml"), {"inherit_env: false"});
  CHECK(cost_with({"--sandbox", "--set", "bench.inherit_env=true"}) == 100);
}

TEST_CASE("a search path into the checkout leads each side to its own library") {
  CostCheckout box(
      "bench: main.c libcost.so\n\t$(CC) -o $@ main.c -L. -lcost\n"
      "libcost.so: cost.c\n\t$(CC) -shared -o $@ cost.c\n");
  box.write("upstream/.gitignore", "bench\n*.so\n");
  box.write("upstream/cost.h", "int cost(void);\n#define COST cost()\n");
  box.write("upstream/cost.c", "int cost(void) { return 100; }\n");
  box.commit("Add a library");
  box.edit("upstream/cost.c", "100", "300");
  REQUIRE(box.run_program({"make"}, "upstream").code == 0);
  box.environment["LD_LIBRARY_PATH"] = box.path("upstream").string();
  CHECK(costs_in(box.review({box.path("upstream/bench").string()})) == Costs{100, 300});
}

TEST_CASE("relative paths lead to each side's program and data") {
  const CostCheckout box;
  box.write("upstream/ignored/size", "5\n");
  box.edit("upstream/cost.h", "100", "300");
  CHECK(costs_in(box.review({"./build/bench", "data/size"})) == Costs{200, 600});
  CHECK(costs_in(box.review({"env", "./build/bench", "ignored/size"})) == Costs{500, 1500});
}

TEST_CASE("a change to the data is no control, and a change to what is not read is one") {
  const CostCheckout box;
  box.write("upstream/data/size", "3\n");
  const Reply edited = box.review({"./bench", "data/size"});
  CHECK(costs_in(edited) == Costs{200, 300});
  CHECK(edited.rows().at(0)["control"] == false);
  check_mentions(edited.warning("benchmark-changed"), {"data/size"});
  CHECK(box.review({"./bench"}).rows().at(0)["control"] == true);
}

TEST_CASE("init in a subfolder starts the command there") {
  const CostCheckout box;
  box.edit("upstream/cost.h", "100", "300");
  box.commit("Slow down");
  box.run_program(
      {ABLAB_PROGRAM, "init", "../../e.yaml", "--revert", "HEAD", "--", "../build/bench", "size"},
      "upstream/data");
  CHECK(costs_in(box.run_yaml(
            box.read("e.yaml"),
            {"--set", "measure={max_pairs: 2, layouts: 1}", "--set",
             R"(bench.metrics=[{name: cost, regex: 'cost=(\S+)', better: lower}])"})) ==
        Costs{200, 600});
}

TEST_CASE("make renews a generated file that is stale in the tree") {
  const CostCheckout box(k_generating_makefile);
  box.write("upstream/cost.txt", "20\n");
  box.commit("Leave the header stale");
  box.write("upstream/cost.txt", "40\n");
  CHECK(costs_in(box.review({"./bench"})) == Costs{20, 40});
}

TEST_CASE("a generated file whose generator is missing is built as it is") {
  const CostCheckout box(replace_all(k_generating_makefile, "sed", "no-such-generator"));
  box.write("upstream/cost.txt", "100\n");
  box.commit("Add the header's source");
  box.edit("upstream/main.c", "size * COST", "2 * COST");
  const Reply reply = box.review({"./bench"});
  CHECK(costs_in(reply) == Costs{100, 200});
  check_mentions(reply.warning("build-unchecked"), {"cost.h failed"});
}

TEST_CASE("a build never writes to a folder of the user's") {
  const CostCheckout box("build/bench: main.c\n\tmkdir -p $(@D); $(CC) -o $@ main.c\n");
  fs::create_directories(box.path("home/out"));
  fs::create_symlink(box.path("home/out"), box.path("upstream/build"));
  box.git({"add", "-f", "build"});
  box.commit("Build on another disk");
  box.edit("upstream/cost.h", "100", "300");
  CHECK(costs_in(box.review({"build/bench"})) == Costs{100, 300});
  box.edit("upstream/Makefile", "build/bench", "$(HOME)/out/bench");
  check_mentions(box.review({"build/bench"}).err, {"out/bench, which is outside its own folder"});
  CHECK(fs::is_empty(box.path("home/out")));
}

TEST_CASE("each side has its own target folder, wherever cargo is told to build") {
  CostCheckout box("");
  box.environment["RUSTUP_HOME"] =
      environment_value("RUSTUP_HOME")
          .value_or(environment_value("HOME").value_or("") + "/.rustup");
  box.environment["CARGO_TARGET_DIR"] = box.path("shared").string();
  fs::remove(box.path("upstream/CMakeLists.txt"));
  box.write("upstream/Cargo.toml",
            "[package]\nname = \"bench\"\nversion = \"0.1.0\"\n[profile.release]\nstrip = true\n");
  box.write("upstream/src/main.rs", "fn main() { println!(\"cost=100.00\"); }\n");
  box.write(GENERATE("upstream/.cargo/config.toml", "home/.cargo/config.toml"),
            fmt::format("[build]\ntarget-dir = '{}'\n", box.path("shared").string()));
  box.commit("Use cargo");
  box.edit("upstream/src/main.rs", "100", "300");
  CHECK(costs_in(box.review({box.path("shared/release/bench").string()})) == Costs{100, 300});
  CHECK_FALSE(fs::exists(box.path("shared")));
}

TEST_CASE("what a compiler's wrapper calls may change between two runs") {
  CostCheckout box(GENERATE("", "bench: main.c\n\t$(CC) -c main.c; $(CC) -o $@ main.o\n"));
  box.write("upstream/cost.h", "");
  box.commit("Take the cost from the compiler");
  box.write_script("bin/wrapper", fmt::format("exec {} \"$@\"", box.path("inner").string()));
  box.environment["PATH"] += ":" + box.path("bin").string();
  box.environment["CC"] = "wrapper";
  for (const long cost : {100, 300}) {
    box.write_script("inner", fmt::format("exec {} -DCOST={} \"$@\"",
                                          find_program("cc").value().string(), cost));
    box.write("upstream/cost.h", fmt::format("// {}\n", cost));
    CHECK(costs_in(box.review({"./bench"})) == Costs{cost, cost});
  }
}

TEST_CASE("a library among a build's dependencies is not searched for assembly") {
  const Sandbox box;
  box.write("libbig.a", "!<arch>\n .incbin \"table\"");
  box.write("main.c", "asm(\".incbin \\\"table\\\"\");");
  CHECK(cmake::objects_with_assembler_inputs({{"libbig.a", {"bench"}}, {"main.c", {"main.o"}}},
                                             box.path()) == Strings{"main.o"});
}

TEST_CASE("a server lives until the cleanup, whoever starts it and however much it prints") {
  const Sandbox box;
  box.write_script("work/serve",
                   "echo $$ >> started; until [ -e go ]; do sleep 0.01; done\n"
                   "head -c 1000000 /dev/zero && touch ready && while sleep 0.1; do :; done");
  const std::string start = box.path("work/serve").string() + " & until [ -s started ]; do :; done";
  const std::string ask = "touch go; until [ -e ready ]; do kill -0 $(cat started) || exit; done";
  Strings words{"true", fmt::format("test -e started || {{ setsid {}; exit; }}; {}", start, ask)};
  if (GENERATE(false, true)) {
    words = {"true", ask, "--setup", start};
  }
  append(words, {"--cleanup", "kill -0 $(cat started) && touch alive"});
  CHECK(compare_lines(box, words).code == 0);
  CHECK(split(box.read("work/started"), '\n').size() == 1);
  CHECK(fs::exists(box.path("work/alive")));
  CHECK(eventually([&] { return processes_with(box.path("work/serve").string()).empty(); }));
}

TEST_CASE("one side's server may not answer for the other") {
  const CostCheckout box;
  box.write("upstream/main.c", R"(#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include "cost.h"
int main(int count, char** words) {
  struct sockaddr_un address = {AF_UNIX};
  strcpy(address.sun_path, words[1]);
  int cost = COST, server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
  if (!bind(server, (void*)&address, sizeof address) && !listen(server, 8) && !fork())
    for (;;) write(accept(server, 0, 0), &cost, sizeof cost);
  if (connect(client, (void*)&address, sizeof address) || read(client, &cost, sizeof cost) < 1) return 1;
  printf("cost=%d.00\n", cost);
}
)");
  box.commit("Ask a server");
  box.edit("upstream/cost.h", "100", "300");
  const Reply shared = box.review({"./bench", box.path("socket").string()});
  CHECK(shared.code == 3);
  check_mentions(shared.err, {"would answer for 'with' too", "{arm}"});
  CHECK(costs_in(box.review({"./bench", box.path("socket-{arm}").string()})) == Costs{100, 300});
}

TEST_CASE("an untracked script or data file that the command names reaches both sides") {
  const CostCheckout box("bench: main.c cost.h\n\t$(CC) -o $@ main.c\n");
  box.edit("upstream/cost.h", "100", "300");
  box.write_script("upstream/run.sh", "exec ./bench");
  box.write("upstream/amount", "3\n");
  CHECK(costs_in(box.review({"./run.sh"})) == Costs{100, 300});
  const Reply reply = box.review({"./bench", "amount"});
  CHECK(costs_in(reply) == Costs{300, 900});
  CHECK(reply.warning("benchmark-changed").empty());
}

TEST_CASE("both sides get the local settings of the user's own build") {
  const bool is_make = GENERATE(true, false);
  const CostCheckout box(
      is_make ? "-include config.mk\nbench: main.c cost.h\n\t$(CC) $(CFLAGS) -o $@ main.c\n" : "");
  box.write("upstream/.gitignore", "build\nconfig.mk\n");
  if (!is_make) {
    append_file(box.path("upstream/CMakeLists.txt"),
                "option(FAST \"Go fast\" OFF)\noption(SAFE \"Check\" ON)\n"
                "if(FAST)\ntarget_compile_definitions(bench PRIVATE FAST)\nendif()\n");
  }
  box.commit("Add a setting");
  if (is_make) {
    box.write("upstream/config.mk", "CFLAGS = -DFAST\n");
  } else {
    REQUIRE(box.run_program({"cmake", "-B", "build", "-DFAST=ON"}, "upstream").code == 0);
  }
  box.write("upstream/cost.h", "#ifdef FAST\n#define COST 50\n#else\n#define COST 100\n#endif\n");
  const Reply reply = box.review({is_make ? "./bench" : "build/bench"});
  CHECK(costs_in(reply) == Costs{100, 50});
  CHECK_FALSE(has_text(reply.out, "SAFE"));
}

TEST_CASE("the user's own program is never what both sides run") {
  CostCheckout box("bench: main.c cost.h\n\t$(CC) -o $@ main.c\n");
  box.edit("upstream/cost.h", "100", "300");
  REQUIRE(box.run_program({"make"}, "upstream").code == 0);
  CHECK(costs_in(box.review({"env", "X=1", box.path("upstream/bench").string()})) ==
        Costs{100, 300});
  box.environment["PATH"] += ":" + box.path("upstream").string();
  CHECK(costs_in(box.review({"bench"})) == Costs{100, 300});
}

TEST_CASE("a setup in the sandbox does not lose its server in silence") {
  const Sandbox box;
  const Reply reply = box.run_yaml(
      "arms: [{name: a, run: ['true']}, {name: b, run: ['true']}]\n"
      "bench: {kind: command, setup: 'sleep 100 &'}",
      {"--sandbox"});
  CHECK(reply.code == 3);
  check_mentions(reply.err, {"setup command", "background"});
}

TEST_CASE("a command that consumes its input gets no verdict") {
  const Sandbox box;
  box.write("work/queue/job", "red\n");
  const std::string line = GENERATE(
      "sed -i s/red/tan/ queue/job", "cat queue/job; echo more >> queue/job",
      "echo more >> queue/job; cat queue/job", "cat queue/job; : > queue/job", "rm -f queue/*",
      "mv queue/job old; sed s/r/b/ old > queue/job; rm old", "cat; : > queue/job");
  CAPTURE(line);
  const Reply reply = compare_lines(box, {"true", line, "--input", "queue/job"});
  CHECK(reply.code == 3);
  check_mentions(reply.err, {"its own input queue/job", "--prepare"});
  CHECK(compare_lines(box, {"true", line, "--prepare", "echo red > queue/job"}).code == 0);
}

TEST_CASE("a command that writes its output or keeps a cache is measured") {
  const Sandbox box;
  for (const char* name : {"input", "out", "log", "cache/hits"}) {
    box.write(fmt::format("work/{}", name), "old\n");
  }
  const std::string line =
      GENERATE("cat input > out; date +%N >> out; cat out", "date +%N > new; mv new out",
               "rm out; date +%N > out", "echo ran >> log", "sort -o input input",
               "cat cache/hits; echo >> cache/hits", "cat memo; date +%N > memo");
  CAPTURE(line);
  CHECK(compare_lines(box, {line, line + "; true"}).code == 0);
}

TEST_CASE("commands that share a file by a hard link do not overlap") {
  const Sandbox box;
  box.write("work/one", "text\n");
  fs::create_hard_link(box.path("work/one"), box.path("work/two"));
  const Reply reply = compare_lines(box, {"echo text > one", "cat two"});
  check_mentions(reply.rows().at(0)["schedule_reason"].dump(), {"writes one"});
}

}  // namespace ablab::test
