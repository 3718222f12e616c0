#include "pipeline/kinds.hpp"

#include "llama/subject.hpp"
#include "record/kinds.hpp"

// The function that describes each kind of benchmark. The first is the default.
#define ABLAB_FOR_EACH_KIND(USE) \
  USE(llama_bench_kind)          \
  USE(command_kind)              \
  USE(llama_server_kind)         \
  USE(backend_ops_kind)

namespace ablab {

#define ABLAB_DECLARE(function) BenchmarkKind function();
ABLAB_FOR_EACH_KIND(ABLAB_DECLARE)

namespace {

const std::vector<BenchmarkKind>& all_kinds() {
#define ABLAB_CALL(function) function(),
  static const std::vector k_kinds{ABLAB_FOR_EACH_KIND(ABLAB_CALL)};
  return k_kinds;
}

}  // namespace

const ExperimentFormat& experiment_format() {
  static const ExperimentFormat k_format([] {
    KindSyntaxes syntaxes;
    for (const BenchmarkKind& kind : all_kinds()) {
      syntaxes.push_back(&kind.syntax);
    }
    return syntaxes;
  }());
  return k_format;
}

const BenchmarkKind& benchmark_kind(const Experiment& experiment) {
  return *std::ranges::find(all_kinds(), experiment.bench.kind,
                            [](const BenchmarkKind& kind) { return kind.syntax.name; });
}

std::unique_ptr<Subject> make_subject(const Experiment& experiment) {
  // A command may be any project's, and only ggml projects have tiers.
  return traits_of(experiment.bench).runs_any_command && experiment.tiers.empty()
             ? std::make_unique<Subject>()
             : llama::make_subject(experiment);
}

}  // namespace ablab
