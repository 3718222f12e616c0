#include "binary/functions.hpp"

#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("changed functions are listed and moved ones are not") {
  const Sandbox box;
  const std::string source = R"(
#include <cstdio>
namespace kernels {
FRESH
int grows(int x) { return BODY; }
static int counter[64];
__attribute__((noinline)) static int helper(int x) { return counter[x & 63] += x; }
int moves(int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) sum += helper(i) + grows(i);
  std::printf("sum %d %f\n", sum, sum * 2.5);
  return sum;
}
int other(int x) { return x + 7; }
int retargeted(int x) { return CALLEE(x) + 1; }
}
)";
  box.write("a.cpp", source);
  const auto build = [&](const std::string& output, const Strings& definitions) {
    Strings words{"c++", "-O2", "-shared", "-fPIC", "a.cpp", "-o", output};
    append(words, definitions);
    REQUIRE(box.run_program(words).err.empty());
  };
  build("before.so", {"-DFRESH=", "-DBODY=x", "-DCALLEE=other"});
  build("after.so",
        {R"(-DFRESH=int pad[99] = {1}; void fresh() { std::puts("shifts the strings"); })",
         "-DBODY=x * x / (x + 77) % 1234567 + x / 9", "-DCALLEE=moves"});

  std::map<std::string, FunctionChange> changes;
  Strings names;
  for (const FunctionChange& change :
       changed_functions(box.path("before.so"), box.path("after.so"))) {
    changes[change.name] = change;
    names.push_back(change.name);
  }
  std::ranges::sort(names);
  REQUIRE(names == Strings{"kernels::fresh()", "kernels::grows(int)", "kernels::retargeted(int)"});
  CHECK(changes["kernels::fresh()"].baseline_bytes == 0);
  CHECK(changes["kernels::grows(int)"].bytes > changes["kernels::grows(int)"].baseline_bytes);
  CHECK(changed_functions(box.path("a.cpp"), box.path("a.cpp")).empty());
}

TEST_CASE("AArch64 code that only moved compares equal") {
  const auto code = [](uint64_t at, const std::string& page, const std::string& offset,
                       const std::string& loop, const std::string& step) {
    return position_free({"f", at, 20}, {{at, "adrp\tx0, " + page + " <data+0x10>"},
                                         {at + 4, "add\tx0, x0, #" + offset},
                                         {at + 8, "ldr\tx2, [x0, #" + offset + "]"},
                                         {at + 12, "add\tx1, x1, #" + step},
                                         {at + 16, "b.ne\t" + loop + " <f+0xc>  // b.any"}});
  };
  CHECK(code(0x100, "1000", "16", "10c", "1") == code(0x200, "2000", "48", "20c", "1"));
  CHECK(code(0x100, "1000", "16", "10c", "1") != code(0x100, "1000", "16", "10c", "2"));
}

}  // namespace ablab::test
