#include "pipeline/survey.hpp"

#include <fmt/format.h>

#include <cmath>
#include "llama/bench_io.hpp"
#include "llama/programs.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/isolation.hpp"
#include "planner/choice.hpp"
#include "profile/attribution.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// After this, only the likely cases are tried.
constexpr double k_survey_s = 75;
/// A case with this share ends the search, once every changed function has been seen or that time
/// has passed.
constexpr double k_telling_share = 0.1;
constexpr double k_telling_survey_s = 25;
constexpr size_t k_max_tiers = 3;
constexpr size_t k_cases_in_other_tiers = 2;
/// So many tokens of the smallest model give some hundreds of samples.
constexpr int k_profiled_tokens = 128;
/// If the smallest model takes this long for those, a larger one would use up the budget.
constexpr double k_slow_case_s = 4;

/// The cold part of a function is for its errors.
std::string whole_function(const FunctionChange& function) {
  return replace_pattern(function.name, R"(\.cold\b.*| \[clone \.cold.*)", "");
}

std::string case_name(const CellSpec& cell) {
  return trim(fmt::format("{} {} {} {}", cell.tier == k_only_tier ? "" : cell.tier,
                          fs::path(cell.model).filename().string(), cell.test,
                          settings_text(cell.params)));
}

/// Looks at the first entry of the matrix and the first change.
class Surveyor {
public:
  Surveyor(const MatrixEntryBuilds& entry, PipelineContext& context,
           const llama::Steering& steering)
      : m_entry(entry),
        m_steering(steering),
        m_context(context),
        m_benchmark(prepare_benchmark(entry, context)),
        m_changes(list_changed_code(entry, m_benchmark, context.cache)),
        m_reader(context.cache) {
    for (const Tier& tier : m_benchmark.tiers) {
      if (tier.skipped.empty()) {
        m_tiers.insert(m_tiers.begin(), tier.name);
      }
    }
    std::ranges::stable_sort(m_tiers, std::greater{}, [&](const std::string& tier) {
      return std::pair(tier == m_benchmark.picked_tier, tier == llama::k_common_tier);
    });
    m_candidates = list_candidates();
    size_t found_in = 0;
    for (const std::string& tier : changed_tiers()) {
      const size_t before = m_sightings.size();
      search_tier(tier);
      if (m_sightings.size() > before && ++found_in == k_max_tiers) {
        break;
      }
    }
  }

  bool has_found_code() const { return !m_sightings.empty(); }

  Strings changed_tiers() const {
    Strings tiers = m_tiers;
    std::erase_if(tiers, [&](const std::string& tier) {
      return std::ranges::none_of(
          m_changes, [&](const FileChange& change) { return contains(change.tiers, tier); });
    });
    return tiers;
  }

  std::vector<CellSpec> cells() const {
    std::vector<CellSpec> chosen = choose_cells(m_sightings, m_steering.is_quick);
    CellSpec common = common_case();
    common.tier = m_tiers.empty() ? "" : m_tiers[0];
    for (CellSpec cell : is_blind() ? m_candidates.standard : std::vector<CellSpec>{}) {
      if (!contains(m_failed, cell)) {
        cell.tier = changed_tiers().at(0);
        chosen.push_back(cell);
      }
    }
    if (std::ranges::none_of(chosen, [&](const CellSpec& cell) {
          return std::tie(cell.tier, cell.model, cell.params) ==
                 std::tie(common.tier, common.model, common.params);
        })) {
      common.is_quick = m_steering.is_quick && !chosen.empty();
      chosen.push_back(common);
    }
    return chosen;
  }

  Survey record() const {
    Survey survey{.cases = m_cases, .remark = is_blind() ? m_blind_spot : ""};
    survey.unreached = is_blind() ? Strings{} : unreached("");
    const std::vector<CellSpec> chosen = cells();
    for (const Sighting& one : m_sightings) {
      append(survey.held_back,
             contains(chosen, one.cell) ? Strings{} : Strings{case_name(one.cell)});
    }
    return survey;
  }

private:
  llama::Candidates list_candidates() const {
    const PreparedArm& baseline = m_benchmark.arms[0];
    if (baseline.gpus.empty()) {
      return llama::list_candidates(m_steering, m_benchmark.weight_types(), unreached(""));
    }
    Strings kernels;
    for (const FileChange& change : m_changes) {
      append(kernels, change.kernels);
    }
    return llama::list_gpu_candidates(m_steering, m_benchmark.weight_types(), kernels,
                                      baseline.device);
  }

  bool is_blind() const { return m_sightings.empty() && !m_blind_spot.empty(); }

  /// A tier can load and still crash on a prompt, as ggml's AMX code from GCC 12 does. The first
  /// candidate has run by then.
  CellSpec common_case() const {
    const CellSpec& common = m_candidates.common;
    const bool has_crashed = std::ranges::any_of(m_failed, [&](const CellSpec& cell) {
      return cell.model == common.model && cell.params == common.params;
    });
    return has_crashed ? m_candidates.all[0] : common;
  }

  /// In any tier, if `tier` is empty.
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
      std::vector<CellSpec> best = choose_cells(m_sightings, false);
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
      const bool is_telling = std::ranges::any_of(
          m_sightings, [](const Sighting& one) { return one.share >= k_telling_share; });
      const bool is_settled = has_found_code() && unreached(tier).empty() &&
                              (is_telling || index >= m_candidates.before_other_types);
      const bool is_late = now_s() - m_start_s > (is_telling ? k_telling_survey_s : k_survey_s);
      if (index >= m_candidates.likely && (is_settled || is_late)) {
        break;
      }
      try_case(m_candidates.all[index], tier);
    }
  }

  std::vector<Profile> profile(const CellSpec& spec) {
    Cell cell = llama::cells_for(m_entry.experiment, llama::smallest_form(spec)).at(0);
    const llama::TestShape test = llama::parse_test_name(cell.test).value();
    // A trained model is slow enough as it is, and older versions fill the depth for each
    // repetition.
    const int repetitions = cell.model.starts_with("synthetic/") && test.depth == 0 && !m_is_slow
                                ? k_profiled_tokens / (test.generated + test.prompt / 2 + 1) + 1
                                : 2;
    try {
      return m_benchmark.profile_once(
          {cell, 0, true, m_benchmark.make_trial, m_reader, m_context.scratch.path(),
           m_entry.logs / "survey.log", m_entry.experiment.measure.timeout_s},
          static_cast<size_t>(repetitions));
    } catch (const OperationError& error) {
      if (is_disk_full(error)) {
        throw;
      }
      return std::vector(2, Profile{.failure = error.what()});
    }
  }

  void try_case(CellSpec spec, const std::string& tier) {
    const CellSpec in_any_tier{"", spec.model, spec.test, spec.params};
    spec.tier = tier;
    m_context.log.progress("looking for the changed code in " + case_name(spec), std::nullopt);
    const std::vector<Profile> profiles = profile(spec);
    std::vector<FileChange> changes = m_changes;
    std::vector<FileChange*> loaded;
    for (FileChange& change : changes) {
      if (change.arm == m_entry.variants[1].arm.name && contains(change.tiers, tier)) {
        loaded.push_back(&change);
      }
    }
    const ProfileSummary summary = summarise_profiles(profiles[0], profiles[1], loaded);
    if (profiles[0].samples == 0) {
      // An older tree lacks some architectures and flags, but the first case runs in all.
      m_can_profile = m_cases > 0;
      m_blind_spot = m_can_profile ? m_blind_spot : summary.remark;
      append(m_failed, m_can_profile ? std::vector{in_any_tier} : std::vector<CellSpec>{});
      return;
    }
    ++m_cases;
    Sighting sighting{spec};
    const int threads = llama::cells_for(m_entry.experiment, spec).at(0).threads;
    if (std::max(profiles[0].sampled_s, profiles[1].sampled_s) > k_slow_case_s * threads) {
      m_is_slow = true;
      sighting.cell = llama::quickest_form(spec, m_steering);
    }
    for (const FileChange* change : loaded) {
      for (const FunctionChange& function : change->functions) {
        if (function.share) {
          sighting.functions[whole_function(function)] += *function.share;
          m_reached.insert(whole_function(function));
        }
      }
    }
    if (!profiles[1].failure.empty()) {
      // Only the changed arm fails here, which its author must learn.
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

  const MatrixEntryBuilds& m_entry;
  const llama::Steering& m_steering;
  PipelineContext& m_context;
  PreparedBenchmark m_benchmark;
  std::vector<FileChange> m_changes;
  ProfileReader m_reader;
  /// Those that run, with ggml's own pick first, then the common one, then the richest.
  Strings m_tiers;
  llama::Candidates m_candidates;
  double m_start_s = now_s();
  size_t m_cases = 0;
  std::vector<Sighting> m_sightings;
  std::set<std::string> m_reached;
  /// The candidates that the baseline cannot run.
  std::vector<CellSpec> m_failed;
  bool m_can_profile = true;
  /// Whether any case took long.
  bool m_is_slow = false;
  std::string m_blind_spot;
};

void keep_tiers(std::vector<MatrixEntryBuilds>& entries, const Strings& names) {
  for (MatrixEntryBuilds& entry : entries) {
    std::erase_if(entry.tiers, [&](const Tier& tier) { return !contains(names, tier.name); });
  }
}

/// `unexamined` are the tiers that were not built.
PreparedExperiment prepare_chosen(BuiltExperiment built, const Surveyor& surveyor,
                                  const Strings& unexamined, PipelineContext& context) {
  const std::vector<CellSpec> cells = surveyor.cells();
  Survey& survey = built.run.survey.emplace(surveyor.record());
  Strings tiers;
  for (const CellSpec& cell : cells) {
    add_unique(tiers, cell.tier);
  }
  survey.untested_tiers = surveyor.changed_tiers();
  append(survey.untested_tiers, unexamined);
  std::erase_if(survey.untested_tiers,
                [&](const std::string& tier) { return contains(tiers, tier); });

  const auto adopt = [&](Experiment& experiment) {
    experiment.bench.set_cells(cells);
    experiment.bench.params.clear();
    experiment.tiers = tiers;
  };
  // With no tier that runs, the next stage says why.
  if (!contains(tiers, "")) {
    adopt(built.experiment);
    for (MatrixEntryBuilds& entry : built.entries) {
      adopt(entry.experiment);
    }
    keep_tiers(built.entries, tiers);
  }
  built.run.fingerprint = fingerprint(built.experiment, built.run);
  return prepare(std::move(built), context);
}

}  // namespace

PreparedExperiment survey_and_prepare(PinnedExperiment pinned, PipelineContext& context,
                                      const fs::path& logs, const llama::Steering& steering) {
  const ConfiguredExperiment configured = configure(std::move(pinned), context, logs);
  Strings running;
  for (const Tier& tier : configured.entries[0].tiers) {
    append(running, tier.skipped.empty() ? Strings{tier.name} : Strings{});
  }
  // Tiers are listed with the plainest first.
  Strings unexamined(running.begin(), running.end() - 1);
  if (!steering.is_quick || !configured.experiment.tiers.empty()) {
    unexamined.clear();
  }
  while (true) {
    ConfiguredExperiment attempt = configured;
    keep_tiers(attempt.entries, unexamined.empty() ? running : Strings{running.back()});
    BuiltExperiment built = build(std::move(attempt), context);
    const double start_s = now_s();
    const MatrixEntryBuilds entry = built.entries[0];
    const Surveyor surveyor(entry, context, steering);
    built.time_stage("survey", start_s);
    if (unexamined.empty() || surveyor.has_found_code() || !surveyor.record().remark.empty()) {
      return prepare_chosen(std::move(built), surveyor, unexamined, context);
    }
    context.log.note(fmt::format("no case runs the changed code in {}, so the other tiers follow",
                                 running.back()));
    unexamined.clear();
  }
}

}  // namespace ablab
