#include "judge/judge.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "judge/checks.hpp"
#include "judge/faults.hpp"
#include "judge/layouts.hpp"
#include "judge/operations.hpp"
#include "judge/stopping.hpp"
#include "judge/turns.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

bool is_spare_control(const Run& run, const Row& row) {
  return row.control && !std::ranges::all_of(run.cells, &Cell::is_all_controls);
}

/// Whether more pairs could still give the verdict `worse`. `is_patient` allows extra pairs where
/// timed launches are the only check of the output, to see if the output varies between launches.
bool may_yet_lose(const Run& run, const Summary& ratios, size_t metric) {
  const bool is_patient = !traits_of(run).inspects_output;
  const double gain = run.metrics[metric].better == Better::higher ? ratios.mean : -ratios.mean;
  const double slack = is_patient && ratios.count < Policy::k_pairs_to_lift_doubt
                           ? ratios.of_mean().half_width(Policy::k_suspicion_alpha)
                           : 0;
  return (is_patient && ratios.count < run.measure.min_pairs) || gain - slack < -run.measure.margin;
}

/// Whether more pairs are useless, because the user must first fix the cause of a doubt.
bool is_futile(const Run& run, const Summary& ratios, size_t metric, const Doubts& doubts) {
  return ratios.count >= Policy::k_pairs_for_interval &&
         std::ranges::any_of(doubts, [&](const Doubt& doubt) {
           return doubt.remedy == Remedy::mend &&
                  (doubt.rules_out(Verdict::worse) || !may_yet_lose(run, ratios, metric) ||
                   // A review can stop at wrong output, as the author must fix that first.
                   (run.survey && doubt.code == "output-differs" &&
                    !is_large_effect(run.measure, ratios.mean)));
         });
}

}  // namespace

struct Judge::Ruling {
  Row row;
  Summary ratios;
  /// The verdict from the interval alone, before doubts are applied.
  Verdict proposed = Verdict::undecided;
  /// `doubts` holds every doubt raised. `warnings` holds only those that the report shows.
  Doubts doubts;
  Warnings warnings;
};

Judge::Judge(const Run& run, const Samples& samples)
    : m_run(run), m_samples(samples), m_table(run, samples), m_output_doubts(run.arms.size()) {
  update(0);
}

bool Judge::update(size_t cell) {
  m_table.update(cell, m_samples[cell]);
  bool is_news = false;
  for (size_t arm = 1; arm < m_run.arms.size(); ++arm) {
    const Doubts doubts = check_output(m_run, arm);
    is_news |= std::exchange(m_output_doubts[arm], doubts).size() != doubts.size();
  }
  return is_news;
}

Doubts Judge::doubts_about(const Evidence& evidence, size_t arm) const {
  Doubts doubts = check_expectations(m_run);
  append(doubts, m_output_doubts[arm]);
  append(doubts, check_launches(evidence, arm));
  return doubts;
}

Judge::Ruling Judge::judge_row(const Evidence& evidence, Contrast contrast, Doubts doubts) {
  const Run& run = evidence.run;
  const Summary ratios = row_ratios(evidence, contrast);
  const LayoutCheck layouts = check_layouts(evidence, ratios, contrast);
  append(doubts, layouts.doubts);
  append(doubts, check_pairs(evidence, ratios, contrast));
  if (!run.metrics[contrast.metric].side) {
    append(doubts, check_inspected(evidence, ratios, contrast));
  }
  Row row{.cell = evidence.index,
          .arm = contrast.arm,
          .metric = contrast.metric,
          .estimate = layouts.estimate,
          .control = evidence.cell().is_control(contrast.arm),
          .layouts = layouts.layouts,
          .as_built = layouts.as_built,
          .across_layouts = layouts.across_layouts,
          .failures = failures_by_arm(run, evidence.samples)};

  const Verdict proposed = verdict_of(run, row.estimate, row.metric);
  const bool is_undecided = proposed == Verdict::undecided;
  const bool is_asked = !run.metrics[row.metric].side && !is_spare_control(run, row) &&
                        (!evidence.cell().is_quick || has_moved(proposed));
  const bool needs_mending = std::ranges::any_of(doubts, [&](const Doubt& doubt) {
    return doubt.remedy == Remedy::mend && doubt.rules_out(proposed);
  });
  bool is_withheld = false;
  Strings codes;
  Warnings warnings;
  for (const Doubt& doubt : doubts) {
    // For an undecided row, a doubt applies if it forbids at least one verdict.
    const bool applies =
        is_undecided ? doubt.forbids != Forbids::nothing : doubt.rules_out(proposed);
    is_withheld |= applies;
    // A doubt that more measuring would lift is reported only if it holds back a verdict.
    if (!doubt.is_provisional() || (applies && !is_undecided && is_asked && !needs_mending)) {
      warnings.push_back({doubt.code, doubt.sentence});
      if (applies) {
        add_unique(codes, doubt.code);
      }
    }
  }
  row.judgement =
      make_judgement(run, row, is_withheld ? Verdict::undecided : proposed, codes,
                     !is_withheld && is_asked && is_on_margin(evidence, ratios, contrast));
  return {row, ratios, proposed, std::move(doubts), warnings};
}

Judgement Judge::make_judgement(const Run& run, const Row& row, Verdict verdict, Strings doubts,
                                bool is_on_margin) {
  const Cell& cell = run.cells[row.cell];
  const auto standing = [&] {
    if (!row.estimate.delta && std::ranges::any_of(row.failures, std::identity())) {
      return Standing::failed;
    }
    if (is_spare_control(run, row) && !has_moved(verdict)) {
      return Standing::aside;
    }
    if (verdict != Verdict::undecided) {
      return Standing::decided;
    }
    if (!doubts.empty()) {
      return !cell.inspections.empty() && withholds_wins(cell.inspections[row.arm].output)
                 ? Standing::wrong_output
                 : Standing::doubted;
    }
    if (is_on_margin) {
      return Standing::borderline;
    }
    return cell.is_quick ? Standing::aside : Standing::open;
  };
  Judgement judgement;
  judgement.m_verdict = verdict;
  judgement.m_standing = standing();
  judgement.m_doubts = std::move(doubts);
  return judgement;
}

std::vector<OperationChange> Judge::judge_operations(const Evidence& evidence, size_t arm,
                                                     const Doubts& doubts) {
  std::vector<OperationChange> changes;
  for (OperationCheck& check : check_operations(evidence, arm)) {
    append(check.doubts, doubts);
    Judgement& judgement = changes.emplace_back(std::move(check.change)).judgement;
    for (const Doubt& doubt : check.doubts) {
      if (check.proposed != Verdict::undecided && doubt.rules_out(check.proposed)) {
        add_unique(judgement.m_doubts, doubt.code);
      }
    }
    judgement.m_verdict = judgement.m_doubts.empty() ? check.proposed : Verdict::undecided;
  }
  return changes;
}

Needs Judge::needs_of(size_t cell) const {
  const Evidence own = evidence(cell);
  const Doubts turns = check_turns(own);
  Needs needs;
  for (const Contrast contrast : speed_contrasts(m_run)) {
    Doubts doubts = doubts_about(own, contrast.arm);
    append(doubts, turns);
    const Ruling ruling = judge_row(own, contrast, std::move(doubts));
    needs.has_lost |= ruling.row.verdict() == Verdict::worse;
    if (is_futile(m_run, ruling.ratios, contrast.metric, ruling.doubts)) {
      continue;
    }
    const auto ask_for = [&](Remedy remedy) {
      add_unique(needs.remedies[remedy], contrast.metric);
    };
    for (const Doubt& doubt : ruling.doubts) {
      // Every cell is inspected eventually. Ask for it now only if a verdict is waiting for it.
      if (doubt.remedy != Remedy::inspection || doubt.rules_out(ruling.proposed)) {
        ask_for(doubt.remedy);
      }
    }
    for (const OperationCheck& operation : check_operations(own, contrast.arm)) {
      needs.has_news |= has_moved(operation.proposed) && operation.doubts.empty() &&
                        cost_to_row(operation.change) >= Policy::k_least_cost &&
                        is_large_effect(m_run.measure, least_effect(operation.change.estimate));
      for (const Doubt& doubt : operation.doubts) {
        ask_for(doubt.remedy);
      }
    }
    // A control arm next to a changed arm needs just min_pairs pairs, if it shows no difference.
    const bool rides_along = ruling.row.control && !own.cell().is_all_controls() &&
                             ruling.ratios.count >= m_run.measure.min_pairs &&
                             !looks_moved(m_run.measure, ruling.ratios);
    const bool is_undecided = ruling.row.verdict() == Verdict::undecided;
    if (!rides_along && wants_more_pairs(own, ruling.ratios, contrast)) {
      ask_for(Remedy::pairs);
      if (is_undecided && looks_moved(m_run.measure, ruling.ratios, Policy::k_suspicion_alpha)) {
        add_unique(needs.suspects, contrast.metric);
      }
    }
    needs.is_futile = false;
    needs.has_news |= has_moved(ruling.row.verdict());
    needs.is_pending |=
        is_undecided && (ruling.ratios.count < m_run.measure.min_pairs ||
                         (std::abs(ruling.ratios.mean) > k_screening_noise &&
                          looks_moved(m_run.measure, ruling.ratios, Policy::k_suspicion_alpha)));
    // In a review, `same` is a useful verdict too, so estimate the time to reach it as well.
    const bool may_be_same = m_run.survey && ruling.ratios.count >= m_run.measure.min_pairs;
    if (is_undecided && (may_be_same || looks_moved(m_run.measure, ruling.ratios))) {
      needs.to_verdict_s = std::min(
          needs.to_verdict_s,
          seconds_to_reach(own, ruling.ratios, contrast, Goal::decided).value_or(HUGE_VAL));
    }
    needs.can_wait &= !is_undecided || (ruling.proposed == Verdict::undecided &&
                                        is_precise(m_run.measure, ruling.row.estimate));
  }
  return needs;
}

Analysis Judge::judge_table() const {
  Doubts controls;
  for (size_t cell = 0; cell < m_run.cells.size(); ++cell) {
    for (const Contrast contrast : speed_contrasts(m_run)) {
      append(controls, check_control(evidence(cell), contrast));
    }
  }
  Analysis table{.status = m_run.status};
  for (size_t cell = 0; cell < m_run.cells.size(); ++cell) {
    const Evidence own = evidence(cell);
    const Doubts turns = check_turns(own);
    for (size_t arm = 1; arm < m_run.arms.size(); ++arm) {
      const Doubts shared = doubts_about(own, arm);
      for (size_t metric = 0; metric < m_run.metrics.size(); ++metric) {
        const bool is_side = m_run.metrics[metric].side;
        Doubts doubts = shared;
        // A control that shows a difference puts every row in doubt. One such doubt is enough.
        append(doubts, controls.empty() ? Doubts{} : Doubts{controls[0]});
        append(doubts, is_side ? Doubts{} : turns);
        Ruling ruling = judge_row(own, {arm, metric}, doubts);
        if (metric == 0) {
          append(doubts, check_inspected(own, ruling.ratios, {arm, metric}));
          ruling.row.operations = judge_operations(own, arm, doubts);
        }
        if (is_side && ruling.row.estimate.pairs == 0) {
          continue;
        }
        for (const Warning& warning : ruling.warnings) {
          add_unique(table.warnings, warning);
        }
        // The table is invalid if a doubt forbids all verdicts and only the user can fix its cause.
        if (std::ranges::any_of(ruling.doubts, [](const Doubt& doubt) {
              return doubt.remedy == Remedy::mend && doubt.forbids == Forbids::any;
            })) {
          table.status = Status::invalid;
        }
        table.rows.push_back(std::move(ruling.row));
      }
    }
  }
  for (const Doubt& doubt : controls) {
    add_unique(table.warnings, {doubt.code, doubt.sentence});
  }
  return table;
}

Judgement Judge::recall_operation(const nlohmann::json& stored) {
  Judgement judgement;
  judgement.m_verdict = from_name<Verdict>(stored.at("verdict")).value();
  judgement.m_doubts = stored.at("doubts");
  return judgement;
}

Judgement Judge::recall(const Run& run, const Row& row, const nlohmann::json& stored,
                        const Warnings& warnings) {
  const Verdict verdict = from_name<Verdict>(stored.at("verdict")).value();
  Strings doubts = stored.value("doubts", Strings{});
  // Older results store no doubts, so their warnings must tell why a verdict was withheld.
  const bool was_withheld =
      !stored.contains("doubts") && verdict == Verdict::undecided &&
      ((row.output.state == Output::differs && !traits_of(run).runs_any_command) ||
       verdict_of(run, row.estimate, row.metric) != verdict);
  static const Strings k_withholding = split_words(
      "check-failed error-in-one-arm launches-failed layout-sensitive layouts-unfinished "
      "output-differs turns-not-trusted work-differs");
  for (const Warning& warning : warnings) {
    if (was_withheld && contains(k_withholding, warning.code)) {
      add_unique(doubts, warning.code);
    }
  }
  return make_judgement(run, row, verdict, doubts, stored.value("on_margin", false));
}

}  // namespace ablab
