#include "bench/command.hpp"

#include <fmt/format.h>

#include "bench/command_keys.hpp"
#include "bench/complaints.hpp"
#include "bench/reachable_files.hpp"
#include "bench/self_timing.hpp"
#include "bench/suite.hpp"

namespace ablab {
namespace {

/// Passing more output than this through a pipe would noticeably add to a launch's time.
constexpr size_t k_max_timed_output_bytes = size_t{1} << 20U;
/// How many untimed launches collect an output that is too large for timed launches. StableOutput
/// needs three outputs to confirm a difference.
constexpr size_t k_untimed_outputs = 3;

std::vector<Cell> command_cells(const Experiment& experiment) {
  Strings programs;
  for (const ArmSpec& arm : experiment.arms) {
    const Strings& run = arm.run.empty() ? experiment.bench.run : arm.run;
    add_unique(programs, fs::path(run[0]).filename().string());
  }
  std::vector<Cell> cells;
  for (const Options& params : combinations(experiment.bench.params)) {
    cells.push_back({.test = programs.size() == 1 ? programs[0] : "command", .params = params});
  }
  return cells;
}

class CommandBenchmark : public PreparedBenchmark {
public:
  explicit CommandBenchmark(const BenchmarkSetup& setup)
      : PreparedBenchmark(setup),
        m_params(combinations(m_setup.experiment.bench.params)),
        m_setup_and_cleanup(m_setup, m_daemons),
        m_traces(m_setup, m_daemons) {
    m_findings.reads_sources = reads_source(m_setup.variants[0]);
    if (const Strings edited = edited_inputs(); !edited.empty()) {
      m_findings.warnings.push_back(
          {"benchmark-changed", fmt::format("The change edits {}, which the command is given, and "
                                            "each side reads its own. To give "
                                            "both the same, name it by its full path.",
                                            list_some(edited, 4))});
    }
    for (const Variant& variant : m_setup.variants) {
      m_findings.arms.push_back(prepare_arm(variant));
    }
    choose_metrics();
    set_cells(command_cells(m_setup.experiment), obstacle_to_turns());
    if (m_suite) {
      m_findings.output_remark = "a suite prints only its timings";
      m_findings.cells[0].first_repetition = FirstRepetition::warm;
      for (Cell& cell : m_findings.cells) {
        cell.pairs_in_layout = m_suite->pairs_in_layout();
      }
    }
  }

  std::vector<std::vector<size_t>> split(const PairPlan& plan) const override {
    return m_suite ? m_suite->split(plan.metrics) : PreparedBenchmark::split(plan);
  }

  Trial make_trial(const TrialRequest& request) override {
    const Variant& variant = m_setup.variants[request.arm];
    m_traces.expect_repeatable(own_params(request.cell));
    const CommandLaunch whole = m_suite ? m_suite->launch_for(request.arm, request.plan.metrics)
                                              .with_params(request.cell.params)
                                        : launch_of(variant, request.cell.params);
    StagedCommand staged = whole.stage(request.cell.tier, request.folder);
    // Allow all CPUs unless the plan is single-threaded, so we can see how many the program uses.
    staged.command.cpus = request.plan.single_threaded ? m_setup.cpus.pick(1) : m_setup.cpus.all();
    staged.command.discards_output = m_untimed_outputs.contains({request.plan.cell, request.arm});
    return {staged.command,
            [this, request, whole, verify = staged.verify](const TimedLaunch& timed,
                                                           Warnings& warnings) {
              verify(timed.finished);
              Launch launch{.repetitions_s = {timed.finished.wall_s},
                            .complaints = find_complaints(timed.finished)};
              if (m_suite) {
                m_suite->read(whole.cases_in(timed.finished, m_traces.item_names()),
                              request.plan.metrics, launch);
              } else {
                read_values(timed.finished, launch, warnings);
                launch.output = output_to_compare(request, timed.finished);
              }
              return launch;
            },
            nullptr,
            [whole, folder = request.folder](Command& command) {
              return whole.run_whole(command, folder);
            }};
  }

  std::vector<ArmInspection> inspect(const InspectionRequest& request) override {
    // A suite of several programs is not profiled, as one program's profile would be mistaken for
    // that of the whole suite.
    std::vector<ArmInspection> arms = m_suite && m_suite->has_several_programs()
                                          ? std::vector<ArmInspection>(m_setup.variants.size())
                                          : profile_launches(request);
    for (size_t arm = 0; arm < arms.size(); ++arm) {
      const std::string traced =
          m_traces.failure_of(m_setup.variants[arm], own_params(request.cell));
      arms[arm].failure = traced.empty() ? arms[arm].failure : traced;
    }
    return arms;
  }

  std::string find_conflict_in(const Cell& cell) override {
    return m_traces.find_shared_file(own_params(cell));
  }

private:
  static Options own_params(const Cell& cell) {
    Options params = cell.params;
    params.erase(k_matrix_parameter);
    return params;
  }

  /// The output to compare between the arms, if any. Capturing a large output would distort the
  /// timing, so after the first launch such output comes from a few extra, untimed launches.
  std::optional<std::string> output_to_compare(const TrialRequest& request,
                                               const ProcessResult& timed) {
    const BenchSpec& bench = m_setup.experiment.bench;
    const Variant& variant = m_setup.variants[request.arm];
    const std::pair key(request.plan.cell, request.arm);
    if (!m_untimed_outputs.contains(key)) {
      if (timed.out.size() > k_max_timed_output_bytes && !times_itself(bench)) {
        m_untimed_outputs[key] = 0;
      }
      return variant.without_own_folders(timed.out, request.folder);
    }
    bool is_compared = bench.output == "any";
    for (size_t arm = 1; arm < m_setup.variants.size(); ++arm) {
      is_compared |= must_agree(bench.output, request.cell, arm);
    }
    if (!is_compared || ++m_untimed_outputs[key] > k_untimed_outputs) {
      return std::nullopt;
    }
    const ScratchFolder folder(m_setup.scratch);
    const CommandLaunch launch = launch_of(variant, request.cell.params);
    ProcessResult untimed =
        launch.run_whole(launch.stage(request.cell.tier, folder.path()).command, folder.path());
    if (!untimed.ok()) {
      throw BadOutput(untimed.failure);
    }
    return variant.without_own_folders(std::move(untimed.out), folder.path());
  }

  /// Why the arms cannot take turns; empty if there is no known obstacle.
  std::string obstacle_to_turns() {
    if (loads_file(m_findings.arms,
                   R"(^lib(cuda(rt)?|amdhip64|ggml-(?!base|cpu|blas|rpc)\w+)\.so)")) {
      return k_gpu_keeps_running;
    }
    // Taking turns pauses the program, and the program's own timings would include the pauses.
    if (m_suite || times_itself(m_setup.experiment.bench)) {
      return "the program reports its own figures";
    }
    const bool has_steps_around = std::ranges::any_of(
        m_setup.variants, [&](const Variant& one) { return launch_of(one).has_steps_around(); });
    return has_steps_around ? "a command must run just before or after each launch" : "";
  }

  PreparedArm prepare_arm(const Variant& variant) {
    if (variant.source.empty() && reads_source(variant)) {
      throw InputError(fmt::format(
          "bench.run uses {{source}}, but '{}' is prebuilt and has none. Use {{build}}.",
          variant.arm.name));
    }
    PreparedArm arm{.arguments = launch_of(variant).arguments(),
                    .settings = launch_of(variant).settings()};
    const fs::path program = find_own_program(variant);
    const NamedFiles files = reachable_files(variant, program);
    for (const Tier& tier : m_setup.tiers) {
      const Strings unused = m_setup.stager->files_of_other_tiers(variant, program, tier.name);
      std::erase_if(arm.loaded_files[tier.name] = files, [&](const auto& file) {
        return contains(unused, file.second.filename().string());
      });
    }
    return arm;
  }

  void choose_metrics() {
    const BenchSpec& bench = m_setup.experiment.bench;
    if (may_name_cases(bench)) {
      m_traces.expect_repeatable(m_params[0]);
      m_suite = Suite::find(m_setup, m_traces, m_params[0], m_findings.warnings);
    }
    // A JSON path such as /results/0 must mean the same item in every arm. Launch the baseline
    // first, to record the name of its item 0.
    if (!search(join(transformed(bench.metrics, &Metric::json), "/") + "/", R"(/\d+/)").empty()) {
      m_traces.first_launches(m_setup.variants[0], m_params[0]);
    }
    if (m_suite) {
      m_findings.metrics = m_suite->metrics();
    } else if (bench.metrics.empty()) {
      if (may_name_cases(bench)) {
        refuse_self_timing(m_setup, m_traces, m_params[0]);
      }
      m_findings.metrics = {{"time", "s", Better::lower}};
    }
  }

  bool reads_source(const Variant& variant) const {
    return variant.is_built_in_tree() ||
           uses_placeholder(m_setup.experiment.bench, variant.arm, "source");
  }

  CommandLaunch launch_of(const Variant& variant, const Options& params) const {
    return {m_setup, variant, params, m_daemons};
  }

  CommandLaunch launch_of(const Variant& variant) const { return launch_of(variant, m_params[0]); }

  /// The path of the program that the variant runs; empty if a prepare command may create it.
  fs::path find_own_program(const Variant& variant) const {
    const std::string name = launch_of(variant).argv()[0];
    if (has_text(name, "/") && !is_inside(name, variant.folder()) &&
        launch_of(variant).has_steps_around()) {
      return {};
    }
    if (const auto program = find_program(name, variant.environment)) {
      return *program;
    }
    throw OperationError(fmt::format("'{}' has no program {}. {}", variant.arm.name, name,
                                     variant.arm.has_sources
                                         ? "One that was built is {build}/NAME in bench.run; check "
                                           "its name, and that the build makes it."
                                         : "Install it, or correct its path."));
  }

  /// The changed files that the command line names by a relative path.
  Strings edited_inputs() const {
    Strings edited;
    for (const Variant& variant : m_setup.variants) {
      const CommandLaunch launch = launch_of(variant);
      // The arguments of `go test` or `cargo bench` name source code, not inputs.
      for (const std::string& word :
           variant.recorded_programs().empty() ? launch.argv() : Strings{}) {
        const fs::path path = replace_pattern(word, R"(\A--?[\w-]+=)", "");
        for (const std::string& file : variant.changed_files) {
          if (path.is_relative() && word.find_first_of("./") != std::string::npos &&
              is_inside(variant.source / file, launch.directory() / path)) {
            add_unique(edited, file);
          }
        }
      }
    }
    return edited;
  }

  /// The files in the variant's source tree that its launches read. Its other files, such as source
  /// code and logs, cannot affect a launch.
  NamedFiles used_files_of_tree(const Variant& variant) {
    NamedFiles files;
    for (const Options& params : m_params) {
      const std::optional<NamedFiles> used = m_traces.used_sources(variant, params);
      if (!used && variant.is_built_in_tree()) {
        return files_below(variant.source, "");
      }
      files.merge(used.value_or(NamedFiles{}));
      // If the first cell reads nothing from the tree, the other cells are not worth tracing.
      if (files.empty()) {
        break;
      }
    }
    return files;
  }

  /// The source files that a CMake-built variant's launches may read, by their paths in the tree.
  NamedFiles reachable_sources(const Variant& variant, const fs::path& program) {
    if (reads_source(variant)) {
      return files_below(variant.source, "");
    }
    NamedFiles files = used_files_of_tree(variant);
    // Add the changed files that the command line names, even if tracing saw no read of them.
    for (const std::string& file : edited_inputs()) {
      if (fs::is_regular_file(variant.source / file)) {
        files[file] = variant.source / file;
      }
    }
    if (is_inside(program, variant.source)) {
      files[program.lexically_relative(variant.source).string()] = program;
    }
    m_findings.reads_sources |= !files.empty();
    return files;
  }

  void read_values(const ProcessResult& finished, Launch& launch, Warnings& warnings) {
    for (const Metric& metric : m_setup.experiment.bench.metrics) {
      const PrintedFigure figure = as_reading(
          read_metric(metric, finished, m_traces.item_names(), warnings), metric.name, metric.unit);
      launch.values.push_back(figure.value);
      launch.notations.push_back(figure.notation);
    }
    if (launch.values.empty()) {
      launch.values = {finished.wall_s};
    }
  }

  NamedFiles reachable_files(const Variant& variant, const fs::path& program) {
    NamedFiles files;
    if (variant.is_built_in_tree()) {
      files = used_files_of_tree(variant);
    } else {
      files = are_started_alike() ? NamedFiles{} : own_files(variant);
      for (const auto& [name, path] :
           variant.build ? reachable_sources(variant, program) : NamedFiles{}) {
        files["source/" + name] = path;
      }
    }
    if (!program.empty()) {
      add_outside_code(files, variant, program, launch_of(variant).placed(variant.command()),
                       m_setup.cache);
    }
    Strings distinct = words_of(variant);
    std::erase_if(distinct, [&](const std::string& word) {
      return std::ranges::all_of(
          m_setup.variants, [&](const Variant& other) { return contains(words_of(other), word); });
    });
    add_named_code(files, variant, distinct);
    return files;
  }

  /// The words in the variant's arguments and variables, split roughly as a shell would.
  Strings words_of(const Variant& variant) const {
    Strings texts = launch_of(variant).argv();
    texts.erase(texts.begin());
    for (const auto& variable : variant.environment) {
      texts.push_back(variable.second);
    }
    return split_words(replace_pattern(join(texts, " "), R"([;|&()<>"'`=])", " "));
  }

  /// Whether all arms run the same command line with the same variables, and use neither {build}
  /// nor {source}. If so, their builds cannot affect the launches.
  bool are_started_alike() const {
    const Variant& first = m_setup.variants[0];
    return !reads_source(first) &&
           !uses_placeholder(m_setup.experiment.bench, first.arm, "build") &&
           std::ranges::all_of(m_setup.variants, [&](const Variant& variant) {
             return launch_of(variant).argv() == launch_of(first).argv() &&
                    variant.environment == first.environment;
           });
  }

  /// The parameters of each cell of one tier.
  std::vector<Options> m_params;
  /// Must outlive m_setup_and_cleanup, so that bench.cleanup can stop the daemons gracefully.
  mutable Daemons m_daemons;
  SetupAndCleanup m_setup_and_cleanup;
  LaunchTraces m_traces;
  std::optional<Suite> m_suite;
  /// Has a key for each (cell, arm) whose timed launches discard their output. The value counts the
  /// requests for an untimed launch, so that those launches can be limited.
  std::map<std::pair<size_t, size_t>, size_t> m_untimed_outputs;
};

}  // namespace

BenchmarkKind command_kind() {
  return {command_syntax(), command_cells, prepare_as<CommandBenchmark>};
}

}  // namespace ablab
