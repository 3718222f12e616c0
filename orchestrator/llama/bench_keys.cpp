#include "llama/bench_keys.hpp"

#include <fmt/format.h>

#include "llama/bench_io.hpp"
#include "llama/keys.hpp"
#include "llama/line.hpp"
#include "llama/synthetic.hpp"
#include "platform/files.hpp"

namespace ablab::llama {
namespace {

constexpr size_t k_max_listed_cells = 1000;

std::string read_test(const Node& node) {
  const auto test = parse_test_name(node.text());
  if (!test) {
    node.fail(fmt::format("cannot be '{}'. Write pp512, tg128, pp512+tg128 or tg128@d4096.",
                          node.text()));
  }
  return test_name(*test);
}

Strings read_tests(const Node& node) {
  read_names(node);
  Strings tests;
  for (const Node& item : node.list()) {
    add_unique(tests, read_test(item));
  }
  return tests;
}

Options read_cell_params(const Node& node) {
  Options params;
  for (const Node& entry : node.entries()) {
    expect_parameter_name(entry);
    params[entry.key] = read_name(entry);
  }
  return params;
}

Key<BenchSpec> cells_key() {
  const auto read_model = [](const Node& node, const Folders& folders) {
    read_name(node);
    return read_models(node, folders).at(0);
  };
  Codec<uint64_t> threads = codec::integer(1, k_max_threads);
  threads.write = [write = threads.write](uint64_t count, Purpose purpose) {
    return count == 0 ? Node{} : write(count, purpose);
  };
  const auto list = list_of(map_of<CellSpec>(
      "cell",
      {key("tier", &CellSpec::tier, codec::name(), {"Every CPU backend by default"}),
       key("model", &CellSpec::model, codec::text(read_model), {.required_as = k_default_model}),
       key("test", &CellSpec::test, codec::text(read_test), {.required_as = "tg128"}),
       key("params", &CellSpec::params, codec::options(read_cell_params)),
       key("threads", &CellSpec::threads, threads, {"In place of bench.threads"}),
       key("quick", &CellSpec::is_quick, codec::boolean(), {"Stop early if it shows no change"})}));
  return {
      {"cells", list.schema, {"Single cases, in place of model, tests and params"}},
      [list](const Node& node, const ReadContext& context, BenchSpec& bench) {
        if (node.list().empty() || node.list().size() > k_max_listed_cells) {
          node.fail(fmt::format("must list from 1 to {} cases.", k_max_listed_cells));
        }
        std::vector<CellSpec> cells;
        for (const CellSpec& cell : list.read(node, context)) {
          add_unique(cells, cell);
        }
        bench.set_cells(cells);
      },
      [list](const BenchSpec& bench, Purpose purpose) { return list.write(bench.cells, purpose); }};
}

std::string read_text_path(const Node& node, const Folders& folders) {
  const fs::path path = read_path(node, folders);
  if (!fs::is_regular_file(path)) {
    node.fail(
        fmt::format("names no file: {}. Give a plain text of some thousand words.", path.string()));
  }
  return path.string();
}

void check_bench(const Node& root, const Experiment& experiment) {
  if (!experiment.bench.perplexity.empty() &&
      std::ranges::all_of(experiment.bench.models, is_synthetic)) {
    root.at("bench")
        .at("perplexity")
        .fail(
            "needs a trained model, as a generated one predicts nothing. Name a GGUF file in "
            "bench.model, or with --model.");
  }
  for (const char* axis : {"model", "tests", "params"}) {
    if (const Node* node = root.at("bench").find(axis);
        node != nullptr && !experiment.bench.cells.empty()) {
      node->fail("cannot stand beside bench.cells, which names its own. Remove one of them.");
    }
  }
  check_flags(root, experiment,
              {{"-p|--n-prompt|-n|--n-gen|-pg|-gp|-d|--n-depth", "Use bench.tests."},
               {"-r|--repetitions|-oe?|--output(-err)?|--progress", "Remove it."}});
}

}  // namespace

KindSyntax bench_syntax() {
  Keys<BenchSpec> keys = program_keys();
  keys.push_back(key("tests", &BenchSpec::tests, codec::texts(read_tests),
                     {"Such as pp512, tg128, pp512+tg128 or tg128@d4096"}));
  for (Key<BenchSpec>& axis : keys) {
    axis.write = [axis](const BenchSpec& bench, Purpose purpose) {
      return bench.cells.empty() || axis.description.name == "threads" ? axis.write(bench, purpose)
                                                                       : Node{};
    };
  }
  keys.insert(keys.begin(), line_key());
  keys.push_back(cells_key());
  keys.push_back(key("perplexity", &BenchSpec::perplexity, codec::text(read_text_path),
                     {"A text file, on which to compare perplexity and KL divergence"}));
  return {"llama-bench",
          {.models = {k_default_model},
           .tests = {"pp512", "tg128"},
           .metrics = {{"t/s", "t/s", Better::higher}}},
          keys,
          check_bench,
          read_tests};
}

}  // namespace ablab::llama
