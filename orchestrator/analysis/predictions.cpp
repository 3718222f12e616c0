#include "analysis/predictions.hpp"

#include <fmt/format.h>

#include "record/names.hpp"

namespace ablab {
namespace {

bool covers(const Prediction& prediction, const Run& run, const Cell& cell, size_t arm) {
  const auto admits = [](const Strings& filter, const std::string& name) {
    return filter.empty() || contains(filter, name);
  };
  const auto tier = std::ranges::find(run.tiers, cell.tier, &Tier::name);
  const auto has = [&](const std::string& feature) {
    return tier != run.tiers.end() && std::ranges::count(tier->features, lower(feature), lower) > 0;
  };
  if (!prediction.lacks.empty() && (tier == run.tiers.end() || !tier->features_known)) {
    return false;
  }
  const bool has_params = std::ranges::all_of(
      prediction.params, [&](const auto& param) { return contains(cell.params, param); });
  return has_params && admits(prediction.arms, run.arms[arm].name) &&
         admits(prediction.tiers, cell.tier) && admits(prediction.tests, cell.test) &&
         std::ranges::all_of(prediction.features, has) &&
         std::ranges::none_of(prediction.lacks, has);
}

/// The row's interval, signed so that the predicted direction is positive.
Interval size_of_effect(const Run& run, const Row& row, Effect effect) {
  const auto [low, high] = row.estimate.interval.value_or(Interval{});
  const bool rises = (effect == Effect::gain) == (run.metrics[row.metric].better == Better::higher);
  return rises ? Interval{low, high} : Interval{-high, -low};
}

Outcome judge_greater(const Interval& greater, const Interval& smaller) {
  if (greater.low >= smaller.high) {
    return Outcome::confirmed;
  }
  return greater.high < smaller.low ? Outcome::refuted : Outcome::unresolved;
}

Outcome judge_direction(const Row& row, Effect effect) {
  if (row.control && effect != Effect::none) {
    return Outcome::refuted;
  }
  if (row.verdict() == Verdict::undecided) {
    // A control runs identical code, so it confirms "no effect" even without a verdict.
    const bool is_proven = row.control && row.judgement.doubts().empty() && row.estimate.pairs > 0;
    return is_proven ? Outcome::confirmed : Outcome::unresolved;
  }
  const bool as_predicted = (effect == Effect::none && row.verdict() == Verdict::same) ||
                            (effect == Effect::gain && row.verdict() == Verdict::better) ||
                            (effect == Effect::loss && row.verdict() == Verdict::worse);
  return as_predicted ? Outcome::confirmed : Outcome::refuted;
}

Outcome judge_prediction(const Run& run, const std::vector<Row>& rows, const Row& row,
                         const Prediction& prediction) {
  const Outcome direction = judge_direction(row, prediction.effect);
  if (direction != Outcome::confirmed) {
    return direction;
  }
  const Interval size = size_of_effect(run, row, prediction.effect);
  std::vector<Outcome> parts;
  if (prediction.at_least) {
    parts.push_back(judge_greater(size, {*prediction.at_least, *prediction.at_least}));
  }
  if (!prediction.less_than.empty() && prediction.less_than != run.cells[row.cell].tier) {
    const auto other = std::ranges::find_if(rows, [&](const Row& candidate) {
      return candidate.arm == row.arm && candidate.metric == row.metric &&
             run.cells[candidate.cell].tier == prediction.less_than &&
             same_workload(run.cells[candidate.cell], run.cells[row.cell]);
    });
    parts.push_back(other == rows.end() || !other->estimate.interval ||
                            !other->judgement.doubts().empty()
                        ? Outcome::unresolved
                        : judge_greater(size_of_effect(run, *other, prediction.effect), size));
  }
  if (contains(parts, Outcome::refuted)) {
    return Outcome::refuted;
  }
  return contains(parts, Outcome::unresolved) ? Outcome::unresolved : Outcome::confirmed;
}

}  // namespace

bool same_workload(const Cell& a, const Cell& b) {
  return a.model == b.model && a.test == b.test && a.threads == b.threads && a.params == b.params;
}

std::optional<size_t> prediction_for(const Run& run, size_t cell, size_t arm,
                                     std::optional<size_t> metric) {
  for (size_t index = run.predictions.size(); index-- > 0;) {
    const Strings& metrics = run.predictions[index].metrics;
    if (covers(run.predictions[index], run, run.cells[cell], arm) &&
        (!metric || metrics.empty() || contains(metrics, run.metrics[*metric].name))) {
      return index;
    }
  }
  return std::nullopt;
}

void score_predictions(const Run& run, std::vector<Row>& rows) {
  for (Row& row : rows) {
    const auto index = prediction_for(run, row.cell, row.arm, row.metric);
    if (index && !run.metrics[row.metric].side) {
      row.prediction = run.predictions[*index];
      row.outcome = judge_prediction(run, rows, row, run.predictions[*index]);
    }
  }
}

Warnings review_predictions(const Run& run) {
  Strings hopeless;

  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    for (size_t arm = 1; arm < run.arms.size(); ++arm) {
      const auto index = prediction_for(run, cell, arm);
      if (!index) {
        continue;
      }

      const bool expects_none = run.predictions[*index].effect == Effect::none;
      if (!expects_none && run.cells[cell].is_control(arm)) {
        add_unique(hopeless, cell_name(run, cell));
      }
    }
  }

  Warnings warnings;
  if (!hopeless.empty()) {
    warnings.push_back(
        {"effect-predicted-on-control",
         fmt::format("An effect is predicted for {}, where both sides are the same binary, "
                     "so it is refuted. Check that the change reaches that code.",
                     list_some(hopeless, 6))});
  }
  return warnings;
}

Warnings find_idle_predictions(const Run& run) {
  // A suite names its metrics only when it has run.
  if (speed_metric_count(run) == 0) {
    return {};
  }
  Strings tiers;
  Strings features;
  for (const Tier& tier : run.tiers) {
    tiers.push_back(tier.name);
    for (const std::string& feature : tier.features) {
      add_unique(features, feature);
    }
  }
  std::vector<bool> used(run.predictions.size());
  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    for (size_t arm = 1; arm < run.arms.size(); ++arm) {
      for (size_t metric = 0; metric < run.metrics.size(); ++metric) {
        if (const auto index = prediction_for(run, cell, arm, metric);
            index && !run.metrics[metric].side) {
          used[*index] = true;
        }
      }
    }
  }

  Warnings warnings;
  for (size_t index = 0; index < used.size(); ++index) {
    const Prediction& prediction = run.predictions[index];
    Strings findings = used[index] ? Strings{} : Strings{"It applies to no row."};
    const auto look_up = [&](const Strings& names, const Strings& known) {
      for (const std::string& name : names) {
        if (!name.empty() && std::ranges::count(known, lower(name), lower) == 0) {
          findings.push_back(fmt::format("This run has no '{}'. {}", name, suggest(name, known)));
        }
      }
    };
    look_up(prediction.tiers, tiers);
    look_up({prediction.less_than}, tiers);
    look_up(prediction.features, features);
    look_up(prediction.lacks, features);
    if (!findings.empty()) {
      warnings.push_back(
          {"prediction-unused", fmt::format("Prediction {}: {}", index + 1, join(findings, " "))});
    }
  }
  return warnings;
}

}  // namespace ablab
