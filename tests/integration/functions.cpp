#include "binary/functions.hpp"

#include "binary/disassembly.hpp"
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
       compare_code(box.path("before.so"), box.path("after.so")).functions) {
    changes[change.name] = change;
    names.push_back(change.name);
  }
  std::ranges::sort(names);
  REQUIRE(names == Strings{"kernels::fresh()", "kernels::grows(int)", "kernels::retargeted(int)"});
  CHECK(changes["kernels::fresh()"].baseline_bytes == 0);
  CHECK(changes["kernels::grows(int)"].bytes > changes["kernels::grows(int)"].baseline_bytes);
  CHECK(compare_code(box.path("a.cpp"), box.path("a.cpp")).functions.empty());
}

TEST_CASE("line numbers are no change and data is one that cannot be seen") {
  const Sandbox box;
  const std::string source = R"(#include <assert.h>
int cold(void) { return 1; }
const int table[] = {5, 6};
int one(int x) { return x + 1; }
int two(int x) { return x + 2; }
int (*const pointers[])(int) = {one, two};
double checked(int x) { assert(x > 0); return x * 2.5; }
)";
  const auto compare = [&](const std::string& from, const std::string& to) {
    const std::string moved =
        replace_all(source, "return 1;", "\n__asm__(\".skip 99\");\nreturn 1;");
    for (const auto& [file, text] :
         {std::pair("a.so", source), {"b.so", replace_all(moved, from, to)}}) {
      box.write("a.c", text);
      box.run_program({"cc", "-O2", "-shared", "-fPIC", "a.c", "-o", file});
    }
    return compare_code(box.path("a.so"), box.path("b.so"));
  };
  const FileChange moved = compare("", "");
  REQUIRE(moved.functions.size() == 1);
  CHECK(moved.functions[0].name == "cold");
  CHECK_FALSE(moved.has_unseen_changes);
  CHECK(compare("{5, 6}", "{5, 7}").has_unseen_changes);
  CHECK(compare("{one, two}", "{two, one}").has_unseen_changes);
}

TEST_CASE("the functions that a changed one may leave for are known") {
  const Sandbox box;
  box.write("a.c", R"(
#define KEEP __attribute__((noipa, visibility("hidden")))
KEEP int last(int x) { return x + 1; }
KEEP int middle(int x) { return last(x + 2); }
int (*pointer)(int) = last;
int chains(int x) { return middle(x + N); }
int dispatches(int x) { return pointer(x + N); }
int switches(int x, int y) {
  switch (x) {
    case 0: return y * 7 + N; case 1: return y / 3; case 2: return y ^ 9; case 3: return y << 4;
    case 4: return y % 11; case 5: return y * y; case 6: return ~y; default: return 0;
  }
}
)");
  const char* flag = GENERATE("-O2", "-Os");
  for (const std::string number : {"1", "2"}) {
    box.run_program({"cc", flag, "-shared", "-fPIC", "-DN=" + number, "a.c", "-o", number});
  }
  std::map<std::string, Strings> callees;
  for (const FunctionChange& change : compare_code(box.path("1"), box.path("2")).functions) {
    callees[change.name] = change.tail_calls;
  }
  CHECK(callees.at("chains") == Strings{"middle", "last"});
  CHECK(callees.at("dispatches") == Strings{k_unknown_callee});
  CHECK(callees.at("switches").empty());
  for (const char* jump : {"br\tx16", "notrack jmp *%rax", "jmp    *0x10(%rax)",
                           "jmp    2000 <__x86_indirect_thunk_rax>"}) {
    CAPTURE(jump);
    CHECK(tail_calls_in({"f", 0x100, 8}, {{0x100, jump}}) == Strings{k_unknown_callee});
  }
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
