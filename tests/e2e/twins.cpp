// The arms are built from the same world, whatever a build reads or writes.

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Its program prints the RATE of rate.h. `cmake` continues CMakeLists.txt.
class CompiledSubject : public Subject {
public:
  explicit CompiledSubject(const std::string& cmake,
                           const std::string& header = "#define RATE 100") {
    write("upstream/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nproject(subject C)\n"
          "add_executable(bench main.c)\n" +
              replace_all(cmake, "@", path().string()));
    write("upstream/rate.h", header + "\n");
    put("main.c",
        "#include <stdio.h>\n#include \"rate.h\"\nint main(void) { printf(\"rate=%d.00\\n\", "
        "RATE); }\n");
    edit("e.yaml", R"(cat, "{source}/rate")", R"("{build}/bench")");
    append_file(path("e.yaml"), "measure: {max_pairs: 2}\n");
  }

  Reply measure_new_file(const std::string& name) const {
    write("faster.patch", fmt::format("--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+words\n", name));
    return call("run");
  }
};

}  // namespace

TEST_CASE("a harmless patch is not blamed for what changed outside the tree") {
  const CompiledSubject subject(GENERATE(R"(
file(STRINGS @/outside value)
target_compile_definitions(bench PRIVATE VALUE=${value}))",
                                         R"(
execute_process(COMMAND cat @/outside OUTPUT_VARIABLE value)
target_compile_definitions(bench PRIVATE VALUE=${value}))",
                                         R"(
add_custom_command(OUTPUT value.h COMMAND sed "s/^/#define VALUE /" @/outside > value.h VERBATIM)
target_sources(bench PRIVATE value.h)
target_compile_options(bench PRIVATE -include value.h))"),
                                "#define RATE VALUE");
  subject.write("outside", "100");
  subject.measure_new_file("README");
  subject.write("outside", "200");
  const Json row = subject.measure_new_file("NEWS").rows().at(0);
  CHECK(row["baseline"].get<double>() == Approx(200));
  CHECK(row["code"] == "identical");
}

TEST_CASE("an arm whose build failed is not compared with one that was built before") {
  const CompiledSubject subject(R"(
add_custom_command(OUTPUT value.h COMMAND sh -c "test ! -e ../source/README -o -e @/ready && cp @/outside value.h" VERBATIM)
target_sources(bench PRIVATE value.h)
target_compile_options(bench PRIVATE -include value.h))",
                                "");
  subject.write("outside", "#define RATE 100");
  CHECK(subject.measure_new_file("README").code == 1);
  subject.write("outside", "#define RATE 200");
  subject.write("ready", "");
  CHECK(subject.measure_new_file("README").rows().at(0)["code"] == "identical");
}

TEST_CASE("what a benchmark leaves in a build folder does not reach the next run") {
  const Subject subject;
  subject.edit("e.yaml", R"(cat, "{source}/rate")",
               R"(sh, -c, 'echo >> $0/count; echo rate=$(wc -l < $0/count)00', "{build}")");
  subject.call("run", {"--set", "measure.max_pairs=2"});
  subject.write("faster.patch", "--- /dev/null\n+++ b/README\n@@ -0,0 +1 @@\n+words\n");
  CHECK(subject.call("run", {"--set", "measure.max_pairs=2"}).rows().at(0)["delta"] == 0.0);
}

TEST_CASE("a file that only the assembler reads is not a stale hit") {
  const CompiledSubject subject("target_include_directories(bench PRIVATE .)", R"(
__asm__(".data\nvalue:\n.include \"table\"\n.text");
extern const int value;
#define RATE value)");
  subject.put("table", ".long 100\n");
  subject.write("faster.patch", "--- a/table\n+++ b/table\n@@ -1 +1 @@\n-.long 100\n+.long 150\n");
  CHECK(subject.call("run").rows().at(0)["delta"].get<double>() == Approx(0.5));
}

TEST_CASE("the time of a build and its git version are the same in both arms") {
  const CompiledSubject subject(R"(
execute_process(COMMAND git describe --dirty WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                OUTPUT_VARIABLE tag OUTPUT_STRIP_TRAILING_WHITESPACE)
string(TIMESTAMP when "%s")
target_compile_definitions(bench PRIVATE RATE=${tag} WHEN=${when})
add_custom_command(TARGET bench POST_BUILD COMMAND sleep 1.1))",
                                "const char* built = __TIME__ __TIMESTAMP__; long when = WHEN;");
  subject.git({"tag", "7", "HEAD~1"});
  const Json row = subject.measure_new_file("README").rows().at(0);
  CHECK(row["baseline"].get<double>() == Approx(7));
  CHECK(row["code"] == "identical");
}

TEST_CASE("a source folder that the build links to counts as code") {
  const Subject subject;
  subject.write("upstream/data/rate", "rate=100\n");
  subject.put("CMakeLists.txt",
              "project(subject NONE)\n"
              "file(CREATE_LINK ${CMAKE_SOURCE_DIR}/data ${CMAKE_BINARY_DIR}/data SYMBOLIC)\n");
  subject.edit("faster.patch", "/rate", "/data/rate");
  subject.edit("e.yaml", "{source}/rate", "{build}/data/rate");
  const Json row = subject.call("run").rows().at(0);
  CHECK(row["code"] == "changed");
  CHECK(row["verdict"] == "better");
}

TEST_CASE("a file in Git LFS has its content or is named as a pointer") {
  const Subject subject;
  const std::string id(64, 'a');
  subject.write("upstream/.gitattributes", "input filter=lfs\n");
  subject.put("input",
              "version https://git-lfs.github.com/spec/v1\noid sha256:" + id + "\nsize 9\n");
  subject.edit("e.yaml", R"(cat, )", R"(cat, "{source}/input", )");
  check_mentions(subject.call("run").warning("lfs-pointer"), {"input", "git lfs fetch"});
  subject.write("upstream/.git/lfs/objects/aa/aa/" + id, "rate=777\n");
  CHECK(subject.call("run").rows().at(0)["baseline"].get<double>() == Approx(777));
}

TEST_CASE("llama.cpp's large folders are left out for a command too") {
  const Subject subject;
  subject.write("upstream/include/llama.h", "");
  subject.write("upstream/docs/rate", "rate=7\n");
  subject.put("models/large", "content");
  subject.call("run");
  CHECK(fs::exists(subject.path("worktrees/e-with/include")));
  CHECK_FALSE(fs::exists(subject.path("worktrees/e-with/models")));
  subject.edit("e.yaml", "{source}/rate", "{source}/docs/rate");
  CHECK(subject.call("run").rows().at(0)["baseline"].get<double>() == Approx(7));
}

}  // namespace ablab::test
