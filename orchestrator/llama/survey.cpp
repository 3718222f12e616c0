#include "llama/survey.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "llama/bench_inspector.hpp"
#include "llama/bench_io.hpp"
#include "llama/sweep.hpp"
#include "planner/choice.hpp"
#include "profile/attribution.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

/// After this much time, only the likely cases are still tried.
constexpr double k_survey_s = 45;
/// This shorter limit applies once some case is known to run the change.
constexpr double k_telling_survey_s = 5;
constexpr size_t k_max_tiers = 3;
constexpr size_t k_cases_in_other_tiers = 2;
/// With the smallest model, this many tokens give the profiler some hundreds of samples.
constexpr int k_profiled_tokens = 128;
/// If profiling a case takes this long, later cases get fewer repetitions.
constexpr double k_slow_case_s = 4;

/// Counts a function's .cold part, which the compiler splits off for error paths, as the function.
std::string whole_function(const FunctionChange& function) {
  return replace_pattern(function.name, R"(\.cold\b.*| \[clone \.cold.*)", "");
}

class Surveyor {
public:
  Surveyor(Programs& bench, const std::vector<FileChange>& changes, const Steering& steering,
           fs::path log)
      : m_bench(bench), m_changes(changes), m_steering(steering), m_log(std::move(log)) {
    for (const Tier& tier : bench.findings().tiers) {
      if (tier.skipped.empty()) {
        m_tiers.insert(m_tiers.begin(), tier.name);
      }
    }
    std::ranges::stable_sort(m_tiers, std::greater{}, [&](const std::string& tier) {
      return std::pair(tier == m_bench.findings().picked_tier, tier == k_common_tier);
    });
    m_candidates = find_candidates();
    size_t found_in = 0;
    for (const std::string& tier : changed_tiers()) {
      const size_t before = m_sightings.size();
      search_tier(tier);
      if (m_sightings.size() > before && ++found_in == k_max_tiers) {
        break;
      }
    }
  }

  SurveyedCells result() const {
    Survey survey{.cases = m_cases,
                  .unreached = is_blind() ? Strings{} : unreached(""),
                  .untested_tiers = changed_tiers(),
                  .remark = is_blind() ? m_blind_spot : ""};
    std::vector<CellSpec> chosen = workloads();
    if (m_tiers.empty() || m_steering.leaves_no_choice() || m_bench.has_device()) {
      chosen = chosen.empty() ? std::vector{in_tier(m_candidates.all[0], first_tier())} : chosen;
    } else if (chosen.empty()) {
      // No case runs the changed code. Still measure one short case, so that there is a report.
      chosen = {quickest_form(in_tier(m_candidates.all[0], first_tier()), m_steering)};
      chosen[0].is_quick = true;
    } else {
      chosen =
          sweep(m_bench, m_steering, {m_reached.begin(), m_reached.end()}, chosen, m_log, survey);
    }
    for (const CellSpec& cell : chosen) {
      std::erase(survey.untested_tiers, cell.tier);
    }
    return {chosen, survey, !changed_tiers().empty()};
  }

private:
  bool has_found_code() const { return !m_sightings.empty(); }
  std::string first_tier() const { return m_tiers.empty() ? "" : m_tiers[0]; }

  static CellSpec in_tier(CellSpec cell, const std::string& tier) {
    cell.tier = tier;
    return cell;
  }

  Strings changed_tiers() const {
    Strings tiers = m_tiers;
    std::erase_if(tiers, [&](const std::string& tier) {
      return std::ranges::none_of(
          m_changes, [&](const FileChange& change) { return contains(change.tiers, tier); });
    });
    return tiers;
  }

  /// The cases that run the changed code. If profiling cannot find those, returns likely cases.
  std::vector<CellSpec> workloads() const {
    if (has_found_code() && !m_steering.leaves_no_choice()) {
      return choose_cells(m_sightings);
    }
    Strings tiers;
    for (const Sighting& one : m_sightings) {
      add_unique(tiers, one.cell.tier);
    }
    if (tiers.empty() && (is_blind() || m_steering.leaves_no_choice())) {
      tiers = {is_blind() ? changed_tiers().at(0) : first_tier()};
    }
    // Tiers that the user has named are all measured.
    const bool has_named_all =
        m_steering.leaves_no_choice() && !m_setup.experiment.tiers.empty() && !m_tiers.empty();
    std::vector<CellSpec> cells;
    for (const std::string& tier : has_named_all ? m_tiers : tiers) {
      for (const CellSpec& cell : m_candidates.standard) {
        cells.push_back(in_tier(cell, tier));
      }
    }
    return cells;
  }

  Candidates find_candidates() const {
    const PreparedArm& baseline = m_bench.findings().arms[0];
    if (baseline.gpus.empty()) {
      return list_candidates(m_steering, m_bench.models().weight_types(), unreached(""));
    }
    Strings kernels;
    for (const FileChange& change : m_changes) {
      append(kernels, change.kernels);
    }
    return list_gpu_candidates(m_steering, m_bench.models().weight_types(), kernels,
                               baseline.device);
  }

  bool is_blind() const { return m_sightings.empty() && !m_blind_spot.empty(); }

  /// The changed functions of this tier that no case has run yet. An empty `tier` means all tiers.
  Strings unreached(const std::string& tier) const {
    Strings names;
    std::set<std::string> known = m_reached;
    for (const FileChange& change : m_changes) {
      for (const FunctionChange& function : change.functions) {
        if ((tier.empty() || contains(change.tiers, tier)) &&
            known.insert(whole_function(function)).second) {
          names.push_back(whole_function(function));
        }
      }
    }
    return names;
  }

  void search_tier(const std::string& tier) {
    if (has_found_code()) {
      std::vector<CellSpec> best = choose_cells(m_sightings);
      best.resize(std::min(best.size(), k_cases_in_other_tiers));
      const size_t before = m_sightings.size();
      for (const CellSpec& cell : best) {
        if (m_sightings.size() == before || now_s() - m_start_s < k_telling_survey_s) {
          try_case(cell, tier);
        }
      }
      return;
    }
    for (size_t index = 0; index < m_candidates.all.size() && m_can_profile; ++index) {
      const bool is_settled = (has_found_code() || is_blind()) && unreached(tier).empty();
      const bool is_late =
          now_s() - m_start_s > (has_found_code() ? k_telling_survey_s : k_survey_s);
      if (index >= m_candidates.likely && (is_settled || is_late)) {
        break;
      }
      try_case(m_candidates.all[index], tier);
    }
  }

  std::vector<Profile> profile(const CellSpec& spec) {
    Cell cell = cells_for(m_setup.experiment, smallest_form(spec)).at(0);
    const TestShape test = parse_test_name(cell.test).value();
    // Slow cases get only two repetitions. A trained model is slow. So is a test with a context
    // depth, because older versions refill the context for each repetition.
    const int repetitions = cell.model.starts_with("synthetic/") && test.depth == 0 && !m_is_slow
                                ? k_profiled_tokens / (test.generated + test.prompt / 2 + 1) + 1
                                : 2;
    try {
      return m_inspector.profile_once(
          {cell, 0, true, std::bind_front(&Programs::make_trial, &m_bench), m_reader,
           m_setup.scratch, m_log, m_setup.experiment.measure.timeout_s},
          static_cast<size_t>(repetitions));
    } catch (const OperationError& error) {
      if (is_disk_full(error)) {
        throw;
      }
      return std::vector(2, Profile{.failure = error.what()});
    }
  }

  void try_case(CellSpec spec, const std::string& tier) {
    spec.tier = tier;
    m_setup.observer.progress("looking for the changed code in " + case_name(spec), std::nullopt);
    const std::vector<Profile> profiles = profile(spec);
    std::vector<FileChange> changes = m_changes;
    std::vector<FileChange*> loaded;
    for (FileChange& change : changes) {
      if (change.arm == m_setup.variants[1].arm.name && contains(change.tiers, tier)) {
        loaded.push_back(&change);
      }
    }
    const ProfileSummary summary = summarise_profiles(profiles[0], profiles[1], loaded);
    if (profiles[0].samples == 0) {
      // The baseline gave no samples. On the first case, that means that profiling does not work.
      // On a later case, the baseline may just be too old for the model or flags.
      m_can_profile = m_cases > 0;
      m_blind_spot = m_can_profile ? m_blind_spot : summary.remark;
      return;
    }
    ++m_cases;
    Sighting sighting{spec};
    const int threads = cells_for(m_setup.experiment, spec).at(0).threads;
    m_is_slow |= std::max(profiles[0].sampled_s, profiles[1].sampled_s) > k_slow_case_s * threads;
    for (const FileChange* change : loaded) {
      for (const FunctionChange& function : change->functions) {
        if (function.share) {
          sighting.functions[whole_function(function)] += *function.share;
          m_reached.insert(whole_function(function));
        }
      }
    }
    if (!profiles[1].failure.empty()) {
      // The changed arm fails in this case. Rank the case highest, so that the report shows it.
      sighting.share = 1;
    } else if (summary.changed) {
      sighting.share = std::max(summary.changed->baseline, summary.changed->share);
      sighting.shift = std::abs(summary.changed->share - summary.changed->baseline);
    } else if (m_cases == 1) {
      m_blind_spot = summary.remark;
    }
    if (sighting.share > 0 || !sighting.functions.empty()) {
      m_sightings.push_back(sighting);
    }
  }

  Programs& m_bench;
  const std::vector<FileChange>& m_changes;
  const Steering& m_steering;
  fs::path m_log;
  const BenchmarkSetup& m_setup = m_bench.setup();
  BenchInspector m_inspector{m_bench};
  ProfileReader m_reader{m_setup.cache};
  /// The tiers that run here: ggml's own pick first, then k_common_tier, then the most capable.
  Strings m_tiers;
  Candidates m_candidates;
  double m_start_s = now_s();
  size_t m_cases = 0;
  std::vector<Sighting> m_sightings;
  std::set<std::string> m_reached;
  bool m_can_profile = true;
  /// Whether any case took long.
  bool m_is_slow = false;
  std::string m_blind_spot;
};

}  // namespace

SurveyedCells survey_cases(Programs& bench, const std::vector<FileChange>& changes,
                           const Steering& steering, const fs::path& log) {
  return Surveyor(bench, changes, steering, log).result();
}

}  // namespace ablab::llama
