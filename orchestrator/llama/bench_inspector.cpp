#include "llama/bench_inspector.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <random>
#include <span>

#include "exec/lockstep.hpp"
#include "exec/preload.hpp"
#include "ggml/operation_check.hpp"
#include "llama/bench_io.hpp"
#include "llama/flags.hpp"
#include "llama/model_output.hpp"
#include "llama/spans.hpp"
#include "platform/machine.hpp"

namespace ablab::llama {
namespace {

/// An extra test with odd sizes: 39 tokens leave a partial tile for every usual tile size (2 to 32
/// rows). It runs twice, so that the second prompt comes after generated tokens.
constexpr const char* k_odd_test = "pp39+tg3";
/// The context depth at which the operations of k_odd_test are compared. 1031 tokens are enough to
/// make attention split its work. The depth is cheap, as random numbers fill the KV cache.
constexpr const char* k_odd_depth = "@d1031";
constexpr const char* k_device_is_unseen = "code on a device cannot be profiled";
constexpr double k_limit_over_spread = 4;
constexpr double k_uncalibrated_limit = 2e-3;
constexpr double k_wanted_profile_s = 0.5;
constexpr double k_profile_slice_s = 0.012;
constexpr double k_max_profile_repetitions = 256;

}  // namespace

BenchInspector::BenchInspector(const Programs& programs)
    : m_programs(programs),
      // The tokens are new in every run, so a change cannot be tuned to pass on them.
      m_seed(std::random_device()() | 1U),
      m_available_bytes(describe_machine().available_bytes),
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
          "the llama-bench of '{}' loads no libllama.so, through which ablab follows it",
          m_programs.setup().variants[arm].arm.name);
    }
  }
  return {};
}

bool BenchInspector::surely_fits(const Cell& cell) const {
  const uint64_t model_bytes =
      std::ranges::max(m_programs.findings().models, {}, &Model::bytes).bytes;
  // `copies` is a generous bound per arm: the model, a repacked copy, buffers and the KV cache.
  const TestShape test = parse_test_name(cell.test).value();
  const uint64_t copies = 4 + (test.prompt + test.generated + test.depth) / 1024;
  return copies * model_bytes * m_programs.arms().size() < m_available_bytes;
}

void BenchInspector::adjust(Command& command, const Test& test) const {
  command.argv = merge_arguments(command.argv, test.flags);
  if (m_skips_warm_up) {
    add_unique(command.argv, std::string("--no-warmup"));
  }
  command.environment["ABLAB_TOKEN_SEED"] = std::to_string(m_seed);
  mark_untimed_steps(command, parse_test_name(test.cell.test).value(), test.skips_depth);
}

void BenchInspector::instrument(UntimedLaunch& launch, const Test& test) const {
  adjust(launch.command(), test);
  preload(launch.command(), "hooks");
  launch.command().environment["ABLAB_LOGITS"] = (launch.folder() / "logits").string();
}

BenchInspector::Recording BenchInspector::record(const InspectionRequest& request, const Test& test,
                                                 size_t arm, Profile* profile) const {
  UntimedLaunch launch(request, test.cell, arm, test.repetitions);
  instrument(launch, test);
  // A GPU driver's threads may not tolerate frequent interrupts from the sampler.
  const Sampling sampling{.is_fine = m_programs.arms()[arm].devices.empty(), .starts_paused = true};
  const ProcessResult finished =
      profile != nullptr ? launch.run_profiled(sampling, *profile) : launch.run();
  return {read_logits(launch.folder() / "logits"), finished.failure};
}

std::vector<BenchInspector::Recording> BenchInspector::record_in_lockstep(
    const InspectionRequest& request, const Test& test,
    std::vector<ArmInspection>& profiled) const {
  if (m_programs.has_device() || !surely_fits(test.cell)) {
    return {};
  }
  const Sampling sampling{.is_fine = true, .starts_paused = true};
  std::deque<UntimedLaunch> launches;
  std::deque<ScratchFolder> samples;
  std::vector<TimeSlicedCommand> commands;
  for (size_t arm = 0; arm < profiled.size(); ++arm) {
    UntimedLaunch& launch = launches.emplace_back(request, test.cell, arm, test.repetitions);
    instrument(launch, test);
    follow_lockstep(launch.command(), false);
    add_sampler(launch.command(), samples.emplace_back(request.scratch).path(), sampling);
    commands.push_back({launch.command(), k_profile_slice_s});
  }
  const std::vector<TimedLaunch> timed = take_steps(commands, true);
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

std::vector<BenchInspector::Recording> BenchInspector::record_all(
    const InspectionRequest& request, const Test& test,
    std::vector<ArmInspection>* profiled) const {
  std::vector<Recording> recordings =
      profiled != nullptr ? record_in_lockstep(request, test, *profiled) : std::vector<Recording>{};
  for (size_t arm = recordings.size(); arm < m_programs.arms().size(); ++arm) {
    recordings.push_back(
        record(request, test, arm, profiled != nullptr ? &(*profiled)[arm].profile : nullptr));
  }
  return recordings;
}

double BenchInspector::calibrate(const InspectionRequest& request, const Test& test,
                                 const Logits& baseline, double error) const {
  // Measure normal rounding error: rerun the baseline with flags that change how it sums. Try
  // several flags, because one may cause far more error than the others in an MoE model.
  std::optional<double> limit;
  for (const Strings& flags : {Strings{"-fa", "0"}, Strings{"-fa", "1"}, Strings{"-ub", "7"}}) {
    if (limit >= error) {
      break;
    }
    Test other = test;
    append(other.flags, flags);
    const double spread =
        compare_logits(baseline, record(request, other, 0).logits).worst.value_or(0);
    if (spread > 0 && std::isfinite(spread)) {
      limit = std::max(limit.value_or(0), k_limit_over_spread * spread);
    }
  }
  return limit.value_or(k_uncalibrated_limit);
}

ArmInspection BenchInspector::compare_operations(const InspectionRequest& request, const Test& test,
                                                 size_t arm) const {
  // If the test fails at a depth, retry without one: encoders and old versions of llama-bench do
  // not support a depth.
  for (const char* depth : {test.is_odd ? k_odd_depth : "", ""}) {
    Test deep = test;
    deep.cell.test += depth;
    const auto found = ggml::check_operations(
        request, {deep.cell, arm, "hooks", surely_fits(deep.cell), [&](Command& command) {
                    adjust(command, deep);
                    command.cpus = m_programs.setup().cpus.all();
                  }});
    if (found) {
      return *found;
    }
    if (!test.is_odd) {
      break;
    }
  }
  return {.output = {.remark = "the baseline fails when its operations are compared"}};
}

std::vector<ArmInspection> BenchInspector::compare(const InspectionRequest& request,
                                                   const Test& test,
                                                   std::vector<ArmInspection>* profiled) const {
  std::vector<Recording> recordings = record_all(request, test, profiled);
  drop_unwritten(recordings[0].logits);
  const Recording& baseline = recordings[0];
  const std::string where = " in " + test.cell.test;
  if (!baseline.failure.empty()) {
    return {
        recordings.size(),
        {.output = {.remark = fmt::format("the baseline fails{} ({})", where, baseline.failure)}}};
  }
  double calibrated = 0;
  const auto calibrate_once = [&](double error) {
    return calibrated =
               calibrated < error ? calibrate(request, test, baseline.logits, error) : calibrated;
  };
  const std::optional<double> limit = given_limit(m_programs.setup().experiment.bench.output);
  std::vector<ArmInspection> arms{{.output = {Output::identical}}};
  for (size_t arm = 1; arm < recordings.size(); ++arm) {
    ArmInspection& own = arms.emplace_back();
    const LogitsError logits = compare_logits(baseline.logits, recordings[arm].logits);
    if (!recordings[arm].failure.empty()) {
      own.output = {.state = Output::differs,
                    .remark = fmt::format("it fails{} ({})", where, recordings[arm].failure)};
    } else if (!logits.worst || limit) {
      own.output = logits.worst ? judge_error(*logits.worst, *limit) : OutputCheck{};
      own.output.remark = logits.remark + where;
    } else {
      // Bit-identical logits normally make it needless to compare the operations. The odd-size test
      // still compares them, as that is its only check with a long context.
      const bool is_twin = test.cell.identities[arm] == test.cell.identities[0];
      OutputEvidence evidence{logits, test.cell.test, std::nullopt, calibrate_once};
      if (*logits.worst != 0 || (test.is_odd && !is_twin)) {
        own = compare_operations(request, test, arm);
        evidence.operations = own.output;
      }
      own.output = judge_output(evidence);
    }
  }
  // An embedding model gives no output without -embd. That flag does not change the work it does.
  if (baseline.logits.empty() && test.flags.empty() &&
      has_text(m_programs.arms()[0].help, "-embd")) {
    const std::vector<ArmInspection> asked =
        compare(request, {test.cell, test.repetitions, {"-embd", "1"}, test.is_odd});
    std::ranges::transform(arms, asked, arms.begin(), [](const auto& plain, const auto& other) {
      return plain.output.state == Output::differs ? plain : other;
    });
  }
  return arms;
}

std::vector<Profile> BenchInspector::profile_once(const InspectionRequest& request,
                                                  size_t repetitions) const {
  std::vector<Profile> profiles(m_programs.arms().size());
  for (size_t arm = 0; arm < profiles.size(); ++arm) {
    if (!m_programs.arms()[arm].devices.empty()) {
      profiles[arm].failure = k_device_is_unseen;
    } else if (why_unreachable(request.cell.tier).empty()) {
      record(request, {.cell = request.cell, .repetitions = repetitions, .skips_depth = true}, arm,
             &profiles[arm]);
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
  std::vector<ArmInspection>& odd =
      m_odd_checks[{cell.tier, cell.model, cell.threads, cell.params}];
  if (odd.empty()) {
    Test test{cell, cell.is_all_controls() ? size_t{1} : size_t{2}, {}, true};
    test.cell.test = k_odd_test;
    odd = compare(request, test);
  }
  // If all arms have identical code and settings, the odd-size test is check enough.
  const std::vector<ArmInspection> own =
      cell.is_all_controls() ? odd
                             : compare(request, {cell}, request.wants_profiles ? &arms : nullptr);
  if (const double sampled_s = arms[0].profile.sampled_s;
      sampled_s > 0 && sampled_s < k_wanted_profile_s) {
    const Test longer{cell, static_cast<size_t>(std::min(k_wanted_profile_s / sampled_s,
                                                         k_max_profile_repetitions))};
    record_all(request, longer, &arms);
  }
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    // Report the worse of the two results. Ignore the odd-size test if the baseline failed it.
    const bool is_odd_worse =
        odd[0].output.state != Output::unchecked && is_worse(odd[arm].output, own[arm].output);
    Profile profile = std::move(arms[arm].profile);
    arms[arm] = is_odd_worse ? odd[arm] : own[arm];
    arms[arm].profile = std::move(profile);
    arms[arm].output.must_agree = must_agree(m_programs.setup().experiment.bench.output, cell, arm);
    if (!m_programs.arms()[arm].devices.empty()) {
      arms[arm].profile.failure = k_device_is_unseen;
    }
  }
  return arms;
}

}  // namespace ablab::llama
