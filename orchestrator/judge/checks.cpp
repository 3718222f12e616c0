#include "judge/checks.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "judge/layouts.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"

namespace ablab {

Doubts check_pairs(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  const MeasureSpec& measure = evidence.run.measure;
  if (ratios.count >= measure.min_pairs ||
      (ratios.count >= Policy::k_pairs_to_decide_large_effect &&
       is_large_effect(measure, least_effect(table_estimate(evidence, ratios, contrast))))) {
    return {};
  }
  return {{"too-few-pairs", Forbids::any,
           fmt::format("A verdict takes {} pairs, and some rows have fewer. Add --resume with a "
                       "larger measure.budget.",
                       measure.min_pairs),
           Remedy::pairs}};
}

Doubts check_inspected(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  const Run& run = evidence.run;
  if (!evidence.cell().awaits_inspection || evidence.cell().is_control(contrast.arm)) {
    return {};
  }
  const Estimate own = table_estimate(evidence, ratios, contrast);
  const bool may_be_luck = has_moved(verdict_of(run, own, contrast.metric)) &&
                           least_effect(own) < Policy::k_huge_effect && run.measure.layouts != 1 &&
                           !evidence.cell().same_code(contrast.arm) && !run.arms[0].base.empty() &&
                           !run.arms[contrast.arm].base.empty();
  if (!may_be_luck && !traits_of(run).inspects_output) {
    return {};
  }
  return {{"not-inspected", may_be_luck ? Forbids::any : Forbids::win,
           "Some rows have no verdict, as there was no time to check their output and their link "
           "layout. Add --resume with a larger measure.budget.",
           Remedy::inspection}};
}

Doubts check_control(const Evidence& evidence, Contrast contrast) {
  if (!evidence.cell().is_control(contrast.arm)) {
    return {};
  }
  // Use the control's raw verdict. Judge may withhold a verdict, which would hide a difference.
  const Summary ratios = row_ratios(evidence, contrast);
  const Estimate own = table_estimate(evidence, ratios, contrast);
  const Verdict verdict = verdict_of(evidence.run, own, contrast.metric);
  if (!has_moved(verdict) || !check_pairs(evidence, ratios, contrast).empty()) {
    return {};
  }
  return {{"control-moved", Forbids::any,
           fmt::format("{} came out {} ({}) although both sides are the same binary, so no row "
                       "can be trusted. Look for what else differs, such as a file that the "
                       "benchmark reads, and run again.",
                       row_name(evidence.run, {evidence.index, contrast.arm, contrast.metric}),
                       name_of(verdict), format_change(own.delta.value())),
           Remedy::mend}};
}

}  // namespace ablab
