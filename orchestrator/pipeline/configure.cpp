#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "bench/harnesses.hpp"
#include "build/build_system.hpp"
#include "ggml/backends.hpp"
#include "git/history.hpp"
#include "git/lfs.hpp"
#include "git/trees.hpp"
#include "pipeline/cells.hpp"
#include "pipeline/isolation.hpp"
#include "pipeline/kinds.hpp"
#include "pipeline/sandboxing.hpp"
#include "record/kinds.hpp"
#include "source/releases.hpp"

namespace ablab {
namespace {

void check_targets(const cmake::Build& build, const Strings& targets) {
  Strings known{"all"};
  std::ranges::transform(build.project().targets, std::back_inserter(known), &cmake::Target::name);
  for (const std::string& target : targets) {
    if (!contains(known, target)) {
      throw InputError(fmt::format("build.targets names '{}', which '{}' does not have. {}", target,
                                   build.request().label, suggest(target, known)));
    }
  }
}

/// An arm's CMake options override the experiment's, which override the defaults.
Options merged_options(const ArmSpec& arm, const Experiment& experiment,
                       const BuildDefaults& defaults) {
  Options options = arm.cmake;
  options.insert(experiment.build.cmake.begin(), experiment.build.cmake.end());
  options.insert(defaults.options.begin(), defaults.options.end());
  // A run path relative to $ORIGIN keeps the build folder's name out of the binaries.
  options.insert({{"CMAKE_BUILD_TYPE", "Release"}, {"CMAKE_BUILD_RPATH_USE_ORIGIN", "ON"}});
  return options;
}

/// Returns the arm's Git LFS files whose content is available locally, and warns about the rest.
NamedFiles stored_lfs_files(const PinnedArm& arm, Warnings& warnings) {
  NamedFiles stored;
  Strings missing;
  for (const auto& [path, content] : git::find_lfs_files(*arm.upstream, arm.visible_tree)) {
    if (content.empty()) {
      missing.push_back(path);
    } else {
      stored[path] = content;
    }
  }
  if (!missing.empty()) {
    warnings.push_back(
        {"lfs-pointer",
         fmt::format("The sources have only Git LFS pointers for {}. If the build or the benchmark "
                     "reads them, run 'git lfs fetch' in a clone and give its path as the url.",
                     list_some(missing, 5))});
  }
  return stored;
}

/// Returns the build steps for a benchmark that is run by pytest, go test or cargo bench, if any.
/// These steps take priority over a Makefile in the tree.
std::optional<BuildSystem> system_for_harness(const Experiment& experiment, const ArmSpec& arm,
                                              const Strings& files) {
  const BuildSpec& spec = experiment.build;
  const BenchSpec& bench = experiment.bench;
  Strings command = arm.run.empty() ? bench.run : arm.run;
  append(command, bench.args);
  append(command, arm.args);
  // Without a --benchmark-* option, pytest may be testing what the project's own build system
  // produces. So that build system, if there is one, is not replaced.
  if (runs_pytest(command) &&
      (has_text(join(command, " "), " --benchmark-") ||
       !detect_build_system(files, spec.directory)) &&
      spec.run.empty() && key_for_cmake(experiment).empty()) {
    // Only a project with compiled modules needs setuptools.
    const bool has_modules = contains(files, (fs::path(spec.directory) / "setup.py").string()) &&
                             !search(join(files, "\n"), R"(\.(c|cc|cpp|pyx)$)").empty();
    return BuildSystem{
        spec.directory,
        {has_modules ? split_words("python3 setup.py build_ext --inplace") : k_no_build}};
  }
  const Strings recording = cmake::recording_command(command);
  const Strings folder = search(bench.command.directory, R"(\A(?:\{source\}/?(.*))?\z)");
  if (recording.empty() || !key_for_cmake(experiment).empty()) {
    return std::nullopt;
  }
  BuildSystem system{folder.empty() || folder[1].empty() ? spec.directory : folder[1], spec.run};
  // A command with parameters differs between launches, so it cannot be built in advance. Then go
  // test or cargo bench compiles the code when it is launched.
  system.commands.push_back(folder.empty() || !bench.params.empty() ? k_no_build : recording);
  return system;
}

/// Detects the build system from each arm's own tree, since it may change within a bisection.
BuildSystem build_system_of(const Experiment& experiment, const ArmSpec& arm_spec,
                            const PinnedArm& arm) {
  const BuildSpec& spec = experiment.build;
  const Strings files = git::list_files(*arm.clone, arm.visible_tree);
  const std::string place = spec.directory.empty() ? "" : " in " + spec.directory;
  if (!spec.directory.empty() && git::id_at(*arm.clone, arm.visible_tree, spec.directory).empty()) {
    throw cmake::BuildError(fmt::format("'{}' has no folder {}. Correct build.directory.",
                                        arm.record.name, spec.directory));
  }
  auto system = system_for_harness(experiment, arm_spec, files);
  if (!system) {
    system = spec.run.empty() ? detect_build_system(files, spec.directory)
                              : BuildSystem{spec.directory, spec.run};
  }
  if (!system) {
    throw cmake::BuildError(fmt::format(
        "'{}' has no single CMakeLists.txt, Cargo.toml, meson.build or Makefile{}. Name its folder "
        "in build.directory, or the command that builds it in build.run.",
        arm.record.name, place));
  }
  if (!system->commands.empty() && !traits_of(experiment.bench).runs_any_command) {
    throw cmake::BuildError(fmt::format(
        "'{}' has no CMakeLists.txt{}, so it has no {}. For another project, end 'review' with -- "
        "COMMAND, name that in .ablab.yaml, or set bench.kind to command.",
        arm.record.name, place, experiment.bench.kind));
  }
  if (const std::string key = key_for_cmake(experiment);
      !key.empty() && !system->commands.empty()) {
    throw cmake::BuildError(fmt::format(
        "'{}' has no CMakeLists.txt{}, which {} needs. Name its folder in build.directory.",
        arm.record.name, place, key));
  }
  for (Strings& words : system->commands) {
    words =
        fill_each(words, {{"arm", arm.record.name}, {"experiment", experiment.folder.string()}});
  }
  return *system;
}

/// `experiment` must already include the matrix entry's CMake options. Appends to `warnings`.
cmake::BuildRequest request_build(const PinnedExperiment& pinned, const Experiment& experiment,
                                  size_t index, const BuildDefaults& defaults,
                                  PipelineContext& context, Warnings& warnings) {
  const PinnedArm& arm = pinned.sources.arms()[index];
  const BuildSpec& spec = experiment.build;
  const BuildSystem system = build_system_of(experiment, experiment.arms[index], arm);
  return {.clone = *arm.clone,
          .commit = arm.record.commit,
          .excluded = pinned.sources.excluded(),
          .lfs_files = stored_lfs_files(arm, warnings),
          .tags = defaults.needs_git ? std::optional(git::nearest_tags(*arm.clone, arm.record.base,
                                                                       arm.upstream->tags()))
                                     : std::nullopt,
          .options = system.commands.empty()
                         ? merged_options(experiment.arms[index], experiment, defaults)
                         : Options{},
          .prelude = defaults.prelude,
          .targets = spec.targets.empty() ? defaults.targets : spec.targets,
          .timeout_s = spec.timeout_s,
          .sandbox = rules_for_builds(pinned.experiment, context),
          .directory = system.directory,
          .commands = system.commands,
          .compiler_cache = compiler_cache_for(pinned, arm.record, context.cache)};
}

/// Creates a Variant for each arm of a matrix entry. Appends the builds they need to `requests`.
MatrixEntryBuilds describe_entry(const MatrixEntry& matrix_entry, const PinnedExperiment& pinned,
                                 PipelineContext& context, const fs::path& logs,
                                 std::vector<cmake::BuildRequest>& requests, Warnings& warnings) {
  Experiment experiment = pinned.experiment;
  for (const auto& [name, value] : matrix_entry.cmake) {
    experiment.build.cmake[name] = value;
  }
  MatrixEntryBuilds entry{
      .name = matrix_entry.name,
      .cmake = experiment.build.cmake,
      .subject = make_subject(experiment),
      .logs = matrix_entry.name.empty() ? logs : logs / slug(matrix_entry.name)};
  const PipelineOptions& options = pinned.options;
  const std::vector<TreeReader> trees =
      options.reference_trees.empty() ? tree_readers(pinned.sources) : options.reference_trees;

  for (size_t index = 0; index < experiment.arms.size(); ++index) {
    ArmSpec arm = experiment.arms[index];
    if (!arm.release.empty()) {
      const BenchSpec& bench = experiment.bench;
      arm.prebuilt = provide_release(
          {experiment.releases, arm.release, traits_of(bench).runs_any_command ? "" : bench.kind},
          context.cache, context.log);
    }
    Variant& variant = entry.variants.emplace_back(
        Variant{.arm = arm,
                .changed_files = pinned.sources.arms()[index].changed_files,
                .sandbox = rules_for_launches(pinned.experiment, arm, context),
                .inherits_environment = !experiment.bench.line.empty()});
    variant.arm.env.insert(experiment.bench.env.begin(), experiment.bench.env.end());
    if (!arm.has_sources) {
      // An arm without sources is launched like a prebuilt arm with an empty folder.
      variant.arm.prebuilt = context.scratch.path() / "nothing";
      fs::create_directories(variant.arm.prebuilt);
    }
    if (!is_built(arm)) {
      continue;
    }
    const BuildDefaults defaults = entry.subject->build_defaults(arm, trees);
    append(entry.implied_differences, defaults.implied_differences);
    cmake::BuildRequest& request = requests.emplace_back(
        request_build(pinned, experiment, index, defaults, context, warnings));
    request.label = entry.name.empty() ? arm.name : fmt::format("{}, {}", arm.name, entry.name);
    request.log = entry.logs / fmt::format("build-{}.log", arm_file_name(pinned.run, index));
  }
  return entry;
}

/// Records every compiler that built the arm, and the CMake options common to all matrix entries.
void describe_builds(const std::vector<MatrixEntryBuilds>& entries, size_t arm, ArmRecord& record) {
  Strings versions;
  for (const MatrixEntryBuilds& entry : entries) {
    const std::optional<cmake::Build>& build = entry.variants[arm].build;
    if (!build) {
      return;
    }
    for (const auto& [language, compiler] : build->project().compilers) {
      // CMake reports no compiler version for a language that is enabled only in a subfolder.
      if (language != "ASM" && !compiler.version.empty()) {
        add_unique(versions, compiler.version);
      }
    }
    const Options& options = build->request().options;
    if (&entry == entries.data()) {
      record.cmake = options;
    }
    std::erase_if(record.cmake, [&](const auto& option) { return !contains(options, option); });
  }
  record.compiler = join(versions, " and ");
}

}  // namespace

ConfiguredBuilds configure(const PinnedExperiment& pinned, PipelineContext& context,
                           const fs::path& logs) {
  const Experiment& experiment = pinned.experiment;
  const std::optional<Cell>& only = pinned.options.only;
  // Constructing the pool rejects a nonexistent CPU in measure.cpus before the slow builds start.
  const CpuPool checked(experiment.measure.cpus);
  const double start_s = now_s();
  ConfiguredBuilds configured{.arms = pinned.run.arms, .journal = pinned.run};
  const auto warn = [&](const Warnings& warnings) {
    add_warnings(configured.journal, warnings, context.log);
  };
  std::vector<cmake::BuildRequest> requests;
  for (const MatrixEntry& entry :
       experiment.matrix.empty() ? std::vector<MatrixEntry>(1) : experiment.matrix) {
    if (Warnings warnings; !only || matrix_entry_of(*only) == entry.name) {
      configured.entries.push_back(
          describe_entry(entry, pinned, context, logs, requests, warnings));
      warn(warnings);
    }
  }
  const std::vector<cmake::Build> builds = open_builds(requests, context, pinned.options);
  auto next_build = builds.begin();
  for (MatrixEntryBuilds& entry : configured.entries) {
    for (Variant& variant : entry.variants) {
      if (is_built(variant.arm)) {
        variant.build = *next_build++;
        variant.source = variant.build->source();
        check_targets(*variant.build, experiment.build.targets);
      }
      variant.fill_environment(experiment);
    }
    entry.tiers = entry.subject->tiers(entry.variants);
    std::erase_if(entry.tiers, [&](const Tier& tier) { return only && tier.name != only->tier; });
    warn(pinned.options.reference_trees.empty() ? check_options_were_used(entry) : Warnings{});
    const ConfigurationDifferences found = compare_configurations(entry, pinned);
    append(configured.differences, found.differences);
    append(configured.undeclared_options, found.undeclared_options);
    warn(found.warnings);
    if (!pinned.options.brief) {
      warn(ggml::warn_of_untested_backends(experiment, entry.variants));
    }
    add_cells(configured.scope, entry, benchmark_kind(experiment).cells(experiment), pinned);
  }
  add_stage_time(configured.journal, "configure", start_s);
  for (size_t arm = 0; arm < configured.arms.size(); ++arm) {
    describe_builds(configured.entries, arm, configured.arms[arm]);
  }
  configured.scope.metrics = with_peak_memory(experiment.bench.metrics);
  warn(find_idle_predictions(describe_run(pinned, configured)));
  return configured;
}

}  // namespace ablab
