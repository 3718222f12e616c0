// `kind: command`: any program, timed by ablab or read from its output.
#include <fmt/format.h>

#include "bench/benchmark.hpp"
#include "bench/command_keys.hpp"
#include "bench/command_launch.hpp"
#include "bench/complaints.hpp"
#include "bench/numbers.hpp"
#include "bench/reachable_files.hpp"
#include "exec/file_use.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cases = 1000;
/// To pass more through a pipe takes a time that would show in that of the launch.
constexpr size_t k_max_timed_output_bytes = size_t{1} << 20U;
/// As many as StableOutput needs to be sure of a difference that every launch shows.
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
        m_suite(settings_of<CommandSettings>(m_setup.experiment.bench).suite),
        m_params(combinations(m_setup.experiment.bench.params)),
        m_setup_and_cleanup(m_setup) {
    m_findings.reads_sources = reads_source(m_setup.variants[0]);
    m_findings.output_remark = m_suite ? "a suite prints only its timings" : "";
    for (const Variant& variant : m_setup.variants) {
      m_findings.arms.push_back(prepare_arm(variant));
    }
    set_cells(command_cells(m_setup.experiment), obstacle_to_turns());
    m_findings.metrics = metrics(m_findings.warnings);
  }

  Trial make_trial(const TrialRequest& request) override {
    const Variant& variant = m_setup.variants[request.arm];
    const CommandLaunch whole(m_setup, variant, request.cell.params);
    StagedCommand staged = whole.stage(request.cell.tier, request.folder);
    // Whole launches are not confined, so they show how many CPUs the program really wants.
    staged.command.cpus = request.plan.single_threaded ? m_setup.cpus.pick(1) : m_setup.cpus.all();
    staged.command.discards_output = m_untimed_outputs.contains({request.plan.cell, request.arm});
    return {staged.command,
            [this, request, verify = staged.verify](const TimedLaunch& timed, Warnings& warnings) {
              verify(timed.finished);
              Launch launch{.repetitions_s = {timed.finished.wall_s},
                            .complaints = find_complaints(timed.finished)};
              read_values(timed.finished, m_findings.metrics, launch, warnings);
              if (!m_suite) {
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
    std::vector<ArmInspection> arms = profile_launches(request);
    for (size_t arm = 0; arm < arms.size(); ++arm) {
      const auto traced = m_failures.find({m_setup.variants[arm].arm.name, index_of(request.cell)});
      arms[arm].failure = traced == m_failures.end() ? arms[arm].failure : traced->second;
    }
    return arms;
  }

  std::string find_conflict_in(const Cell& cell) override {
    const bool has_real_files = std::ranges::any_of(m_setup.variants, [&](const Variant& one) {
      return !one.arm.has_sources || !launch_of(one).directory().empty();
    });
    return has_real_files ? shared_file_in(index_of(cell)) : "";
  }

private:
  size_t index_of(const Cell& cell) const {
    Options params = cell.params;
    params.erase(k_matrix_parameter);
    return std::ranges::find(m_params, params) - m_params.begin();
  }

  /// Once an arm has printed much, its timed launches discard their output, and a few launches
  /// that are not timed give it instead.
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
    const CommandLaunch launch(m_setup, variant, request.cell.params);
    ProcessResult untimed =
        launch.run_whole(launch.stage(request.cell.tier, folder.path()).command, folder.path());
    if (!untimed.ok()) {
      throw BadOutput(untimed.failure);
    }
    return variant.without_own_folders(std::move(untimed.out), folder.path());
  }

  /// Why the arms may not run at the same time; empty if nothing is known against it.
  std::string obstacle_to_turns() {
    if (loads_file(m_findings.arms,
                   R"(^lib(cuda(rt)?|amdhip64|ggml-(?!base|cpu|blas|rpc)\w+)\.so)")) {
      return k_gpu_keeps_running;
    }
    if (times_itself(m_setup.experiment.bench)) {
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

  /// A suite's metrics are the cases that every arm prints in a first launch.
  std::vector<Metric> metrics(Warnings& warnings) const {
    const BenchSpec& bench = m_setup.experiment.bench;
    if (!m_suite) {
      return times_itself(bench) ? bench.metrics
                                 : std::vector<Metric>{{"time", "s", Better::lower}};
    }
    Strings names;
    std::map<std::string, size_t> arms_with;
    std::vector<SuiteReport> reports;
    for (const Variant& variant : m_setup.variants) {
      for (const auto& one : reports.emplace_back(probe_cases(variant)).times) {
        if (++arms_with[one.first] == 1) {
          names.push_back(one.first);
        }
      }
    }
    Strings broken;
    for (size_t arm = 0; arm < reports.size(); ++arm) {
      for (const auto& [name, message] : reports[arm].errors) {
        if (arms_with[name] > 0) {
          throw OperationError(printable(fmt::format(
              "the case {} fails in '{}' but not in every arm: {}. Mend it, or leave it out with "
              "--benchmark_filter.",
              name, m_setup.variants[arm].arm.name, message)));
        }
        add_unique(broken, fmt::format("{} ({})", name, message));
      }
    }
    if (!broken.empty()) {
      warnings.push_back({"case-failed", fmt::format("No arm can run {}, which is left out.",
                                                     list_some(broken, 4))});
    }
    std::vector<Metric> common;
    Strings partial;
    for (const std::string& name : names) {
      if (arms_with[name] == m_setup.variants.size()) {
        common.push_back({name, unit_of(*m_suite), Better::lower});
      } else {
        partial.push_back(name);
      }
    }
    if (common.empty() || common.size() > k_max_cases) {
      throw OperationError(fmt::format(
          "the arms have {} in common, and ablab takes 1 to {}. Change the program's filter.",
          count_of(common.size(), "case"), k_max_cases));
    }
    if (!partial.empty()) {
      warnings.push_back({"case-in-one-arm", fmt::format("Not every arm has {}, which is left out.",
                                                         list_some(partial, 4))});
    }
    return common;
  }

  bool reads_source(const Variant& variant) const {
    return variant.is_built_in_tree() ||
           uses_placeholder(m_setup.experiment.bench, variant.arm, "source");
  }

  CommandLaunch launch_of(const Variant& variant, size_t cell = 0) const {
    return {m_setup, variant, m_params[cell]};
  }

  const std::string& first_tier() const {
    return std::ranges::find(m_setup.tiers, "", &Tier::skipped)->name;
  }

  /// Empty if a prepare command may make it.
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

  /// From a launch of its own, which is taken once.
  const std::optional<FileUse>& file_use(const Variant& variant, size_t cell) {
    const auto [known, is_new] = m_file_uses.try_emplace({variant.arm.name, cell});
    if (is_new) {
      const ScratchFolder folder(m_setup.scratch);
      const CommandLaunch launch = launch_of(variant, cell);
      known->second = trace_file_use(
          launch.stage(first_tier(), folder.path()).command,
          [&](Command& command) {
            ProcessResult finished = launch.run_whole(command, folder.path());
            if (!finished.ok() && !finished.timed_out) {
              m_failures[{variant.arm.name, cell}] = finished.failure;
            }
            return finished;
          },
          m_setup.scratch);
    }
    return known->second;
  }

  std::string shared_file_in(size_t cell) {
    for (const Variant& writer : m_setup.variants) {
      for (const Variant& user : m_setup.variants) {
        if (!file_use(user, cell)) {
          return fmt::format("ablab could not see all files that '{}' uses", user.arm.name);
        }
        const fs::path file = &user == &writer ? ""
                                               : find_conflict(file_use(writer, cell).value(),
                                                               file_use(user, cell).value());
        if (!file.empty()) {
          return fmt::format("'{}' writes {}, which '{}' uses", writer.arm.name,
                             file.filename().string(), user.arm.name);
        }
      }
    }
    return {};
  }

  /// A tree that was built in place also holds objects, logs and sources that no launch reads.
  NamedFiles used_files_of_tree(const Variant& variant) {
    const fs::path tree = fs::canonical(variant.folder());
    NamedFiles files;
    for (size_t cell = 0; cell < m_params.size(); ++cell) {
      const std::optional<FileUse>& use = file_use(variant, cell);
      // What prepares a launch is not traced, and may read anything.
      if (!use || launch_of(variant).has_steps_around()) {
        return files_below(tree, "");
      }
      for (const fs::path path : use->used) {
        if (is_inside(path, tree) && fs::is_regular_file(path) && !use->written.contains(path)) {
          files[path.lexically_relative(tree).string()] = path;
        }
      }
    }
    return files;
  }

  SuiteReport probe_cases(const Variant& variant) const {
    const ScratchFolder folder(m_setup.scratch);
    const Command command = launch_of(variant).stage(first_tier(), folder.path()).command;
    const ProcessResult finished = launch_of(variant).run_whole(command, folder.path());
    append_file(m_setup.log, transcript(command, finished));
    try {
      return finished.ok() ? read_suite(m_suite.value(), finished.out)
                           : throw BadOutput(finished.failure);
    } catch (const BadOutput& error) {
      throw child_error(fmt::format("starting '{}'", variant.arm.name), error.what(), command,
                        finished, m_setup.log);
    }
  }

  void read_values(const ProcessResult& finished, const std::vector<Metric>& metrics,
                   Launch& launch, Warnings& warnings) const {
    if (m_suite) {
      const SuiteReport report = read_suite(*m_suite, finished.out);
      for (const Metric& metric : metrics) {
        launch.values.push_back(report.time_of(metric.name));
      }
    } else if (times_itself(m_setup.experiment.bench)) {
      for (const Metric& metric : metrics) {
        const PrintedFigure figure = read_metric(metric, finished, warnings);
        launch.values.push_back(figure.value);
        launch.notations.push_back(figure.notation);
      }
    } else {
      launch.values = {finished.wall_s};
    }
  }

  NamedFiles reachable_files(const Variant& variant, const fs::path& program) {
    NamedFiles files;
    if (variant.is_built_in_tree()) {
      files = used_files_of_tree(variant);
    } else {
      files = are_started_alike() ? NamedFiles{} : own_files(variant);
      files.merge(reads_source(variant) ? files_below(variant.source, "source/") : NamedFiles{});
    }
    if (!program.empty()) {
      add_outside_code(files, variant, program, m_setup.cache);
    }
    Strings distinct = words_of(variant);
    std::erase_if(distinct, [&](const std::string& word) {
      return std::ranges::all_of(
          m_setup.variants, [&](const Variant& other) { return contains(words_of(other), word); });
    });
    add_named_code(files, variant, distinct);
    return files;
  }

  /// Those of its arguments and variables, split as a shell would split them.
  Strings words_of(const Variant& variant) const {
    Strings texts = launch_of(variant).argv();
    texts.erase(texts.begin());
    for (const auto& variable : variant.environment) {
      texts.push_back(variable.second);
    }
    return split_words(replace_pattern(join(texts, " "), R"([;|&()<>"'`=])", " "));
  }

  /// If every arm is started in exactly the same way, what was built for each cannot matter.
  bool are_started_alike() const {
    const Variant& first = m_setup.variants[0];
    return !reads_source(first) &&
           !uses_placeholder(m_setup.experiment.bench, first.arm, "build") &&
           std::ranges::all_of(m_setup.variants, [&](const Variant& variant) {
             return launch_of(variant).argv() == launch_of(first).argv() &&
                    variant.environment == first.environment;
           });
  }

  std::optional<Suite> m_suite;
  /// By cell of a tier.
  std::vector<Options> m_params;
  SetupAndCleanup m_setup_and_cleanup;
  std::map<std::pair<std::string, size_t>, std::optional<FileUse>> m_file_uses;
  /// Of the launches that were traced.
  std::map<std::pair<std::string, size_t>, std::string> m_failures;
  /// By cell and arm, for those that print much: how often their output was asked for since.
  std::map<std::pair<size_t, size_t>, size_t> m_untimed_outputs;
};

}  // namespace

BenchmarkKind command_kind() {
  return {command_syntax(), command_cells, prepare_as<CommandBenchmark>};
}

}  // namespace ablab
