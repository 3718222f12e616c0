// `kind: command`: any program, timed by ablab or read from its output.
#include <fmt/format.h>

#include "bench/benchmark.hpp"
#include "bench/command_keys.hpp"
#include "bench/complaints.hpp"
#include "bench/numbers.hpp"
#include "bench/reachable_files.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cases = 1000;

std::vector<Cell> command_cells(const Experiment& experiment) {
  std::vector<Cell> cells;
  for (const Options& params : combinations(experiment.bench.params)) {
    cells.push_back(
        {.test = fs::path(experiment.bench.run[0]).filename().string(), .params = params});
  }
  return cells;
}

class CommandBenchmark {
public:
  explicit CommandBenchmark(BenchmarkSetup setup)
      : m_setup(std::move(setup)),
        m_suite(settings_of<CommandSettings>(m_setup.experiment.bench).suite) {}

  PreparedArm prepare_arm(const Variant& variant) const {
    if (variant.source.empty() && reads_source(variant)) {
      throw InputError(fmt::format(
          "bench.run uses {{source}}, but '{}' is prebuilt and has none. Use {{build}}.",
          variant.arm.name));
    }
    const auto program = find_program(argv(variant)[0], variant.environment);
    if (!program) {
      throw OperationError(
          fmt::format("'{}' has no program {}. One that was built is {{build}}/NAME in "
                      "bench.run; check its name, and build.targets.",
                      variant.arm.name, argv(variant)[0]));
    }
    PreparedArm arm{
        .arguments = arguments(variant),
        .settings = declared_settings(
            fill_each(unfilled_argv(variant), {{"arm", variant.arm.name}}), variant.arm)};
    const NamedFiles files = reachable_files(variant, *program);
    for (const Tier& tier : m_setup.tiers) {
      const Strings unused = m_setup.stager->files_of_other_tiers(variant, *program, tier.name);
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

  Trial make_trial(const TrialRequest& request, const std::vector<Metric>& metrics) const {
    const Variant& variant = m_setup.variants[request.arm];
    StagedCommand staged = m_setup.stager->stage(variant, argv(variant, request.cell.params),
                                                 request.cell.tier, request.folder);
    // Whole launches are not confined, so they show how many CPUs the program really wants.
    staged.command.cpus = request.plan.single_threaded ? m_setup.cpus.pick(1) : m_setup.cpus.all();
    return {staged.command, [this, &metrics, &variant, folder = request.folder,
                             verify = staged.verify](const TimedLaunch& timed, Warnings& warnings) {
              verify(timed.finished);
              Launch launch{.repetitions_s = {timed.finished.wall_s},
                            .complaints = find_complaints(timed.finished)};
              read_values(timed.finished, metrics, launch, warnings);
              if (!m_suite) {
                launch.output = variant.without_own_folders(timed.finished.out, folder);
              }
              return launch;
            }};
  }

  bool reads_source(const Variant& variant) const {
    return has_text(join(declared_settings(unfilled_argv(variant), variant.arm), " "), "{source}");
  }

private:
  Strings arguments(const Variant& variant) const {
    Strings all = m_setup.experiment.bench.args;
    append(all, variant.arm.args);
    return all;
  }

  Strings unfilled_argv(const Variant& variant) const {
    Strings all = m_setup.experiment.bench.run;
    append(all, arguments(variant));
    if (m_suite == Suite::google_benchmark) {
      all.emplace_back("--benchmark_format=json");
    }
    return all;
  }

  /// `values` are more placeholders.
  Strings argv(const Variant& variant, Options values = {}) const {
    values.merge(variant.placeholders(m_setup.experiment));
    return fill_each(unfilled_argv(variant), values);
  }

  SuiteReport probe_cases(const Variant& variant) const {
    const ScratchFolder folder(m_setup.scratch);
    const Tier& tier = *std::ranges::find(m_setup.tiers, "", &Tier::skipped);
    const Options params = combinations(m_setup.experiment.bench.params)[0];
    const Command command =
        m_setup.stager->stage(variant, argv(variant, params), tier.name, folder.path()).command;
    const ProcessResult finished =
        run_probe(m_setup, command, m_setup.experiment.measure.timeout_s);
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

  NamedFiles reachable_files(const Variant& variant, const fs::path& program) const {
    NamedFiles files = are_started_alike() ? NamedFiles{} : own_files(variant);
    if (reads_source(variant)) {
      files.merge(files_below(variant.source, "source/"));
    }
    add_outside_code(files, variant, program, m_setup.cache);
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
    Strings texts = argv(variant);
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
           std::ranges::all_of(m_setup.variants, [&](const Variant& variant) {
             return argv(variant) == argv(first) && variant.environment == first.environment;
           });
  }

  BenchmarkSetup m_setup;
  std::optional<Suite> m_suite;
};

PreparedBenchmark prepare_command(const BenchmarkSetup& setup) {
  const auto command = std::make_shared<const CommandBenchmark>(setup);
  PreparedBenchmark prepared{
      .tiers = setup.tiers,
      .no_turns = times_itself(setup.experiment.bench) ? "the program reports its own figures" : "",
      .reads_sources = command->reads_source(setup.variants[0])};
  if (settings_of<CommandSettings>(setup.experiment.bench).suite) {
    prepared.output_remark = "a suite prints only its timings";
  }
  for (const Variant& variant : setup.variants) {
    prepared.arms.push_back(command->prepare_arm(variant));
  }
  prepared.metrics = command->metrics(prepared.warnings);
  prepared.make_trial = [command, metrics = prepared.metrics](const TrialRequest& request) {
    return command->make_trial(request, metrics);
  };
  return prepared;
}

}  // namespace

BenchmarkKind command_kind() {
  return {command_syntax(), command_cells, prepare_command};
}

}  // namespace ablab
