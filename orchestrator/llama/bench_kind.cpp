// `kind: llama-bench`.
#include "llama/bench_kind.hpp"

#include <fmt/format.h>

#include "exec/lockstep.hpp"
#include "llama/bench_inspector.hpp"
#include "llama/bench_io.hpp"
#include "llama/bench_keys.hpp"
#include "llama/flags.hpp"
#include "llama/perplexity.hpp"
#include "llama/placement.hpp"
#include "llama/spans.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

/// A sanity check. llama-bench's timer encloses the calls that our hooks time, so llama-bench must
/// report at least this fraction of the time that the hooks measured.
constexpr double k_least_timed_part = 0.99;

/// A test repeats until it has generated this many tokens or has run k_usual_repetitions times.
constexpr int k_min_tokens = 64;
constexpr int k_usual_repetitions = 5;

std::vector<Cell> bench_cells(const Experiment& experiment) {
  std::vector<Cell> cells = model_cells(experiment);
  for (Cell& cell : cells) {
    cell.repeats = true;
    const int tokens = parse_test_name(cell.test).value().generated;
    cell.min_repetitions =
        tokens == 0 ? 1 : std::min((k_min_tokens + tokens - 1) / tokens, k_usual_repetitions);
  }
  return cells;
}

/// Whether the experiment sets thread affinity in any way. If so, ablab does not pin threads
/// itself, because that could hide the difference being measured.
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

/// Subtracts pauses, and time lost to other processes, from llama-bench's samples. Outliers are
/// kept. Returns false if the timings in `recorded` contradict the samples.
bool apply_lockstep(const RecordedParts& recorded, const TestShape& test, bool has_warm_up,
                    size_t discarded, Launch& launch) {
  std::vector<double>& times_s = launch.repetitions_s;
  const std::vector<Part> parts =
      timed_repetitions(recorded.parts, test, times_s.size(), has_warm_up);
  const auto fits = [](const Part& part, double sample_s) {
    const double work_s = sum(transformed(part.spans, &Trace::Span::time_s));
    return part.paused_s + part.stolen_s + k_least_timed_part * work_s < sample_s;
  };
  if (!std::ranges::equal(parts, times_s, fits)) {
    return false;
  }
  launch.trace.operations = recorded.operations;
  for (size_t index = 0; index < parts.size(); ++index) {
    times_s[index] -= parts[index].paused_s + parts[index].stolen_s;
    if (index >= discarded) {
      launch.stolen_s += parts[index].stolen_s;
      append(launch.trace.spans, parts[index].spans);
    }
  }
  if (!std::ranges::all_of(parts, &Part::is_traced)) {
    launch.trace = {};
  }
  return true;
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
    // Do not bind threads when a device is used, because its driver has threads of its own.
    m_binds_threads &= !has_device();
    const auto tier = std::ranges::find(m_findings.tiers, "", &Tier::skipped);
    const std::string no_lockstep =
        tier == m_findings.tiers.end() ? "" : m_inspector.why_unreachable(tier->name);
    set_cells(bench_cells(setup.experiment), no_lockstep);
    for (Cell& cell : m_findings.cells) {
      cell.has_lockstep = no_lockstep.empty();
      // Skip the warm-up launches. They only serve to fill a GPU's caches and to measure the arms'
      // memory use, and neither is needed here.
      if (cell.has_lockstep && !has_device() && m_inspector.surely_fits(cell)) {
        cell.first_repetition = FirstRepetition::warm;
      }
    }
    append(m_findings.warnings, ggml::warn_if_edited(setup));
  }

  std::vector<ArmInspection> inspect(const InspectionRequest& request) override {
    return m_inspector.inspect(request);
  }

  std::vector<Quality> measure_quality(const Cell& cell, const fs::path& log) override {
    return compare_perplexity(*this, cell, log);
  }

  Trial make_trial(const TrialRequest& request) override {
    Strings arguments{"-r", std::to_string(request.plan.repetitions + extra_warm_ups(request)),
                      "-o", "json"};
    append(arguments, test_arguments(parse_test_name(request.cell.test).value()));
    // llama-bench logs where it put the layers only with -v.
    append(arguments, has_line() ? Strings{"-v"} : Strings{});
    Command command = command_for(request, arguments);
    if (const auto threads = static_cast<size_t>(request.cell.threads); m_binds_threads) {
      command.cpus = m_setup.cpus.pick(threads);
      if (threads > 1 && threads == command.cpus.size() && !ggml::loads_blas(m_findings.arms)) {
        // Without binding, two threads often wake on the same CPU after a pause.
        command.environment["OMP_PROC_BIND"] = "true";
      }
    }
    if (request.plan.kind == PairKind::lockstep) {
      follow_lockstep(command, has_device());
    }
    const bool has_warm_up = !contains(command.argv, "--no-warmup");
    return {command, [this, request, has_warm_up](const TimedLaunch& timed, Warnings& warnings) {
              return read(request, has_warm_up, timed, warnings);
            }};
  }

  std::vector<TimedLaunch> run_in_lockstep(
      const Cell& /*cell*/, const PairPlan& /*plan*/,
      const std::vector<TimeSlicedCommand>& commands) override {
    return take_steps(commands, !has_device());
  }

private:
  const std::string& arm_name(size_t arm) const { return m_setup.variants[arm].arm.name; }

  /// Returns how many extra repetitions to discard. CUDA needs two untimed runs, because it records
  /// its graph on the second. llama-bench's own warm-up is normally one of the two, but a test with
  /// a context depth ("@d1024") lacks that warm-up.
  size_t extra_warm_ups(const TrialRequest& request) const {
    return has_device() && parse_test_name(request.cell.test).value().depth > 0
               ? request.plan.discarded
               : 0;
  }

  Launch read(const TrialRequest& request, bool has_warm_up, const TimedLaunch& timed,
              Warnings& warnings) {
    const PairPlan& plan = request.plan;
    verify(request, timed.finished);
    const BenchRecord record = parse_bench_output(timed.finished.out);
    const size_t extra = extra_warm_ups(request);
    if (record.samples_ns.size() != plan.repetitions + extra) {
      throw BadOutput(fmt::format("it gave {} for {}", count_of(record.samples_ns.size(), "sample"),
                                  count_of(plan.repetitions + extra, "repetition")));
    }
    Launch launch{
        .repetitions_s = transformed(record.samples_ns, [](double ns) { return ns / 1e9; }),
        .samples_ns = record.samples_ns,
        .work = record.work,
        .no_turns = why_devices_are_too_small(plan, timed.finished),
        .placement = read_placement(timed.finished.err)};
    if (plan.kind == PairKind::lockstep &&
        !apply_lockstep(read_parts(request.folder, timed.timeline), record.test, has_warm_up,
                        plan.discarded + extra, launch)) {
      launch.no_turns =
          fmt::format("the steps of '{}' could not be followed", arm_name(request.arm));
    }
    std::vector<double>& times_s = launch.repetitions_s;
    times_s.erase(times_s.begin(),
                  times_s.begin() + static_cast<ptrdiff_t>(plan.discarded + extra));

    m_echoed_settings[plan.cell][request.arm] = record.settings;
    compare_settings(m_echoed_settings[plan.cell], warnings);
    if (record.on_gpu && arms()[request.arm].devices.empty()) {
      launch.no_turns = k_unnamed_gpu;
      add_unique(warnings,
                 {"device-not-verified",
                  fmt::format("'{}' may run on a GPU that the experiment does not name. Set "
                              "bench.device to have it verified, or bench.backend to cpu.",
                              arm_name(request.arm))});
    }
    const double tokens = static_cast<double>(record.test.prompt) + record.test.generated;
    launch.values = {tokens / summarise(times_s).mean};
    return launch;
  }

  /// Warns if arms that were given the same arguments report different settings.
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
  /// The settings that llama-bench reported, by cell and then by arm.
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
