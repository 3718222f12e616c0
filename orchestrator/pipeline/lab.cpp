#include "pipeline/lab.hpp"

#include <fmt/format.h>

#include "analysis/checks.hpp"
#include "analysis/predictions.hpp"
#include "pipeline/matrix.hpp"
#include "record/names.hpp"
#include "store/privacy.hpp"

namespace ablab {
namespace {

void review_controls(Run& run) {
  if (std::ranges::all_of(run.cells, &Cell::is_all_controls)) {
    run.warnings.push_back(
        {"all-controls",
         "Every row is a control: the arms load identical code with the same "
         "settings, so this measures only noise. Check that the change is in code "
         "that gets compiled for these tiers, and that a command names {build}."});
  }
}

fs::path logs_of(const Rig& rig, const fs::path& logs) {
  return rig.entry().name.empty() ? logs : logs / slug(rig.entry().name);
}

}  // namespace

Lab::Lab(Experiment experiment, git::Upstreams& upstreams, Cache& cache, Observer& observer,
         const LabOptions& options)
    : m_experiment(std::move(experiment)),
      m_cache(cache),
      m_observer(observer),
      m_across_commits(options.across_commits) {
  for (const MatrixEntry& entry :
       m_experiment.matrix.empty() ? std::vector<MatrixEntry>(1) : m_experiment.matrix) {
    if (!options.only || matrix_entry_of(*options.only) == entry.name) {
      m_rigs.emplace_back(m_experiment, entry, upstreams, cache, observer, options);
    }
  }
  in_each_rig([](Rig& /*rig*/) {});
}

void Lab::in_each_rig(const std::function<void(Rig&)>& stage) {
  std::vector<std::pair<MatrixEntry, const Run*>> parts;
  for (Rig& rig : m_rigs) {
    stage(rig);
    parts.emplace_back(rig.entry(), &rig.run());
  }
  Run run = merge_matrix(parts);
  run.id = m_run.id;
  run.fingerprint = m_run.fingerprint;
  run.secrets = secrets_of(m_experiment);
  if (!run.cells.empty()) {
    append(run.warnings, find_idle_predictions(run));
  }
  if (!run.cells.empty() && !run.cells[0].identities.empty()) {
    review_controls(run);
    append(run.warnings, review_predictions(run));
  }
  for (const Warning& warning : run.warnings) {
    if (!contains(m_run.warnings, warning)) {
      m_observer.warn(warning.message);
    }
  }
  m_run = std::move(run);
}

void Lab::configure(const fs::path& worktrees, const fs::path& logs) {
  in_each_rig([&](Rig& rig) { rig.configure(worktrees, logs_of(rig, logs)); });
}

void Lab::build() {
  in_each_rig(&Rig::build);
}

void Lab::prepare(const fs::path& logs) {
  in_each_rig([&](Rig& rig) { rig.prepare(logs_of(rig, logs)); });
}

bool Lab::check(const fs::path& logs) {
  in_each_rig([&](Rig& rig) { rig.check(logs); });
  const Warnings unmet = check_warnings(m_run);
  for (const Warning& warning : unmet) {
    m_observer.warn(warning.message);
  }
  return unmet.empty();
}

size_t Lab::sources_to_compile(size_t arm) const {
  size_t count = 0;
  for (const Rig& rig : m_rigs) {
    count += rig.sources_to_compile(arm);
  }
  return count;
}

std::optional<cmake::ObjectsBySource> Lab::objects_by_source() const {
  if (m_rigs[0].driver().reads_sources()) {
    return std::nullopt;
  }
  cmake::ObjectsBySource all;
  for (const Rig& rig : m_rigs) {
    for (const Arm& arm : rig.arms()) {
      cmake::add_objects_by_source(arm.build.value(), all);
    }
  }
  return all;
}

Experiment Lab::resolved() const {
  Experiment experiment = sources().resolved();
  experiment.build = m_experiment.build;
  experiment.bench = m_experiment.bench;
  for (const BuildDifference& difference : m_run.build_differences) {
    const Strings name = search(difference.subject, R"(\A(?:option|compiler) (\S+))");
    if (m_across_commits && !name.empty()) {
      add_unique(experiment.build.allow, name[1]);
    }
  }
  return experiment;
}

std::map<std::string, Recipe> Lab::recipes() const {
  std::map<std::string, Recipe> all;
  for (const Rig& rig : m_rigs) {
    all[rig.entry().name] = rig.recipe();
  }
  return all;
}

Driver& Lab::driver_for(const Cell& cell) {
  return std::ranges::find(m_rigs, matrix_entry_of(cell),
                           [](const Rig& rig) { return rig.entry().name; })
      ->driver();
}

}  // namespace ablab
