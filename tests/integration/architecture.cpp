// The rules of docs/architecture.md that a change could break unnoticed.

#include "pipeline/kinds.hpp"
#include "pipeline/measure.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

template <typename Builds>
constexpr bool k_can_prepare = std::is_invocable_v<decltype(prepare), const PinnedExperiment&,
                                                   const Builds&, PipelineContext&>;

// Each stage needs the one before it, and leaves its inputs as they are.
static_assert(std::is_invocable_v<decltype(build), const ConfiguredBuilds&, PipelineContext&>);
static_assert(!std::is_invocable_v<decltype(build), PinnedExperiment, PipelineContext&>);
static_assert(k_can_prepare<CompiledBuilds> && !k_can_prepare<ConfiguredBuilds>);
static_assert(!std::is_constructible_v<OpenResult, PinnedExperiment&, ResultFolder>);

Experiment parse_in(const Sandbox& box, const std::string& yaml) {
  return experiment_format().parse({yaml, box.path("e.yaml"), {box.path(), box.path("home")}});
}

}  // namespace

TEST_CASE("the build refuses an include from a folder that is not below") {
  const Sandbox box;
  const Strings check{"cmake", "-DROOT=" + box.path("code").string(), "-P",
                      ABLAB_SOURCE_DIR "/orchestrator/layers.cmake"};
  box.write("code/jobs/run.cpp", "#include \"jobs/run.hpp\"\n#include \"exec/process.hpp\"\n");
  CHECK(box.run_program(check).code == 0);
  box.write("code/report/text.cpp", "#include \"platform/files.hpp\"\n");
  const Reply refused = box.run_program(check);
  CHECK(refused.code != 0);
  check_mentions(refused.err, {"report/text.cpp must not include platform/"});
}

TEST_CASE("an experiment's digest follows its values and not its text") {
  const Sandbox box;
  const auto digest = [&](const std::string& more) {
    return experiment_format().digest(
        parse_in(box, "upstream: {url: 'https://example.org/a'}\nchange: {apply: pr/1}\n" + more));
  };
  // Stored runs resume only while this holds, whatever keys are added.
  CHECK(digest("") == "2f84d15b99a095fb4610ee35618a0f9ab323e4e6a8f8ef7343d75bd4da0b427f");
  CHECK(digest("measure: {margin: 1.0%, seed: 1, budget: 2h}\nbench: {kind: llama-bench}") ==
        digest(""));
  CHECK(digest("build: {cmake: {A: x, B: y}}") == digest("build:\n cmake: {B: 'y', A: x}"));
  CHECK(digest("measure: {margin: 2%}") != digest(""));
  CHECK(digest("bench: {tests: tg64}") != digest(""));
}

}  // namespace ablab::test
