// `kind: llama-bench`.
#include "llama/bench_kind.hpp"

#include <fmt/format.h>

#include "llama/bench_inspector.hpp"
#include "llama/bench_io.hpp"
#include "llama/bench_keys.hpp"
#include "llama/flags.hpp"
#include "planner/timing.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

std::vector<Cell> bench_cells(const Experiment& experiment) {
  std::vector<Cell> cells = model_cells(experiment);
  for (Cell& cell : cells) {
    cell.repeats = true;
  }
  return cells;
}

/// Whether the experiment sets the threads' affinity in any way. ablab then leaves it alone, since
/// binding threads in every arm would erase the very difference that is asked about.
bool sets_affinity(const Experiment& experiment) {
  Strings words = experiment.bench.args;
  for (const Axis& axis : experiment.bench.params) {
    words.push_back(flag_of(axis.name));
  }
  for (const CellSpec& cell : experiment.bench.cells) {
    for (const auto& parameter : cell.params) {
      words.push_back(flag_of(parameter.first));
    }
  }
  for (const ArmSpec& arm : experiment.arms) {
    append(words, arm.args);
    for (const Options* options : {&experiment.bench.env, &arm.env, &arm.cmake}) {
      for (const auto& option : *options) {
        words.push_back(option.first);
      }
    }
  }
  return !search(join(words, "\n"), R"(^(-C$|--cpu-|--numa|G?OMP_|KMP_|GGML_OPENMP))").empty();
}

std::string why_no_turns(const BenchRecord& record, const std::string& stderr_text) {
  if (record.on_gpu) {
    return k_gpu_keeps_running;
  }
  const auto marks = std::ranges::count_if(split(stderr_text, '\n'), is_repetition_mark);
  return std::cmp_equal(marks, record.samples_ns.size() * marks_per_repetition(record.test))
             ? ""
             : "its --progress lines do not match its samples";
}

std::vector<double> without_pauses(const std::vector<double>& spans_s, Timeline timeline,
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

/// llama-bench warms up with the whole prompt, but with just one generated token.
FirstRepetition first_repetition_of(const Cell& cell) {
  return parse_test_name(cell.test).value().prompt > 0 ? FirstRepetition::cold
                                                       : FirstRepetition::warm;
}

ProcessResult generate_one_token(Command& command) {
  append(command.argv, split_words("-p 0 -n 1 -r 1 -o json"));
  return run(command);
}

class LlamaBench : public Programs {
public:
  explicit LlamaBench(const BenchmarkSetup& setup)
      : Programs(setup, {split_words("-p 0 -n 0 -o json"), {{"-v"}}, generate_one_token}),
        m_binds_threads(!sets_affinity(setup.experiment)) {
    bool can_skip_warm_up = true;
    for (const ProbedArm& arm : arms()) {
      const bool has_device = !arm.devices.empty();
      // A device's driver has threads of its own.
      m_binds_threads &= !has_device;
      can_skip_warm_up &= has_text(arm.help, "--no-warmup");
      if (m_no_turns.empty() && (has_device || !has_text(arm.help, "--progress"))) {
        m_no_turns = has_device ? k_gpu_keeps_running : "this llama-bench has no --progress";
      }
    }
    set_cells(bench_cells(setup.experiment), m_no_turns);
    // Only a GPU has caches that outlast a launch, and it rules out turns.
    if (m_no_turns.empty() && can_skip_warm_up) {
      for (Cell& cell : m_findings.cells) {
        cell.first_repetition = first_repetition_of(cell);
      }
    }
    append(m_findings.warnings, ggml::warn_if_edited(setup));
  }

  std::vector<ArmInspection> inspect(const InspectionRequest& request) override {
    return m_inspector.inspect(request);
  }

  Trial make_trial(const TrialRequest& request) override {
    Strings arguments{"-r", std::to_string(request.plan.repetitions + extra_warm_ups(request)),
                      "-o", "json"};
    append(arguments, test_arguments(parse_test_name(request.cell.test).value()));
    append(arguments, m_no_turns.empty() ? Strings{"--progress"} : Strings{});
    if (request.cell.first_repetition == FirstRepetition::cold) {
      arguments.emplace_back("--no-warmup");
    }
    Command command = command_for(request, arguments);
    if (const auto threads = static_cast<size_t>(request.cell.threads); m_binds_threads) {
      command.cpus = m_setup.cpus.pick(threads);
      if (threads > 1 && threads == command.cpus.size() && !ggml::loads_blas(m_findings.arms)) {
        // Unbound, two threads often wake on one CPU after a pause.
        command.environment["OMP_PROC_BIND"] = "true";
      }
    }
    return {command,
            [this, request](const TimedLaunch& timed, Warnings& warnings) {
              return read(request, timed, warnings);
            },
            is_repetition_mark};
  }

private:
  const std::string& arm_name(size_t arm) const { return m_setup.variants[arm].arm.name; }

  /// CUDA records a graph on the second use of its shape, and the planner discards the first
  /// repetition. That is the second use, except at a depth, where llama-bench does not warm up.
  size_t extra_warm_ups(const TrialRequest& request) const {
    const bool has_device =
        std::ranges::any_of(arms(), [](const ProbedArm& arm) { return !arm.devices.empty(); });
    return has_device && parse_test_name(request.cell.test).value().depth > 0
               ? request.plan.discarded
               : 0;
  }

  Launch read(const TrialRequest& request, const TimedLaunch& timed, Warnings& warnings) {
    const PairPlan& plan = request.plan;
    verify(request, timed.finished);
    const BenchRecord record = parse_bench_output(timed.finished.out);
    const size_t extra = extra_warm_ups(request);
    if (record.samples_ns.size() != plan.repetitions + extra) {
      throw BadOutput(fmt::format("it gave {} for {}", count_of(record.samples_ns.size(), "sample"),
                                  count_of(plan.repetitions + extra, "repetition")));
    }
    std::vector<double> times_s = record.samples_ns;
    for (double& time : times_s) {
      time /= 1e9;
    }
    if (plan.kind == PairKind::turns) {
      times_s = without_pauses(times_s, timed.timeline, record.test);
    }
    const double discarded_s = plan.discarded > 0 ? times_s[0] : 0;
    times_s.erase(times_s.begin(),
                  times_s.begin() + static_cast<ptrdiff_t>(plan.discarded + extra));

    m_echoed_settings[plan.cell][request.arm] = record.settings;
    compare_settings(m_echoed_settings[plan.cell], warnings);
    if (record.on_gpu && arms()[request.arm].devices.empty()) {
      add_unique(warnings,
                 {"device-not-verified",
                  fmt::format("'{}' may run on a GPU that the experiment does not name. Set "
                              "bench.device to have it verified, or bench.backend to cpu.",
                              arm_name(request.arm))});
    }
    const double tokens = static_cast<double>(record.test.prompt) + record.test.generated;
    return {.values = {tokens / summarise(times_s).mean},
            .repetitions_s = times_s,
            .samples_ns = record.samples_ns,
            .work = record.work,
            .no_turns = why_no_turns(record, timed.finished.err),
            .discarded_s = discarded_s};
  }

  /// Arms that were asked for the same settings should report the same.
  void compare_settings(const std::map<size_t, Options>& by_arm, Warnings& warnings) const {
    const auto asked = [&](size_t index) {
      const ProbedArm& arm = arms()[index];
      return std::tie(arm.arguments, arm.program.wanted_device());
    };
    for (const auto& [arm, echoed] : by_arm) {
      if (!by_arm.contains(0) || asked(arm) != asked(0)) {
        continue;
      }
      for (const auto& [field, value] : by_arm.at(0)) {
        if (echoed.contains(field) && echoed.at(field) != value) {
          add_unique(warnings,
                     {"setting-differs",
                      fmt::format("llama-bench reports {} as {} in '{}' and {} in '{}'. "
                                  "Pin it in bench.args, unless that is the change.",
                                  field, value, arm_name(0), echoed.at(field), arm_name(arm))});
        }
      }
    }
  }

  BenchInspector m_inspector{*this};
  bool m_binds_threads;
  std::string m_no_turns;
  /// By cell and arm.
  std::map<size_t, std::map<size_t, Options>> m_echoed_settings;
};

}  // namespace

std::unique_ptr<Programs> prepare_bench(const BenchmarkSetup& setup) {
  return std::make_unique<LlamaBench>(setup);
}

BenchmarkKind bench_kind() {
  return {bench_syntax(), bench_cells, prepare_as<LlamaBench>};
}

}  // namespace ablab::llama
