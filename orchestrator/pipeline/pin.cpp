#include "llama/subject.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/stages.hpp"
#include "store/privacy.hpp"

namespace ablab {

PinnedExperiment pin(const Experiment& experiment, PipelineContext& context,
                     PipelineOptions options) {
  const double start_s = now_s();
  Sources sources(experiment, std::bind_front(llama::unneeded_paths, experiment),
                  context.upstreams);
  Run run{.name = experiment.name,
          .started = utc_now("%Y-%m-%dT%H:%M:%SZ"),
          .version = ABLAB_VERSION,
          .machine = describe_machine(),
          .predictions = experiment.predictions,
          .measure = experiment.measure,
          .kind = experiment.bench.kind,
          .matrix = experiment.matrix,
          .job = experiment.job.name,
          .secrets = secrets_of(experiment)};
  run.builds_nothing = std::ranges::none_of(experiment.arms, &ArmSpec::has_sources);
  run.is_sandboxed = experiment.sandbox.is_enabled;
  sources.describe(run);
  for (size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    run.arms.push_back(sources.arms()[arm].record);
    run.arms.back().diff = options.brief ? "" : sources.diff(arm);
  }
  run.fingerprint = fingerprint(sources.resolved(), run);

  PinnedExperiment pinned{{sources.resolved(), std::move(options), std::move(sources), run}};
  pinned.warn(std::exchange(pinned.run.warnings, {}), context.log);
  pinned.time_stage("sources", start_s);
  return pinned;
}

}  // namespace ablab
