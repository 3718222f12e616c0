#include "llama/bench_driver.hpp"

#include <fmt/format.h>

#include "llama/bench_io.hpp"
#include "llama/llama_driver.hpp"
#include "planner/timing.hpp"
#include "record/names.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

class BenchDriver : public LlamaDriver {
public:
  using LlamaDriver::LlamaDriver;

  std::vector<Cell> cells(const std::string& tier) const override {
    Strings tests;
    std::ranges::transform(bench().experiment.bench.tests, std::back_inserter(tests), test_name);
    return cross(tier, tests);
  }

  std::vector<Metric> metrics() const override { return {{"t/s", "t/s", Better::higher}}; }

  std::string why_no_turns() const override {
    for (size_t arm = 0; arm < bench().arms.size(); ++arm) {
      if (has_device(arm)) {
        return k_gpu_works_on;
      }
      if (!has_text(help(arm), "--progress")) {
        return "this llama-bench has no --progress";
      }
    }
    return {};
  }

  MarkTest mark_test() const override { return is_repetition_mark; }

  Command stage(const Cell& cell, size_t arm, const PairPlan& step,
                const fs::path& folder) override {
    Strings argv{"-r", std::to_string(step.repetitions), "-o", "json"};
    append(argv, test_arguments(parse_test_name(cell.test).value()));
    append(argv, why_no_turns().empty() ? Strings{"--progress"} : Strings{});
    // Only then does it say where the layers went.
    append(argv, has_device(arm) ? Strings{"-v"} : Strings{});
    return command_for(cell, arm, argv, folder);
  }

  Launch read(const Cell& cell, size_t arm, const PairPlan& step, const TimedLaunch& timed,
              const fs::path& folder) override {
    verify(cell, arm, folder, timed.finished);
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
    if (record.on_gpu && !device_spec(arm).is_set()) {
      add_unique(m_warnings,
                 {"device-not-verified",
                  fmt::format("'{}' may run on a GPU that the experiment does not name. Set "
                              "bench.device to have it verified, or bench.backend to cpu.",
                              bench().arms[arm].spec.name)});
    }

    const double tokens = record.test.prompt + record.test.generated;
    return {.values = {tokens / summarise(times_s).mean},
            .repetitions_s = times_s,
            .samples_ns = record.samples_ns,
            .work = record.work,
            .no_turns = obstacle_in(record, timed.finished.err)};
  }

  Warnings output_warnings() const override {
    Warnings warnings = m_warnings;
    for (const auto& [cell, by_arm] : m_settings) {
      for (const auto& [arm, echoed] : by_arm) {
        if (by_arm.contains(0) && arguments(arm) == arguments(0) && !device_differs(arm)) {
          compare_settings(by_arm.at(0), echoed, arm, warnings);
        }
      }
    }
    return warnings;
  }

private:
  static constexpr const char* k_gpu_works_on = "a GPU works on while its process is paused";

  bool device_differs(size_t arm) const {
    return device_spec(arm).backend != device_spec(0).backend ||
           device_spec(arm).name != device_spec(0).name;
  }

  static std::string cell_key(const Cell& cell) {
    return fmt::format("{} {} {} {}", cell.tier, cell.model, cell.test, parameters_text(cell));
  }

  static std::string obstacle_in(const BenchRecord& record, const std::string& stderr_text) {
    if (record.on_gpu) {
      return k_gpu_works_on;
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

  void compare_settings(const Options& baseline, const Options& echoed, size_t arm,
                        Warnings& warnings) const {
    for (const auto& [field, value] : baseline) {
      if (echoed.contains(field) && echoed.at(field) != value) {
        add_unique(warnings, {"setting-differs",
                              fmt::format("llama-bench reports {} as {} in '{}' and {} in '{}'. "
                                          "Pin it in bench.args, unless that is the change.",
                                          field, value, bench().arms[0].spec.name, echoed.at(field),
                                          bench().arms[arm].spec.name)});
      }
    }
  }

  Warnings m_warnings;
  std::map<std::string, std::map<size_t, Options>> m_settings;
};

}  // namespace

std::unique_ptr<Driver> make_bench_driver(const Bench& bench) {
  return std::make_unique<BenchDriver>(bench);
}

}  // namespace ablab::llama
