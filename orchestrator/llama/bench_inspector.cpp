#include "llama/bench_inspector.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include <deque>
#include "exec/preload.hpp"
#include "llama/bench_io.hpp"
#include "llama/flags.hpp"
#include "platform/machine.hpp"

namespace ablab::llama {
namespace {

/// It leaves a remainder in every tile of 2 to 32 rows. Its second repetition is a prompt that
/// follows a generation in the same context.
constexpr const char* k_odd_test = "pp39+tg3";
constexpr const char* k_device_is_unseen = "code on a device cannot be profiled";
/// An error this small is rounding in any model, and is not worth a launch to calibrate.
constexpr double k_always_close = 1e-4;
constexpr double k_limit_over_spread = 4;
constexpr double k_uncalibrated_limit = 2e-3;
/// A model that amplifies rounding beyond this would let real faults pass.
constexpr double k_max_useful_limit = 0.1;
constexpr double k_wanted_profile_s = 0.5;
constexpr double k_profile_slice_s = 0.005;
constexpr size_t k_max_arms_in_turns = 4;
constexpr double k_max_profile_repetitions = 256;

const OutputCheck& worse_of(const OutputCheck& a, const OutputCheck& b) {
  const auto rank = [](const OutputCheck& one) {
    // A test with no logits to compare adds nothing, but one with an unclear error does.
    const bool is_unclear = one.state == Output::unchecked && one.error;
    return std::tuple(one.state == Output::differs, is_unclear, one.state, one.error.value_or(1));
  };
  return rank(b) > rank(a) ? b : a;
}

}  // namespace

BenchInspector::BenchInspector(const Programs& programs)
    : m_programs(programs),
      // A change cannot be fitted to tokens that are new in every run.
      m_seed(std::random_device()() | 1U),
      m_skips_warm_up(std::ranges::all_of(programs.arms(), [](const ProbedArm& arm) {
        return has_text(arm.help, "--no-warmup");
      })) {}

std::string BenchInspector::why_unreachable(const std::string& tier) const {
  for (size_t arm = 0; arm < m_programs.arms().size(); ++arm) {
    const auto is_llama = [](const auto& file) {
      return !search(file.first, R"(\Alibllama\.so)").empty();
    };
    if (std::ranges::none_of(m_programs.findings().arms[arm].loaded_files.at(tier), is_llama)) {
      return fmt::format(
          "the llama-bench of '{}' loads no libllama.so, through which its logits are read",
          m_programs.setup().variants[arm].arm.name);
    }
  }
  return {};
}

void BenchInspector::instrument(UntimedLaunch& launch, const Test& test) const {
  Command& command = launch.command();
  if (m_skips_warm_up) {
    add_unique(command.argv, std::string("--no-warmup"));
  }
  const TestShape shape = parse_test_name(test.cell.test).value();
  const size_t warm_up_steps = m_skips_warm_up ? 0 : marks_per_repetition(shape);
  preload(command, "logits");
  command.environment.insert(
      {{"ABLAB_LOGITS", (launch.folder() / "logits").string()},
       {"ABLAB_TOKEN_SEED", std::to_string(m_seed)},
       {"ABLAB_UNTIMED_STEPS", std::to_string(warm_up_steps + (shape.depth > 0 ? 1 : 0))}});
}

BenchInspector::Recording BenchInspector::record(const InspectionRequest& request, const Test& test,
                                                 size_t arm, const Strings& flags,
                                                 Profile* profile) const {
  UntimedLaunch launch(request, test.cell, arm, test.repetitions);
  launch.command().argv = merge_arguments(launch.command().argv, flags);
  instrument(launch, test);
  // A driver's threads may not bear being interrupted.
  const Sampling sampling{.is_fine = m_programs.arms()[arm].devices.empty(), .starts_paused = true};
  const ProcessResult finished =
      profile != nullptr ? launch.run_profiled(sampling, *profile) : launch.run();
  return {read_logits(launch.folder() / "logits"), finished.failure};
}

std::vector<BenchInspector::Recording> BenchInspector::record_in_turns(
    const InspectionRequest& request, const Test& test,
    std::vector<ArmInspection>& profiled) const {
  const uint64_t model_bytes =
      std::ranges::max(m_programs.findings().models, {}, &Model::bytes).bytes;
  // An arm may hold a repacked copy of the model beside the file, and its caches.
  if (!test.cell.no_turns.empty() || profiled.size() > k_max_arms_in_turns ||
      4 * model_bytes * profiled.size() > describe_machine().available_bytes) {
    return {};
  }
  const Sampling sampling{.is_fine = true, .starts_paused = true};
  std::deque<UntimedLaunch> launches;
  std::deque<ScratchFolder> samples;
  std::vector<TimeSlicedCommand> commands;
  for (size_t arm = 0; arm < profiled.size(); ++arm) {
    UntimedLaunch& launch = launches.emplace_back(request, test.cell, arm, test.repetitions);
    instrument(launch, test);
    add_sampler(launch.command(), samples.emplace_back(request.scratch).path(), sampling);
    commands.push_back({launch.command(), k_profile_slice_s});
  }
  const std::vector<TimedLaunch> timed = take_turns(commands, is_repetition_mark, Random(m_seed));
  if (!std::ranges::all_of(timed, [](const TimedLaunch& one) { return one.finished.ok(); })) {
    return {};
  }
  std::vector<Recording> recordings;
  for (size_t arm = 0; arm < profiled.size(); ++arm) {
    append_file(request.log, transcript(commands[arm].command, timed[arm].finished));
    request.reader.read(samples[arm].path(), timed[arm].finished, sampling, profiled[arm].profile);
    recordings.push_back({read_logits(launches[arm].folder() / "logits")});
  }
  return recordings;
}

double BenchInspector::calibrate(const InspectionRequest& request, const Test& test,
                                 const Logits& baseline, double error) const {
  // Each of these has the baseline do the same sums in another way. Rounding may send a token to
  // another expert in just one of them, so an error is called a fault only after all were tried.
  std::optional<double> limit;
  for (const Strings& flags : {Strings{"-fa", "0"}, Strings{"-fa", "1"}, Strings{"-ub", "7"}}) {
    if (limit >= error) {
      break;
    }
    const double spread = worst_error(baseline, record(request, test, 0, flags).logits).value_or(0);
    if (spread > 0 && std::isfinite(spread)) {
      limit = std::max({limit.value_or(0), k_limit_over_spread * spread, k_always_close});
    }
  }
  return limit.value_or(k_uncalibrated_limit);
}

std::vector<OutputCheck> BenchInspector::compare(const InspectionRequest& request, const Test& test,
                                                 std::vector<ArmInspection>* profiled) const {
  const std::string& rule = m_programs.setup().experiment.bench.output;
  std::vector<Recording> together =
      profiled != nullptr ? record_in_turns(request, test, *profiled) : std::vector<Recording>{};
  const auto launch = [&](size_t arm) {
    if (!together.empty()) {
      return std::move(together[arm]);
    }
    return record(request, test, arm, {},
                  profiled != nullptr ? &(*profiled)[arm].profile : nullptr);
  };
  const Recording baseline = launch(0);
  std::optional<double> limit;
  std::vector<OutputCheck> checks(m_programs.arms().size());
  for (size_t arm = 1; arm < checks.size(); ++arm) {
    const Recording own = launch(arm);
    const auto error = worst_error(baseline.logits, own.logits);
    OutputCheck& check = checks[arm];
    if (!baseline.failure.empty()) {
      check.remark = fmt::format("the baseline fails in {} ({})", test.cell.test, baseline.failure);
    } else if (!own.failure.empty()) {
      check = {.state = Output::differs,
               .remark = fmt::format("it fails in {} ({})", test.cell.test, own.failure)};
    } else if (!error) {
      check.remark = baseline.logits.empty()
                         ? "this llama-bench gives no logits"
                         : "the arms' llama-bench do not feed the model the same tokens";
    } else {
      check = judge_error(rule, *error, [&] {
        if (*error <= k_always_close) {
          return k_always_close;
        }
        limit = limit >= error ? limit : calibrate(request, test, baseline.logits, *error);
        return *limit;
      });
      check.remark = fmt::format(
          "{} in {}", std::isinf(*error) ? "NaN or infinite logits" : "logits", test.cell.test);
      if (check.state == Output::close && check.limit == limit && *error > k_max_useful_limit) {
        check.state = Output::unchecked;
        check.remark = "this model amplifies rounding so much that a fault would look the same";
      }
    }
  }
  return checks;
}

std::vector<Profile> BenchInspector::profile_once(const InspectionRequest& request,
                                                  size_t repetitions) const {
  std::vector<Profile> profiles(m_programs.arms().size());
  for (size_t arm = 0; arm < profiles.size(); ++arm) {
    if (!m_programs.arms()[arm].devices.empty()) {
      profiles[arm].failure = k_device_is_unseen;
    } else if (why_unreachable(request.cell.tier).empty()) {
      record(request, {request.cell, repetitions}, arm, {}, &profiles[arm]);
    } else {
      UntimedLaunch(request, request.cell, arm, repetitions).run_profiled({}, profiles[arm]);
    }
  }
  return profiles;
}

std::vector<ArmInspection> BenchInspector::inspect(const InspectionRequest& request) {
  const Cell& cell = request.cell;
  if (const std::string reason = why_unreachable(cell.tier); !reason.empty()) {
    std::vector<ArmInspection> arms = profile_launches(request);
    for (ArmInspection& arm : arms) {
      arm.output.remark = reason;
    }
    return arms;
  }
  std::vector<ArmInspection> arms(m_programs.arms().size());
  std::vector<OutputCheck>& odd = m_odd_checks[{cell.tier, cell.model, cell.threads, cell.params}];
  if (odd.empty()) {
    Test test{cell, cell.is_all_controls() ? size_t{1} : size_t{2}};
    test.cell.test = k_odd_test;
    odd = compare(request, test);
  }
  // Identical bytes need no launch at full size.
  const std::vector<OutputCheck> own =
      cell.is_all_controls() ? odd
                             : compare(request, {cell}, request.wants_profiles ? &arms : nullptr);
  if (const double sampled_s = arms[0].profile.sampled_s;
      sampled_s > 0 && sampled_s < k_wanted_profile_s) {
    const Test longer{cell, static_cast<size_t>(std::min(k_wanted_profile_s / sampled_s,
                                                         k_max_profile_repetitions))};
    const bool took_turns = !record_in_turns(request, longer, arms).empty();
    for (size_t arm = 0; !took_turns && arm < arms.size(); ++arm) {
      record(request, longer, arm, {}, &arms[arm].profile);
    }
  }
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    OutputCheck& output = arms[arm].output = worse_of(own[arm], odd[arm]);
    output.must_agree = output.can_withhold =
        must_agree(m_programs.setup().experiment.bench.output, cell, arm);
    if (!m_programs.arms()[arm].devices.empty()) {
      arms[arm].profile.failure = k_device_is_unseen;
    }
  }
  return arms;
}

}  // namespace ablab::llama
