#include "pipeline/kinds.hpp"

#include "bench/command.hpp"
#include "ggml/ops_kind.hpp"
#include "llama/bench_kind.hpp"
#include "llama/server_kind.hpp"
#include "llama/subject.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

/// The first kind is the default.
const std::vector<BenchmarkKind>& all_kinds() {
  static const std::vector k_kinds{llama::bench_kind(), command_kind(), llama::server_kind(),
                                   ggml::backend_ops_kind()};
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
  // An arbitrary command may belong to any project. Treat the project as llama.cpp only if the
  // experiment lists `tiers`, which are llama.cpp's CPU variants.
  return traits_of(experiment.bench).runs_any_command && experiment.tiers.empty()
             ? std::make_unique<Subject>()
             : llama::make_subject(experiment);
}

}  // namespace ablab
