#include "jobs/plan.hpp"

#include "pipeline/stages.hpp"
#include "platform/lock.hpp"

namespace ablab {

Plan plan_experiment(const Experiment& experiment, const Workspace& workspace) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  PipelineContext context(workspace.cache, workspace.observer);
  const fs::path logs = workspace.cache.scratch() / "plan-logs";
  fs::remove_all(logs);
  const ConfiguredExperiment configured = configure(pin(experiment, context), context, logs);

  Plan plan{configured.run, std::vector<size_t>(experiment.arms.size())};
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
