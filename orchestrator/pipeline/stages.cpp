#include "pipeline/stages.hpp"

#include <fmt/format.h>

#include "git/trees.hpp"

namespace ablab {

std::string MatrixEntryBuilds::label(const std::string& text) const {
  return name.empty() ? text : fmt::format("{} ({})", text, name);
}

void PipelineState::warn(const Warnings& warnings, Observer& observer) {
  for (const Warning& warning : warnings) {
    if (!contains(run.warnings, warning)) {
      run.warnings.push_back(warning);
      observer.warn(warning.message);
    }
  }
}

void PipelineState::time_stage(const std::string& name, double start_s) {
  run.stage_times.push_back({name, now_s() - start_s});
}

PreparedExperiment make_ready(PinnedExperiment pinned, PipelineContext& context,
                              const fs::path& logs) {
  return prepare(build(configure(std::move(pinned), context, logs), context), context);
}

std::vector<TreeReader> tree_readers(const Sources& sources) {
  std::vector<TreeReader> readers;
  for (const PinnedArm& arm : sources.arms()) {
    if (arm.clone != nullptr) {
      readers.emplace_back([clone = *arm.clone, tree = arm.visible_tree](const std::string& path) {
        return git::read_blob(clone, git::id_at(clone, tree, path)).value_or("");
      });
    }
  }
  return readers;
}

std::vector<cmake::Build> open_builds(const std::vector<cmake::BuildRequest>& requests,
                                      PipelineContext& context, const PipelineOptions& options) {
  Cache& cache = context.cache;
  const std::string batch = fmt::format("{} #{};", context.id, ++context.batches);
  std::vector<cmake::Build> builds = cmake::Build::open_together(
      requests, cache.builds(), {batch, options.only_steers ? context.id : batch}, context.log);
  for (const cmake::Build& build : builds) {
    cache.use(build.root());
  }
  return builds;
}

}  // namespace ablab
