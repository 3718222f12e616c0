// A verdict must hold across link layouts. The program prints a cost that depends on where its
// function lies, so the effects are known exactly.

#include "support/c_project.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_placed_source = R"(
__attribute__((used)) static void padding(void) { __asm__(".skip 15"); }
KEEP double kernel(void) { return 100.0; }
int main(void) {
  const double luck[] = {1, 1.5, 1.1, 1.25};
  printf("cost=%f\n", kernel() * luck[(uintptr_t)kernel / 16 % 4]);
}
)";
constexpr const char* k_cost = "  metrics: {name: cost, regex: 'cost=(\\S+)', better: lower}\n";
constexpr const char* k_in_order = "target_compile_options(bench PRIVATE -fno-toplevel-reorder)\n";

}  // namespace

TEST_CASE("a change that only moves code has no verdict") {
  const CProject project(k_placed_source, k_in_order);
  const Reply reply =
      project.measure({{".skip 15", ".skip 31"}}, k_cost, {"--fail-on", "layout-sensitive"});
  const Json row = reply.rows().at(0);
  CHECK(reply.code == 4);
  CHECK(row["verdict"] == "undecided");
  CHECK(std::abs(row["delta"].get<double>()) > 0.1);
  CHECK(row["across_layouts"]["delta"].get<double>() == Approx(0).margin(1e-6));
  check_mentions(reply.warning("layout-sensitive"), {"as built", "12 link layouts"});

  const Reply as_built = project.run_yaml(project.read("e.yaml"), {"--set", "measure.layouts=1"});
  CHECK(as_built.rows().at(0)["verdict"] != "undecided");
  CHECK(as_built.rows().at(0)["delta"] == row["delta"]);
  check_mentions(as_built.err, {"'without' was built before", "'with' was built before"});
}

TEST_CASE("a true gain holds whatever luck its layout has", "[slow]") {
  const CProject project(k_placed_source, k_in_order);
  const std::string padding = GENERATE("15", "31", "47", "63");
  const Json row =
      project.measure({{".skip 15", ".skip " + padding}, {"100.0", "80.0"}}, k_cost).rows().at(0);
  CHECK(row["verdict"] == "better");
  CHECK(row["delta"].get<double>() == Approx(-0.2));
  CHECK(row["layouts"] >= 4);
}

TEST_CASE("a given number of layouts is measured and a loss that they confirm stays") {
  const CProject project(k_placed_source, "target_link_options(bench PRIVATE -Wl,--gc-sections)\n");
  const int count = GENERATE(2, 6);
  const Json row = project
                       .measure({{"100.0", "110.0"}}, k_cost,
                                {"--set", "measure.layouts=" + std::to_string(count)})
                       .rows()
                       .at(0);
  CHECK(row["verdict"] == "worse");
  CHECK(row["layouts"] == count);
}

TEST_CASE("a program that the build alters after linking is not linked again") {
  const CProject project(k_placed_source,
                         "add_custom_command(TARGET bench POST_BUILD COMMAND strip bench)\n");
  CHECK(project.measure({{"100.0", "110.0"}}, k_cost).rows().at(0)["verdict"] == "worse");
  check_mentions(project.read(project.last_result() + "/report.md"),
                 {"other link addresses, as linking bench again does not give the same bytes"});
}

}  // namespace ablab::test
