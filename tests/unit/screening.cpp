// The search for the case that loses, with known effects and seeded noise.
#include "planner/screening.hpp"

#include <cmath>

#include "base/random.hpp"
#include "ggml/ops_kind.hpp"
#include "llama/candidates.hpp"
#include "llama/other_workloads.hpp"
#include "llama/server_keys.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

const CellSpec k_swept_workload{"best", "synthetic/135m-q4_0", "pp67+tg16"};

int batch_of(const CellSpec& cell) {
  return cell.test.starts_with("tg") ? 1 : std::stoi(cell.test.substr(2));
}

/// One glance in twenty is disturbed by up to a half. `loss` gives a log ratio.
Screening screen_with(const std::function<double(const CellSpec&)>& loss, uint64_t seed,
                      double budget_s = 20) {
  Random random(seed);
  return screen(llama::list_sweep({}, {"q4_0", "q6_k"}, {}, {k_swept_workload}, 2), budget_s,
                [&](const CellSpec& cell) {
                  const double width = random.uniform() < 0.05 ? 1 : 0.05;
                  return Glance{loss(cell) + width * (random.uniform() - 0.5), {}, 0.2};
                });
}

}  // namespace

TEST_CASE("a loss in one corner is the first case to be measured") {
  const std::vector<std::function<bool(const CellSpec&)>> corners{
      [](const CellSpec& cell) { return batch_of(cell) == 3; },
      [](const CellSpec& cell) { return batch_of(cell) >= 256; },
      [](const CellSpec& cell) { return cell.test.ends_with("@d4096"); },
      [](const CellSpec& cell) {
        return cell.params.contains("ctk") && cell.params.at("ctk") == "q4_0";
      },
      [](const CellSpec& cell) { return cell.threads == 1; },
      [](const CellSpec& cell) { return has_text(cell.model, "q6_k"); },
      [](const CellSpec& cell) { return has_text(cell.model, "135m"); }};
  for (const auto& is_in_corner : corners) {
    size_t found = 0;
    for (uint64_t seed = 0; seed < 40; ++seed) {
      const auto chosen = choose_extremes(
          screen_with([&](const CellSpec& cell) { return is_in_corner(cell) ? 0.2 : -0.01; }, seed)
              .cases,
          2);
      found += !chosen.empty() && is_in_corner(chosen[0].cell) ? 1 : 0;
    }
    CHECK(found >= 36);
  }
}

TEST_CASE("the screening closes in on the batch at which a gain turns into a loss") {
  const Screening screening =
      screen_with([](const CellSpec& cell) { return batch_of(cell) > 75 ? 0.6 : -0.6; }, 1);
  const std::vector<int> batches =
      transformed(screening.cases, [](const Screened& one) { return batch_of(one.cell); });
  CHECK(contains(batches, 80));
  const std::vector<Screened> chosen = choose_extremes(screening.cases, 2);
  CHECK(batch_of(chosen.at(0).cell) > 75);
  CHECK(batch_of(chosen.at(1).cell) <= 75);
}

TEST_CASE("a small operation or a failure stands out where the whole does not") {
  const Glance quiet{0.001};
  const Glance slow_norm{0.004, {{"RMS_NORM", 0.05}}};
  CHECK(choose_extremes(
            {{{.test = "tg16"}, {quiet, quiet}}, {{.test = "pp2"}, {slow_norm, slow_norm}}}, 2)
            .at(0)
            .cell.test == "pp2");
  CHECK(choose_extremes({{{.test = "pp2"}, {{HUGE_VAL}}}}, 2).size() == 1);
  CHECK(choose_extremes({{{.test = "pp2"}, {{0.4}, quiet}}}, 2).empty());
}

TEST_CASE("the cases for which a sweep has no time are counted") {
  const auto none = [](const CellSpec& /*cell*/) { return 0.0; };
  const Screening brief = screen_with(none, 1, 4);
  CHECK(brief.cases.size() < 16);
  CHECK(brief.left_out > 20);
  CHECK(screen_with(none, 1, 100).left_out == 0);
}

TEST_CASE("a sweep stays within what the user has named") {
  const CellSpec own{"best", "/m.gguf", "pp67+tg16", {{"fa", "0"}}};
  for (const SweepLine& line : llama::list_sweep({.models = {own.model}, .params = {{"fa", {"0"}}}},
                                                 {"q4_0"}, {}, {own}, 0)) {
    CHECK(line.cell.model == own.model);
    CHECK(line.cell.params.at("fa") == "0");
    CHECK(line.cell.threads == 0);
  }
  CHECK(llama::list_sweep({.tests = {own.test}}, {"q4_0"}, {}, {own}, 2).at(0).batches.empty());
}

TEST_CASE("what llama-bench cannot run goes to a server or to test-backend-ops") {
  const auto request_for = [](const Strings& files) {
    return settings_of<llama::ServerSettings>(llama::server_bench_for({}, files).value()).request;
  };
  CHECK(request_for({"src/llama-sampler.cpp", "tests/test-sampling.cpp", "README.md"})
            .contains("temperature"));
  CHECK(request_for({"src/llama-grammar.cpp"}).contains("grammar"));
  CHECK_FALSE(llama::server_bench_for({}, {"src/llama-sampler.cpp", "ggml/src/ggml-cpu/ops.cpp"}));
  CHECK_FALSE(llama::server_bench_for({}, {"tools/server/README.md"}));
  const std::string source =
      "make_test_cases_eval() {\n  test_pad();\n}\nmake_test_cases_perf() {\n  test_conv_2d_dw(); "
      "test_im2col();\n}\n";
  CHECK(llama::operations_bench_for(
            {}, {"ggml_compute_forward_conv_2d_dw", "ggml_compute_forward_im2col_f16(int)"}, source)
            ->tests == Strings{"CONV_2D_DW", "IM2COL"});
  const BenchSpec product =
      llama::operations_bench_for({}, {"ggml_vec_dot_mxfp4_q8_0"}, source).value();
  CHECK(product.tests == Strings{"MUL_MAT"});
  CHECK(settings_of<ggml::OpsSettings>(product).filter.starts_with("type_a=mxfp4,"));
  CHECK_FALSE(llama::operations_bench_for({}, {"other", "ggml_compute_forward_pad"}, source));
}

TEST_CASE("the sweep after an edit ends at a plain loss and not at a gain or a disturbance") {
  const auto left_out = [](const std::vector<double>& at_batch_4) {
    size_t glances = 0;
    const auto take = [&](const CellSpec& cell) {
      const bool is_odd = cell.test == "pp4" && glances < at_batch_4.size();
      return Glance{is_odd ? at_batch_4[glances++] : 0, {}, 0.01};
    };
    return screen({{{}, {1, 4}}, {{.model = "other"}, {1, 8}}}, 10, take, Until::first_loss)
        .left_out;
  };
  CHECK(left_out({0.5, 0.5, 0.5}) == 2);
  CHECK(left_out({-0.5, -0.5, -0.5}) == 0);
  CHECK(left_out({0.5}) == 0);
}

}  // namespace ablab::test
