#include "llama/line.hpp"
#include "llama/subject.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/sandboxing.hpp"
#include "store/secrets.hpp"

namespace ablab {

PinnedExperiment pin(const Experiment& experiment, PipelineContext& context,
                     PipelineOptions options) {
  const double start_s = now_s();
  Sources sources(experiment, std::bind_front(llama::unneeded_paths, experiment),
                  context.upstreams);
  Experiment resolved = sources.resolved();
  confine_foreign_code(resolved.sandbox, sources.foreign_code(), context.log);
  refuse_projects_paths(resolved);
  Run run{RunRequest{.name = experiment.name,
                     .started = utc_now("%Y-%m-%dT%H:%M:%SZ"),
                     .version = ABLAB_VERSION,
                     .machine = describe_machine(),
                     .predictions = experiment.predictions,
                     .measure = experiment.measure,
                     .kind = experiment.bench.kind,
                     .matrix = experiment.matrix,
                     .job = experiment.job.name,
                     .builds_nothing = std::ranges::none_of(experiment.arms, &ArmSpec::has_sources),
                     .is_sandboxed = resolved.sandbox.is_enabled,
                     .line = without_keys(llama::line_with_variables(experiment.bench)),
                     .secrets = secrets_of(experiment)}};
  sources.describe(run);
  for (size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    run.arms.push_back(sources.arms()[arm].record);
    run.arms.back().diff = options.brief ? "" : sources.diff(arm);
  }
  run.fingerprint = fingerprint(resolved, run);
  add_warnings(run, std::exchange(run.warnings, {}), context.log);
  add_stage_time(run, "sources", start_s);
  return {std::move(resolved), std::move(options), std::move(sources), std::move(run)};
}

}  // namespace ablab
