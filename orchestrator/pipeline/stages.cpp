#include "pipeline/stages.hpp"

#include <fmt/format.h>

#include "git/trees.hpp"
#include "record/names.hpp"

namespace ablab {

std::string MatrixEntryBuilds::label(const std::string& text) const {
  return name.empty() ? text : fmt::format("{} ({})", text, name);
}

const PreparedEntry& PreparedExperiment::entry_of(const Cell& cell) const {
  return *std::ranges::find(entries, matrix_entry_of(cell), &PreparedEntry::name);
}

PreparedExperiment make_ready(const PinnedExperiment& pinned, PipelineContext& context,
                              const fs::path& logs) {
  return prepare(pinned, build(configure(pinned, context, logs), context), context);
}

Run describe_run(const PinnedExperiment& pinned, const ConfiguredBuilds& builds) {
  Run run = pinned.run;
  run.arms = builds.arms;
  run.build_differences = builds.differences;
  run.set_part(builds.scope);
  run.set_part(builds.journal);
  return run;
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
