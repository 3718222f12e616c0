// Projects that make, meson and cargo build, and CMake projects in a subfolder.
#include <fmt/format.h>

#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_c_program = R"(#include <stdio.h>
// first
int main(void) { printf("%s rate=%d\n", __FILE__, 100); }
)";

constexpr const char* k_rate_metric =
    R"(bench.metrics=[{name: rate, regex: 'rate=(\d+)', better: higher}])";

class OtherProject : public Sandbox {
public:
  explicit OtherProject(const std::string& system) {
    environment["RUSTUP_HOME"] = environment_value("RUSTUP_HOME")
                                     .value_or(environment_value("HOME").value_or("") + "/.rustup");
    if (system == "cargo") {
      source = "upstream/src/main.rs";
      program = "target/release/bench";
      write("upstream/Cargo.toml",
            "[package]\nname = \"bench\"\nversion = \"0.1.0\"\n[profile.release]\nstrip = true\n");
      write(source, "// first\nfn main() { println!(\"{} rate={}\", file!(), 100); }\n");
    } else {
      write(source, k_c_program);
    }
    if (system == "make") {
      write("upstream/Makefile",
            "bench: main.o\n\t$(CC) main.o -o bench\nmain.o: src/main.c\n"
            "\t$(CC) -g -gno-column-info -O2 -c $(CURDIR)/src/main.c -o main.o\n");
    } else if (system == "meson") {
      program = "build/bench";
      write("upstream/meson.build", "project('subject', 'c')\nexecutable('bench', 'src/main.c')\n");
    } else if (system == "cmake") {
      write("upstream/build/cmake/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(subject C)\n"
            "add_executable(bench ../../src/main.c)\n");
    }
    first = commit("Start");
  }

  Reply review(const Strings& more = {}) const {
    Strings words{ABLAB_PROGRAM, "review", "--format=json",       "--set",
                  k_rate_metric, "--set",  "measure.max_pairs=12"};
    append(words, more);
    append(words, {"--", program});
    return run_program(words, "upstream");
  }

  std::string source = "upstream/src/main.c";
  std::string program = "./bench";
  std::string first;
};

}  // namespace

TEST_CASE("review finds the build system, and its twins are identical", "[slow]") {
  const std::string system = GENERATE("make", "meson", "cargo", "cmake");
  CAPTURE(system);
  const OtherProject project(system);
  project.edit(project.source, "// first", "// other");
  const Reply comment = project.review();
  CHECK(comment.rows().at(0)["control"] == true);
  CHECK(has_text(project.ablab({"report", comment.json()["path"]}).out, "which only CMake tells") ==
        (system != "cmake"));
  CHECK(has_text(comment.json()["arms"][0]["compiler"].get<std::string>(), "rustc") ==
        (system == "cargo"));

  project.edit(project.source, "100", "500");
  const Reply gain = project.review();
  CHECK(gain.rows().at(0)["verdict"] == "better");
  CHECK(gain.rows().at(0)["layouts"] > 1);
  check_mentions(project.review().err, {"'without' was built before", "'with' was built before"});
  CHECK(project.git({"status", "--porcelain"}) == "M " + project.source.substr(9));
}

TEST_CASE("a build in the tree uses ccache, and never a checkout's old products") {
  const OtherProject project("make");
  REQUIRE(project.run_program({"make"}, "upstream").code == 0);
  project.write("upstream/notes", "new");
  project.git({"add", "notes"});
  const Reply same = project.review();
  check_mentions(same.err, {"compiled 0 sources and reused 1"});
  project.edit(project.source, "100", "50");
  CHECK(project.review().rows().at(0)["verdict"] == "worse");
}

TEST_CASE("a file of the tree that a launch reads is part of what it runs") {
  OtherProject project("make");
  project.write_script("upstream/show", "cat rate");
  project.write("upstream/rate", "rate=100\n");
  project.commit("Add a script");
  project.program = "./show";
  project.write("upstream/rate", "rate=200\n");
  const Json row = project.review().rows().at(0);
  CHECK(row["control"] == false);
  CHECK(row["verdict"] == "better");
}

TEST_CASE("a failed build shows its own error and the next step") {
  const OtherProject project("make");
  project.edit(project.source, "100", "missing_name");
  const Reply reply = project.review();
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"building 'with' failed", "missing_name", "build.run"});
  check_mentions(project.review({"--set", "build.directory=source"}).err, {"has no folder source"});
  check_mentions(project.review({"--set", "build={run: make, targets: bench}"}).err,
                 {"cannot go with build.targets"});
  check_mentions(project.run_program({ABLAB_PROGRAM, "review"}, "upstream").err, {"-- COMMAND"});
}

TEST_CASE("build.run takes one command or several, as words or as lines") {
  const OtherProject project("make");
  project.write_script("upstream/src/make.sh", "cc main.c -o ../bench");
  project.commit("Add a script");
  project.edit(project.source, "100", "50");
  const std::string build =
      GENERATE("{run: [make, -j2]}", "{run: make -s bench}", "{run: [[true], [make]]}",
               "{run: [make main.o, make bench]}", "{directory: src/, run: ./make.sh}");
  CAPTURE(build);
  const Reply reply = project.review({"--set", "build=" + build, "--set", "measure.layouts=1"});
  CHECK(reply.rows().at(0)["verdict"] == "worse");
}

TEST_CASE("init writes the build of the checkout that it runs in") {
  const OtherProject project("make");
  project.edit(project.source, "100", "50");
  project.commit("Slow down");
  const Reply reply = project.run_program(
      {ABLAB_PROGRAM, "init", "../e.yaml", "--revert", "HEAD", "--", "./bench"}, "upstream");
  INFO(reply.err);
  check_mentions(project.read("e.yaml"), {"[make, ", "kind: command", "{build}/bench"});
  CHECK_FALSE(has_text(project.read("e.yaml"), "llama"));
  const Reply run = project.ablab({"run", "e.yaml", "--format=json", "--set", k_rate_metric});
  CHECK(run.rows().at(0)["verdict"] == "worse");
}

TEST_CASE("a bisection finds a planted loss in a make project", "[slow]") {
  const OtherProject project("make");
  std::string culprit;
  for (int number = 1; number <= 7; ++number) {
    project.write(project.source,
                  project.read(project.source) + fmt::format("int step{};\n", number));
    if (number == 5) {
      project.edit(project.source, "100", "80");
    }
    const std::string id = project.commit(fmt::format("Step {}", number));
    culprit = number == 5 ? id : culprit;
  }
  project.write("e.yaml", R"(
upstream: {url: upstream}
build: {run: make}
bench: {kind: command, run: ['{build}/bench']}
measure: {max_pairs: 24})");
  const Reply reply = project.ablab({"bisect", "e.yaml", "--good", project.first, "--bad", "main",
                                     "--format=json", "--set", k_rate_metric});
  CHECK(reply.json()["culprits"] == Json{culprit});
}

}  // namespace ablab::test
