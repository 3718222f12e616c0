#include "llama/bench_driver.hpp"

#include <fmt/format.h>

#include "llama/bench_io.hpp"
#include "llama/models.hpp"
#include "llama/probe.hpp"
#include "llama/recipe.hpp"
#include "measure/timing.hpp"
#include "record/names.hpp"
#include "record/synthetic.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

/// Whether the experiment says anything about threads' places. ablab then stays out of it: binding
/// threads in every arm would erase the very difference that is asked about.
bool places_threads(const Experiment& experiment) {
  Strings words = experiment.bench.args;
  for (const ArmSpec& arm : experiment.arms) {
    append(words, arm.args);
    for (const Options* options : {&arm.env, &arm.cmake}) {
      for (const auto& option : *options) {
        words.push_back(option.first);
      }
    }
  }
  return !search(join(words, "\n"), R"(^(-C$|--cpu-|--numa|G?OMP_|KMP_|GGML_OPENMP))").empty();
}

class BenchDriver : public Driver {
public:
  explicit BenchDriver(const Bench& bench)
      : m_bench(bench),
        m_spec(bench.experiment.bench),
        m_binds_threads(!places_threads(bench.experiment)) {}

  Strings excluded_paths() const override { return {"models", "docs"}; }

  Recipe recipe() const override { return make_recipe(m_bench.experiment, m_bench.arms); }

  std::vector<Tier> select_tiers() override {
    for (const Arm& arm : m_bench.arms) {
      find_benchmark(arm);
      m_modules.push_back(find_modules(arm));
    }
    // A bad model should show before the builds, not after them.
    for (const std::string& model : m_spec.models) {
      if (!is_synthetic(model)) {
        provide_model(model, m_bench.cache, m_bench.observer);
      }
    }
    return llama::select_tiers(m_modules, m_bench.experiment.tiers, cpu_flags());
  }

  Strings tier_targets(size_t arm, const std::vector<Tier>& tiers) const override {
    Strings targets{"llama-bench"};
    for (const Tier& tier : tiers) {
      if (const Module* module = module_for(m_modules[arm], tier.name);
          module != nullptr && tier.skipped.empty()) {
        add_unique(targets, module->target);
      }
    }
    return targets;
  }

  std::vector<Cell> cells(const std::string& tier) const override {
    const std::vector<int> all_cores{static_cast<int>(m_bench.cpus.physical_cores())};
    std::vector<Cell> cells;
    for (size_t model = 0; model < m_spec.models.size(); ++model) {
      for (const int threads : m_spec.threads.empty() ? all_cores : m_spec.threads) {
        for (const TestShape& test : m_spec.tests) {
          cells.push_back({.tier = tier,
                           .model = model_name(m_spec.models, model),
                           .test = test_name(test),
                           .threads = threads,
                           .repeats = true});
        }
      }
    }
    return cells;
  }

  std::vector<Metric> metrics() const override { return {{"t/s", "t/s", Better::higher}}; }

  void prepare(Run& run, const fs::path& scratch, const fs::path& log) override {
    for (size_t index = 0; index < m_spec.models.size(); ++index) {
      const std::string name = model_name(m_spec.models, index);
      const fs::path file = provide_model(m_spec.models[index], m_bench.cache, m_bench.observer);
      m_model_files[name] = file;
      run.models.push_back({name, is_synthetic(m_spec.models[index]), fs::file_size(file),
                            m_bench.cache.digest(file)});
    }
    for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
      probe_arm(arm, Prober(m_bench.arms[arm], arguments(arm), scratch, log), run);
    }
    std::vector<Module> measured;
    for (const Tier& tier : run.tiers) {
      if (const Module* module = module_for(m_modules[0], tier.name);
          module != nullptr && tier.skipped.empty()) {
        measured.push_back(*module);
      }
    }
    if (measured.size() > 1 && m_modules[0].size() > 1) {
      run.picked_tier = Prober(m_bench.arms[0], {}, scratch, log).picked_tier(measured);
    }
    review_setup(run.warnings);
  }

  LoadedFiles loaded_files(const std::string& tier, size_t arm) const override {
    return m_loaded.at({tier, arm});
  }

  Strings arguments(size_t arm) const override {
    return merge_arguments(m_spec.args, m_bench.arms[arm].spec.args);
  }

  Options placeholders() const override {
    return {{"model", m_model_files.at(model_name(m_spec.models, 0)).string()}};
  }

  StagedCommand stage_in_tier(const Arm& arm, const Strings& words, const std::string& tier,
                              const fs::path& folder) const override {
    const std::vector<Module> modules = find_modules(arm);
    const Module* module = module_for(modules, tier);
    const Stage stage(arm, words[0],
                      module != nullptr ? std::vector{module->file} : std::vector<fs::path>{});
    Command command = stage.set_up(folder);
    command.words.insert(command.words.end(), words.begin() + 1, words.end());
    return {command,
            [stage, folder](const Finished& finished) { stage.verify(folder, finished.err); }};
  }

  Strings settings(size_t arm) const override {
    return declared_settings(arguments(arm), m_bench.arms[arm].spec);
  }

  std::string why_no_turns() const override {
    return m_reports_progress ? "" : "this llama-bench has no --progress";
  }

  MarkTest mark_test() const override { return is_repetition_mark; }

  Command stage(const Cell& cell, size_t arm, const Step& step, const fs::path& folder) override {
    Command command = m_stages.at({cell.tier, arm}).set_up(folder);
    fs::path model = m_model_files.at(cell.model);
    if (has_text(model.string(), ",")) {
      // llama-bench would split the path there.
      fs::create_symlink(std::exchange(model, "model.gguf"), folder / "model.gguf");
    }
    append(command.words, {"-m", model.string(), "-t", std::to_string(cell.threads), "-r",
                           std::to_string(step.repetitions), "-o", "json"});
    append(command.words, test_arguments(parse_test_name(cell.test).value()));
    append(command.words, arguments(arm));
    if (m_reports_progress) {
      command.words.emplace_back("--progress");
    }

    const auto threads = static_cast<size_t>(cell.threads);
    command.cpus = m_binds_threads ? m_bench.cpus.pick(threads) : m_bench.cpus.all();
    if (m_binds_threads && threads > 1 && threads == command.cpus.size()) {
      // Unbound, two threads often wake on one CPU after a pause.
      command.environment["OMP_PROC_BIND"] = "true";
    }
    return command;
  }

  Launch read(const Cell& cell, size_t arm, const Step& step, const TimedLaunch& timed,
              const fs::path& folder) override {
    m_stages.at({cell.tier, arm}).verify(folder, timed.finished.err);
    const BenchRecord record = parse_bench_output(timed.finished.out);
    if (record.samples_ns.size() != step.repetitions) {
      throw BadOutput(fmt::format("it gave {} for {}", count_of(record.samples_ns.size(), "sample"),
                                  count_of(step.repetitions, "repetition")));
    }
    std::vector<double> times_s = record.samples_ns;
    for (double& time : times_s) {
      time /= 1e9;
    }
    if (step.kind == PairKind::turns) {
      times_s = without_pauses(times_s, timed.timeline, record.test);
    }
    times_s.erase(times_s.begin(), times_s.begin() + static_cast<ptrdiff_t>(step.discarded));
    m_settings[cell_key(cell)][arm] = record.settings;

    const double tokens = record.test.prompt + record.test.generated;
    return {.values = {tokens / summarise(times_s).mean},
            .repetitions_s = times_s,
            .samples_ns = record.samples_ns,
            .work = record.work,
            .no_turns = obstacle_in(record, timed.finished.err)};
  }

  Warnings output_warnings() const override {
    Warnings warnings;
    for (const auto& [cell, by_arm] : m_settings) {
      for (const auto& [arm, echoed] : by_arm) {
        if (by_arm.contains(0) && arguments(arm) == arguments(0)) {
          compare_settings(by_arm.at(0), echoed, arm, warnings);
        }
      }
    }
    return warnings;
  }

private:
  using Slot = std::pair<std::string, size_t>;

  static std::string cell_key(const Cell& cell) {
    return fmt::format("{} {} {} {}", cell.tier, cell.model, cell.test, cell.threads);
  }

  static std::string obstacle_in(const BenchRecord& record, const std::string& stderr_text) {
    if (record.on_gpu) {
      return "a GPU works on while its process is paused";
    }
    const auto marks = std::ranges::count_if(split(stderr_text, '\n'), is_repetition_mark);
    return std::cmp_equal(marks, record.samples_ns.size() * marks_per_repetition(record.test))
               ? ""
               : "its --progress lines do not match its samples";
  }

  static std::vector<double> without_pauses(const std::vector<double>& spans_s, Timeline timeline,
                                            const TestShape& test) {
    timeline.marks_s = keep_first_parts(timeline.marks_s, test);
    if (timeline.marks_s.size() != spans_s.size()) {
      throw BadOutput(
          "its --progress lines do not match its samples. Set measure.schedule to launches");
    }
    std::vector<double> times_s = granted_times(timeline, spans_s);
    if (std::ranges::min(times_s) <= 0) {
      throw BadOutput("its samples do not match the clock. Set measure.schedule to launches");
    }
    return times_s;
  }

  void probe_arm(size_t arm, const Prober& prober, Run& run) {
    bool asked_for_help = false;
    for (Tier& tier : run.tiers) {
      if (!tier.skipped.empty()) {
        continue;
      }
      const Module* module = module_for(m_modules[arm], tier.name);
      const Stage& stage =
          m_stages
              .try_emplace({tier.name, arm}, m_bench.arms[arm], find_benchmark(m_bench.arms[arm]),
                           module != nullptr ? std::vector{module->file} : std::vector<fs::path>{})
              .first->second;
      if (const auto files = prober.try_stage(stage, module)) {
        m_loaded[{tier.name, arm}] = *files;
      } else {
        tier.skipped = "not supported here, as its module declines this CPU";
      }
      if (!std::exchange(asked_for_help, true)) {
        m_reports_progress &= prober.reports_progress(stage);
      }
    }
  }

  void review_setup(Warnings& warnings) const {
    for (size_t index = 0; index < m_bench.arms.size(); ++index) {
      const Arm& arm = m_bench.arms[index];
      const Strings unstaged = other_backends(arm);
      if (!unstaged.empty() && !m_modules[index].empty()) {
        add_unique(warnings, {"module-not-staged",
                              fmt::format("{} is built but never staged: only the CPU is measured.",
                                          join(unstaged, ", "))});
      }
      const auto edited = std::ranges::find_if(arm.changed_files, [](const std::string& file) {
        return !search(file, R"(llama-bench[^/]*(/.*)?\.(c|cpp|h|hpp)\z)").empty();
      });
      if (edited != arm.changed_files.end()) {
        warnings.push_back({"benchmark-changed",
                            fmt::format("'{}' changes the benchmark's own source ({}), so the arms "
                                        "may not measure the same thing. Read the diff.",
                                        arm.spec.name, *edited)});
      }
    }
    const size_t cpus = m_bench.cpus.all().size();
    if (!m_spec.threads.empty() && std::cmp_greater(std::ranges::max(m_spec.threads), cpus)) {
      warnings.push_back({"too-many-threads",
                          fmt::format("bench.threads asks for more threads than the {} here, which "
                                      "measures the scheduler. Lower it.",
                                      count_of(cpus, "CPU"))});
    }
  }

  void compare_settings(const Options& baseline, const Options& echoed, size_t arm,
                        Warnings& warnings) const {
    for (const auto& [field, value] : baseline) {
      if (echoed.contains(field) && echoed.at(field) != value) {
        add_unique(warnings, {"setting-differs",
                              fmt::format("llama-bench reports {} as {} in '{}' and {} in '{}'. "
                                          "Pin it in bench.args, unless that is the change.",
                                          field, value, m_bench.arms[0].spec.name, echoed.at(field),
                                          m_bench.arms[arm].spec.name)});
      }
    }
  }

  Bench m_bench;
  const BenchSpec& m_spec;
  bool m_binds_threads;
  bool m_reports_progress = true;
  std::vector<std::vector<Module>> m_modules;
  std::map<std::string, fs::path> m_model_files;
  std::map<Slot, Stage> m_stages;
  std::map<Slot, LoadedFiles> m_loaded;
  std::map<std::string, std::map<size_t, Options>> m_settings;
};

}  // namespace

std::unique_ptr<Driver> make_bench_driver(const Bench& bench) {
  return std::make_unique<BenchDriver>(bench);
}

}  // namespace ablab::llama
