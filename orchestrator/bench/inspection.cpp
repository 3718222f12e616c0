#include "bench/inspection.hpp"

#include <cmath>

#include "base/units.hpp"
#include "bench/rerun_script.hpp"

namespace ablab {

UntimedLaunch::UntimedLaunch(const InspectionRequest& request, Cell cell, size_t arm,
                             size_t repetitions)
    : m_request(request),
      m_cell(std::move(cell)),
      m_arm(arm),
      m_plan{.cell = request.index, .repetitions = repetitions},
      m_folder(request.scratch),
      m_trial(request.make_trial({m_cell, arm, m_plan, m_folder.path()})) {
  m_trial.command.timeout_s = request.timeout_s;
}

std::string UntimedLaunch::shell_commands() const {
  return rerun_commands(m_trial.command, folder(), m_request.files.at(m_arm));
}

ProcessResult UntimedLaunch::run() {
  ProcessResult finished = m_trial.launch(m_trial.command);
  append_file(m_request.log, transcript(m_trial.command, finished));
  return finished;
}

ProcessResult UntimedLaunch::run_profiled(Sampling sampling, Profile& profile) {
  const ScratchFolder samples(m_request.scratch);
  add_sampler(m_trial.command, samples.path(), sampling);
  ProcessResult finished = run();
  m_request.reader.read(samples.path(), finished, sampling, profile);
  return finished;
}

std::vector<ArmInspection> profile_launches(const InspectionRequest& request) {
  constexpr size_t k_wanted_samples = 2000;
  constexpr size_t k_max_launches = 16;
  constexpr double k_max_s = 1.5;
  // A shorter launch consists mostly of process start-up, which cannot be sampled.
  constexpr double k_min_cpu_s = 0.003;
  std::vector<ArmInspection> arms(request.cell.identities.size());
  for (size_t arm = 0; request.wants_profiles && arm < arms.size(); ++arm) {
    double timeout_s = request.timeout_s;
    const auto launch = [&](Sampling sampling, Profile& into) {
      UntimedLaunch untimed(request, request.cell, arm, 1);
      untimed.command().timeout_s = timeout_s;
      ProcessResult finished = untimed.run_profiled(sampling, into);
      if (!finished.ok() && !finished.timed_out) {
        arms[arm].failure = finished.failure;
      }
      return finished;
    };
    const double deadline_s = now_s() + k_max_s;
    const auto add_launches = [&](Sampling sampling, Profile& into) {
      for (size_t count = 0;
           count < k_max_launches && into.failure.empty() && into.samples < k_wanted_samples &&
           (count == 0 || now_s() < deadline_s);
           ++count) {
        launch(sampling, into);
      }
    };
    Profile& profile = arms[arm].profile;
    const ProcessResult first = launch({}, profile);
    if (!first.ok() || profile.files.empty() || first.cpu_s < k_min_cpu_s ||
        now_s() >= deadline_s) {
      continue;
    }
    // Wall-clock sampling can break a program that sleeps, so use it only on busy programs.
    Profile fine;
    timeout_s = std::min(timeout_s, 5 * first.wall_s + 5);
    if (std::max(first.cpu_s, first.runnable_s) > 0.6 * first.wall_s) {
      add_launches({.is_fine = true}, fine);
    }
    if (fine.samples > 0 && fine.failure.empty()) {
      profile = std::move(fine);
    } else {
      add_launches({}, profile);
    }
  }
  return arms;
}

std::optional<double> given_limit(const std::string& rule) {
  return rule == "identical" ? std::optional(0.0) : parse_number(rule);
}

OutputCheck judge_error(double error, double limit) {
  if (error == 0 || !std::isfinite(error)) {
    return error == 0 ? OutputCheck{Output::identical, 0.0} : OutputCheck{Output::differs};
  }
  return {error <= limit ? Output::close : Output::differs, error, limit};
}

bool must_agree(const std::string& rule, const Cell& cell, size_t arm) {
  // The rule "close" applies only to an arm with the baseline's settings. A different setting, such
  // as another KV cache type, is expected to change the output.
  return rule == "close" ? cell.identities[arm].settings == cell.identities[0].settings
                         : rule != "any";
}

}  // namespace ablab
