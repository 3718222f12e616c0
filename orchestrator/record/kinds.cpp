#include "record/kinds.hpp"

#include <array>

namespace ablab {
namespace {

constexpr std::array k_kind_traits{
    KindTraits{.name = "llama-bench",
               .loads_models = true,
               .tests_count_tokens = true,
               .inspects_output = true},
    KindTraits{.name = "llama-server", .loads_models = true, .serves_requests = true},
    KindTraits{.name = "test-backend-ops", .inspects_output = true, .test_heading = "Operation"},
    KindTraits{.name = "command", .runs_any_command = true}};

const KindTraits& traits_named(const std::string& kind) {
  static constexpr KindTraits k_unknown;
  const auto* found = std::ranges::find(k_kind_traits, kind, &KindTraits::name);
  return found == k_kind_traits.end() ? k_unknown : *found;
}

}  // namespace

const KindTraits& traits_of(const Run& run) {
  return traits_named(run.kind);
}

const KindTraits& traits_of(const BenchSpec& bench) {
  return traits_named(bench.kind);
}

bool is_suite(const Run& run) {
  return traits_of(run).runs_any_command && run.metrics[0].name != "time" &&
         run.metrics[0].regex.empty() && run.metrics[0].json.empty();
}

}  // namespace ablab
