#include "pipeline/rig.hpp"

#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "bench/command.hpp"
#include "git/patch.hpp"
#include "git/trees.hpp"
#include "git/worktree.hpp"
#include "llama/bench_driver.hpp"
#include "llama/server_driver.hpp"
#include "llama/tiered_command.hpp"
#include "pipeline/checks.hpp"
#include "pipeline/isolation.hpp"

namespace ablab {
namespace {

std::unique_ptr<Driver> make_driver(const Bench& bench) {
  switch (bench.experiment.bench.kind) {
    case BenchKind::llama_bench:
      return llama::make_bench_driver(bench);
    case BenchKind::llama_server:
      return llama::make_server_driver(bench);
    case BenchKind::command:
      break;
  }
  return bench.experiment.tiers.empty() ? std::make_unique<CommandDriver>(bench)
                                        : llama::make_tiered_command_driver(bench);
}

Experiment under(Experiment experiment, const MatrixEntry& entry) {
  for (const auto& [name, value] : entry.cmake) {
    experiment.build.cmake[name] = value;
  }
  return experiment;
}

void check_targets(const cmake::Build& build) {
  Strings known{"all"};
  std::ranges::transform(build.project().targets, std::back_inserter(known), &cmake::Target::name);
  for (const std::string& target : build.request().targets) {
    if (!contains(known, target)) {
      throw InputError(fmt::format("build.targets names '{}', which '{}' does not have. {}", target,
                                   build.request().arm, suggest(target, known)));
    }
  }
}

std::string compiler_name(const cmake::Project& project) {
  Strings versions;
  for (const auto& [language, compiler] : project.compilers) {
    if (language != "ASM") {
      add_unique(versions, compiler.version);
    }
  }
  return join(versions, " and ");
}

void review_cache_use(const cmake::CacheUse& use, Warnings& warnings) {
  if (use.refusals.size() > use.reused + use.compiled) {
    Strings reasons;
    for (const std::string& reason : use.refusals) {
      add_unique(reasons, reason);
    }
    add_unique(warnings,
               {"compiler-cache-unused",
                fmt::format("ccache is on but could not cache this build: {}. The result "
                            "is right, but every build will be slow until that is mended.",
                            join(reasons, ", "))});
  }
}

}  // namespace

Rig::Rig(const Experiment& experiment, MatrixEntry entry, git::Upstreams& upstreams, Cache& cache,
         Observer& observer, LabOptions options)
    : m_entry(std::move(entry)),
      m_experiment(under(experiment, m_entry)),
      m_options(std::move(options)),
      m_cache(cache),
      m_observer(observer),
      m_cpus(m_experiment.measure.cpus),
      m_scratch(cache.scratch()),
      m_driver(make_driver(bench())),
      m_sources(m_experiment, m_driver->excluded_paths(), upstreams),
      m_run{.name = m_experiment.name,
            .started = utc_now("%Y-%m-%dT%H:%M:%SZ"),
            .version = ABLAB_VERSION,

            .machine = describe_machine(),

            .predictions = m_experiment.predictions,
            .measure = m_experiment.measure,
            .kind = m_experiment.bench.kind,
            .job = m_experiment.job.name} {
  m_sources.describe(m_run);
  list_metrics();
  for (size_t index = 0; index < m_experiment.arms.size(); ++index) {
    const PinnedArm& pinned = m_sources.arms()[index];
    m_run.arms.push_back(pinned.record);
    m_run.arms.back().diff = m_options.brief ? "" : m_sources.diff(index);
    m_arms.push_back({.spec = m_experiment.arms[index], .changed_files = pinned.changed_files});
  }
  finish_stage("sources", m_made_s);
}

void Rig::configure(const fs::path& worktrees, const fs::path& logs) {
  const double start_s = now_s();
  for (size_t index = 0; index < m_arms.size(); ++index) {
    if (const git::Repository* clone = m_sources.arms()[index].clone) {
      fs::path& source = m_arms[index].source;
      source = worktrees / fmt::format("{}-{}", slug(m_run.name), arm_file_name(m_run, index));
      // A worktree that has lost its link cannot be told from somebody's own folder.
      while (!git::can_hold_worktree(source)) {
        source += "+";
      }
      git::check_out(*clone, m_run.arms[index].commit, m_sources.excluded(), source);
    }
  }
  finish_stage("checkout", start_s);
  const double checked_out_s = now_s();

  m_recipe = m_options.recipes.empty() ? m_driver->recipe() : m_options.recipes.at(m_entry.name);
  for (size_t index = 0; index < m_arms.size(); ++index) {
    if (!m_arms[index].source.empty()) {
      configure_arm(index, logs);
    }
  }
  m_run.tiers = m_driver->select_tiers();
  if (m_options.only) {
    std::erase_if(m_run.tiers, [&](const Tier& tier) { return tier.name != m_options.only->tier; });
  }
  list_cells();
  check_configurations();
  finish_stage("configure", checked_out_s);
}

void Rig::check_configurations() {
  if (m_options.recipes.empty()) {
    check_options_were_used(bench(), m_run);
  }
  Strings implied;
  if (std::ranges::any_of(m_arms, [&](const Arm& arm) { return arm.build && !is_modular(arm); })) {
    implied = m_recipe.follow_modular;
    for (const auto& option : m_recipe.modular) {
      implied.push_back(option.first);
    }
  }
  const Strings undeclared = compare_configurations(bench(), *m_driver, implied, m_run);
  if (undeclared.empty()) {
    return;
  }
  if (!m_options.across_commits) {
    throw Refusal(fmt::format(
        "the arms are configured differently, and no arm declares it:\n  {}\nSet each in "
        "build.cmake to make the arms agree, or name it in build.allow if it is part of the "
        "change.",
        join(undeclared, "\n  ")));
  }
  m_run.warnings.push_back(
      {"configuration-differs",
       fmt::format(
           "The commits are configured differently: {}. Set that in build.cmake to look past it.",
           list_some(undeclared, 6))});
}

bool Rig::is_modular(const Arm& arm) const {
  return !m_recipe.modular.empty() && !m_recipe.rules_out_modular(arm.spec.cmake);
}

void Rig::configure_arm(size_t index, const fs::path& logs) {
  Arm& arm = m_arms[index];
  const PinnedArm& pinned = m_sources.arms()[index];
  // The first to name an option wins.
  Options options = arm.spec.cmake;
  options.insert(m_experiment.build.cmake.begin(), m_experiment.build.cmake.end());
  options.insert(m_recipe.options.begin(), m_recipe.options.end());
  options.merge(is_modular(arm) ? Options(m_recipe.modular) : Options{});
  options.insert({{"CMAKE_BUILD_TYPE", "Release"}, {"CMAKE_BUILD_RPATH_USE_ORIGIN", "ON"}});

  const Strings& targets = m_experiment.build.targets;
  const cmake::Build& build = arm.build.emplace(
      make_build({.arm = m_entry.name.empty() ? arm.spec.name
                                              : fmt::format("{}, {}", arm.spec.name, m_entry.name),
                  .worktree = arm.source,
                  .tree = pinned.visible_tree,

                  .options = options,
                  .prelude = m_recipe.prelude,
                  .targets = targets.empty() ? m_recipe.targets : targets,
                  .cpu = hash_parts({m_run.machine.cpu, join(cpu_flags(), " ")}),
                  .log = logs / fmt::format("build-{}.log", arm_file_name(m_run, index)),
                  .timeout_s = m_experiment.build.timeout_s},
                 *pinned.clone));
  if (!targets.empty()) {
    check_targets(build);
  }
  m_run.arms[index].cmake = options;
  m_run.arms[index].compiler = compiler_name(build.project());
}

cmake::Build Rig::make_build(cmake::BuildRequest request, const git::Repository& clone) {
  request.file_names = hash_parts(git::list_files(clone, request.tree));
  cmake::Build build(std::move(request), m_cache.builds(),
                     {m_cache.objects(), m_cache.objects_limit_bytes()}, m_observer);
  m_cache.use(build.root());
  return build;
}

Arm Rig::patched_copy(size_t index, const std::vector<Change>& patches, bool built,
                      const fs::path& logs) {
  const git::Repository& clone = *m_sources.arms()[index].clone;
  std::string tree = m_run.arms[index].tree;
  for (const Change& patch : patches) {
    tree = git::patch_tree(clone, tree, patch, m_sources.excluded());
  }
  Arm copy{.spec = m_arms[index].spec, .source = scratch() / "checked"};
  git::check_out(clone, clone.make_commit(tree, {m_run.arms[index].commit}, "ablab: check"),
                 m_sources.excluded(), copy.source);
  if (built) {
    cmake::BuildRequest request = m_arms[index].build->request();
    request.worktree = copy.source;
    request.tree = git::without_paths(clone, tree, m_sources.excluded());
    request.log = logs / "checks.log";
    // A patch that the arm has already changes nothing, and the arm's own build serves.
    if (request.tree == m_arms[index].build->request().tree) {
      return m_arms[index];
    }
    copy.build.emplace(make_build(request, clone))
        .compile(m_driver->tier_targets(index, m_run.tiers));
  }
  return copy;
}

void Rig::check(const fs::path& logs) {
  if (m_experiment.checks.empty()) {
    return;
  }
  const double start_s = now_s();
  const auto patch_arm = [&](size_t index, const std::vector<Change>& patches, bool built) {
    return patched_copy(index, patches, built, logs);
  };
  run_checks(bench(), *m_driver, patch_arm, scratch(), logs / "checks.log", m_run);
  finish_stage("checks", start_s);
}

void Rig::list_metrics() {
  m_run.metrics = m_driver->metrics();
  m_run.metrics.push_back({k_peak_memory, "MiB", Better::lower, true});
}

void Rig::list_cells() {
  m_run.cells.clear();
  Strings reasons;
  for (const Tier& tier : m_run.tiers) {
    if (tier.skipped.empty()) {
      append(m_run.cells, m_driver->cells(tier.name));
    } else {
      reasons.push_back(fmt::format("  {}: {}", tier.name, tier.skipped));
    }
  }
  for (Cell& cell : m_run.cells) {
    if (!m_entry.name.empty()) {
      cell.params[k_matrix_parameter] = m_entry.name;
    }
  }
  if (m_options.only) {
    std::erase_if(m_run.cells,
                  [&](const Cell& cell) { return !same_workload(cell, *m_options.only); });
  }
  if (m_run.cells.empty()) {
    throw Refusal(
        fmt::format("no tier can run:\n{}\nName other tiers, or remove 'tiers' to use "
                    "all that can.",
                    join(reasons, "\n")));
  }
}

size_t Rig::sources_to_compile(size_t arm) const {
  const auto& build = m_arms[arm].build;
  size_t count = 0;
  if (build && !build->has_built(m_driver->tier_targets(arm, m_run.tiers))) {
    for (const cmake::Target* target :
         build->needed_targets(m_driver->tier_targets(arm, m_run.tiers))) {
      count += target->compiled_sources;
    }
  }
  return count;
}

void Rig::build() {
  for (size_t index = 0; index < m_arms.size(); ++index) {
    Arm& arm = m_arms[index];
    if (!arm.build) {
      continue;
    }
    const double start_s = now_s();
    const Strings targets = m_driver->tier_targets(index, m_run.tiers);
    const bool built_before = arm.build->has_built(targets);
    m_observer.note(
        fmt::format(fmt::runtime(built_before ? "'{}' was built before" : "building '{}'"),
                    arm.build->request().arm));
    const cmake::CacheUse use = arm.build->compile(targets);
    if (use.compiled + use.reused > 0) {
      m_observer.note(fmt::format("compiled {} and reused {} in {}",
                                  count_of(use.compiled, "source"), use.reused,
                                  format_duration(now_s() - start_s)));
    }
    review_cache_use(use, m_run.warnings);
    finish_stage(fmt::format("build '{}'", arm.spec.name), start_s);
  }
}

void Rig::prepare(const fs::path& logs) {
  const double start_s = now_s();
  m_driver->prepare(m_run, scratch(), logs / "probes.log");
  list_metrics();
  list_cells();
  for (Cell& cell : m_run.cells) {
    cell.no_turns = m_driver->why_no_turns();
  }
  identify_code(bench(), *m_driver, m_run);
  if (!m_options.brief) {
    list_changed_code(bench(), *m_driver, m_run);
  }
  finish_stage("prepare", start_s);
}

void Rig::finish_stage(const std::string& name, double start_s) {
  m_run.stage_times.push_back({name, now_s() - start_s});
}

std::string arm_file_name(const Run& run, size_t arm) {
  const auto safe_name = [](const ArmRecord& record) { return slug(record.name); };
  const std::string name = safe_name(run.arms[arm]);
  return std::ranges::count(run.arms, name, safe_name) == 1 ? name
                                                            : fmt::format("{}.{}", name, arm + 1);
}

}  // namespace ablab
