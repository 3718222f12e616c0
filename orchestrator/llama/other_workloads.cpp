#include "llama/other_workloads.hpp"

#include "ggml/ops_kind.hpp"
#include "llama/server_keys.hpp"

namespace ablab::llama {
namespace {

constexpr const char* k_code_file = R"(\A(?!tests/|docs/).*\.(c|cpp|h|hpp|cu|cuh|comp)\z)";
constexpr const char* k_grammar_file = "grammar|json-schema";
constexpr const char* k_prompt_file = "vocab|unicode|chat|jinja|peg-";
constexpr const char* k_server_file =
    R"(\A((src/llama-(sampl|grammar|vocab|chat)|src/unicode|(tools|examples)/server/)|)"
    R"(common/(sampling|chat|jinja|peg-|json-schema|unicode)))";

BenchSpec of_kind(const KindSyntax& kind, const BenchSpec& asked) {
  BenchSpec bench = kind.defaults;
  bench.kind = kind.name;
  bench.env = asked.env;
  bench.output = asked.output;
  bench.device = asked.device;
  return bench;
}

}  // namespace

std::optional<BenchSpec> server_bench_for(const BenchSpec& asked, const Strings& changed_files) {
  Strings code = changed_files;
  std::erase_if(code, [](const std::string& file) { return search(file, k_code_file).empty(); });
  const auto is_servers = [](const std::string& file) {
    return !search(file, k_server_file).empty();
  };
  if (code.empty() || !std::ranges::all_of(code, is_servers)) {
    return std::nullopt;
  }
  const auto changes = [&](const char* pattern) {
    return !search(join(code, "\n"), pattern).empty();
  };
  BenchSpec bench = of_kind(server_syntax(), asked);
  bench.models = asked.models;
  bench.threads = asked.threads;
  auto& settings = mutable_settings<ServerSettings>(bench);
  // At a temperature of 0, samplers do next to nothing.
  settings.request = {{"temperature", "0.8"}, {"repeat_penalty", "1.1"}};
  if (changes(k_grammar_file)) {
    settings.request["grammar"] = R"(root ::= ([a-z]+ " ")+)";
  }
  Workload chat{.name = "chat", .tokens = 32};
  for (int turn = 0; turn < (changes(k_prompt_file) ? 9 : 1); ++turn) {
    chat.messages.push_back(
        {turn % 2 == 0 ? "user" : "assistant", "Tell me a story about the sea, in 3 parts."});
  }
  settings.workloads = {chat};
  bench.tests = {chat.name};
  for (Metric& metric : bench.metrics) {
    // The prompt rate omits the time for templating and tokenising, so keep it out of the verdict.
    metric.side = metric.name == "prompt";
  }
  std::ranges::stable_sort(bench.metrics, {}, &Metric::side);
  return bench;
}

std::optional<BenchSpec> operations_bench_for(const BenchSpec& asked, const Strings& functions,
                                              const std::string& program_source) {
  // Search the source for the timed cases, because building the program would take minutes.
  const Strings timed = search(program_source, R"((?s)make_test_cases_perf\(\) \{.*?\n\})");
  BenchSpec bench = of_kind(ggml::backend_ops_kind().syntax, asked);
  for (const std::string& function : functions) {
    const Strings name = search(function, R"(ggml_compute_forward_(\w+?)(_(b?f\d\d|impl))*\b)");
    if (!name.empty() && !timed.empty() && has_text(timed[0], "test_" + name[1])) {
      add_unique(bench.tests, replace_pattern(name[1], ".+", R"(\U$&)"));
    }
  }
  // Models with repacked weights bypass ggml_vec_dot_*, so time that kernel through MUL_MAT.
  if (const Strings type = search(join(functions, " "), R"(ggml_vec_dot_(\w+?)_q8_\w)");
      bench.tests.empty() && !type.empty()) {
    bench.tests = {"MUL_MAT"};
    mutable_settings<ggml::OpsSettings>(bench).filter = "type_a=" + type[1] + ",.*,n=[14],";
  }
  return bench.tests.empty() ? std::nullopt : std::optional(bench);
}

}  // namespace ablab::llama
