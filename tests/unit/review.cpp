#include "base/hash.hpp"
#include "llama/candidates.hpp"
#include "llama/gguf.hpp"
#include "planner/choice.hpp"
#include "planner/planner.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("the types that changed functions name are tried first and every other later") {
  const llama::Candidates candidates =
      llama::list_candidates({}, {"f32", "q4_0", "q8_0", "iq4_nl", "q6_k"},
                             {"ggml_compute_forward_add_f32", "ggml_vec_dot_iq4_nl_q8_0"});
  Strings models;
  for (const CellSpec& cell : candidates.all) {
    add_unique(models, cell.model.substr(std::string_view("synthetic/").size()));
  }
  CHECK(models ==
        split_words("135m-q4_0 135m-iq4_nl tiny-q4_0 135m-moe-q4_0 135m-moe-q5_0 135m-hybrid-q4_0 "
                    "135m-layernorm-q4_0 135m-window-q4_0 135m-ssm-q4_0 135m-moe-iq4_nl 135m-f32 "
                    "135m-q8_0 135m-q6_k"));
  CHECK(candidates.likely == 2);
}

TEST_CASE("a very slow case is cut down only where the user left it open") {
  const CellSpec cell{"best", "synthetic/135m-moe-q1_0", "pp128"};
  CHECK(llama::quickest_form(cell, {}) == CellSpec{"best", "synthetic/tiny-moe-q1_0", "pp16"});
  CHECK(llama::quickest_form(cell, {.models = {cell.model}, .tests = {cell.test}}) == cell);
}

TEST_CASE("the user's model and parameters are in every candidate") {
  const llama::Candidates candidates = llama::list_candidates(
      {.models = {"/m.gguf"}, .params = {{"fa", {"0"}}}}, {"q6_k"}, {"dot_q6_K"});
  CHECK(candidates.all.size() == 4);
  for (const CellSpec& cell : candidates.all) {
    CHECK(cell.model == "/m.gguf");
    CHECK(cell.params.at("fa") == "0");
  }
}

TEST_CASE("the chosen cells cover the changed functions and the tiers") {
  const std::vector<CellSpec> cells =
      choose_cells({{{"best", "m", "small"}, 0.01, {{"dot", 0.01}}},
                    {{"best", "m", "second"}, 0.3, {{"dot", 0.3}}},
                    {{"best", "m", "first"}, 0.8, {{"dot", 0.8}}},
                    {{"best", "m", "dispatch"}, 0, {{"route", 0}}},
                    {{"plain", "m", "other"}, 0.9, {{"dot", 0.9}}}});
  CHECK(transformed(cells, &CellSpec::test) == Strings{"first", "dispatch", "other"});
}

TEST_CASE("functions that were sampled by chance do not crowd out a hot one") {
  const std::vector<CellSpec> cells =
      choose_cells({{{"best", "dense", "a"}, 0.05, {{"multiply", 0.05}}},
                    {{"best", "dense", "b"}, 0.04, {{"multiply", 0.039}, {"plan", 0.001}}},
                    {{"best", "dense", "c"}, 0.03, {{"multiply", 0.029}, {"barrier", 0.001}}},
                    {{"best", "moe", "d"}, 0.02, {{"multiply", 0.01}, {"experts", 0.01}}}});
  CHECK(cells.at(1).model == "moe");
}

TEST_CASE("a quick cell stops early unless it shows harm") {
  const auto pairs_for = [](double factor) {
    Run run = make_run({"t"});
    run.measure.schedule = Schedule::launches;
    run.cells[0].is_quick = true;
    Planner planner(run, {});
    for (size_t count = 0; const auto step = planner.next_pair(); ++count) {
      planner.add(make_pair(0, step->kind, 1, factor * (count % 2 == 0 ? 1.02 : 0.98)));
    }
    return planner.samples()[0].launches.size();
  };
  CHECK(pairs_for(1) == 6);
  CHECK(pairs_for(1.04) > 12);
}

TEST_CASE("generated models keep their bytes until the generator's version is raised") {
  const Sandbox box;
  for (const auto& [quant, digest] : Options{{"f16", "7119bae9fe98836a"},
                                             {"q8_0", "a4956dc8490feda8"},
                                             {"q4_0", "eb50902386d8eed1"},
                                             {"q4_k_m", "53f2c69afccc0655"},
                                             {"q6_k", "8bb8568b67f9780d"}}) {
    const llama::SyntheticModel model = llama::parse_synthetic("synthetic/tiny-" + quant).value();
    llama::write_synthetic_model(model,
                                 {ggml::random_bits_type(model.usual_type()),
                                  ggml::random_bits_type(model.sensitive_type())},
                                 box.path("m.gguf"), [](double /*done*/) {});
    CHECK(hash_file(box.path("m.gguf")).substr(0, 16) == digest);
  }
}

}  // namespace ablab::test
