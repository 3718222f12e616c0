#include "jobs/plan.hpp"

#include "pipeline/stages.hpp"
#include "platform/lock.hpp"
#include "store/result.hpp"

namespace ablab {

Plan plan_experiment(const Experiment& experiment, const Workspace& workspace) {
  // Configuring a build writes to the shared cache, so lock if any arm is built from source.
  std::optional<MachineLock> lock;
  if (std::ranges::any_of(experiment.arms, is_built)) {
    lock.emplace(workspace.cache.root(), workspace.observer);
  }
  PipelineContext context(workspace.cache, workspace.observer);
  const fs::path logs = workspace.cache.scratch() / "plan-logs";
  if (lock) {
    fs::remove_all(logs);
  }
  const PinnedExperiment pinned = pin(experiment, context);
  const ConfiguredBuilds configured = configure(pinned, context, logs);

  Plan plan{without_private_names(describe_run(pinned, configured)),
            std::vector<size_t>(experiment.arms.size())};
  for (const MatrixEntryBuilds& entry : configured.entries) {
    for (size_t arm = 0; arm < entry.variants.size(); ++arm) {
      const Variant& variant = entry.variants[arm];
      if (variant.build && !variant.build->has_built(entry.targets(variant))) {
        for (const cmake::Target* target : variant.build->needed_targets(entry.targets(variant))) {
          plan.sources_to_compile[arm] += target->compiled_sources;
        }
      }
    }
  }
  return plan;
}

}  // namespace ablab
