#include "record/json.hpp"

#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json{interval->low, interval->high} : Json();
}

Json estimate_json(const std::optional<Estimate>& estimate) {
  if (!estimate) {
    return nullptr;
  }
  return {{"delta", estimate->delta},
          {"interval", interval_json(estimate->interval)},
          {"pairs", estimate->pairs},
          {"sd", estimate->sd}};
}

Json row_json(const Run& run, const Row& row) {
  const Cell& cell = run.cells[row.cell];
  const Metric& metric = run.metrics[row.metric];
  Json json{{"arm", run.arms[row.arm].name},
            {"metric", metric.name},
            {"unit", metric.unit},
            {"side", metric.side},
            {"baseline", row.baseline},
            {"value", row.value},
            {"schedule", row.schedule},
            {"schedule_reason", text_or_null(row.schedule_reason)},
            {"cross_check", estimate_json(row.cross_check)},
            {"possible_bias", row.possible_bias},
            {"rejected_turns", estimate_json(row.rejected_turns)},
            {"code", cell.same_code(row.arm) ? "identical" : "changed"},
            {"control", row.control},
            {"verdict", row.verdict},
            {"more_time_s", row.more_time_s},
            {"prediction", row.prediction ? Json(row.prediction->effect) : Json()},
            {"outcome", row.outcome}};
  json.update(cell_json(cell));
  json.update(estimate_json(row.estimate));
  return json;
}

Json ranking_json(const Run& run, const Ranking& ranking) {
  Json json = cell_json(run.cells[ranking.cell]);
  json.erase("tier");
  for (const RankedTier& tier : ranking.tiers) {
    json["tiers"].push_back({{"tier", tier.tier},
                             {"speed", tier.speed},
                             {"picked", tier.tier == run.picked_tier},
                             {"against_fastest", estimate_json(tier.behind)}});
  }
  return json;
}

}  // namespace

std::string render_json(const Run& run, const Analysis& analysis, const std::string& path) {
  Json json{{"format", k_format_version},
            {"id", run.id},
            {"path", path},
            {"name", run.name},
            {"started", run.started},
            {"status", analysis.status},
            {"summary", summary_sentence(run, analysis)},
            {"upstream", text_or_null(run.upstream)},
            {"machine", run.machine},
            {"arms", run.arms},
            {"tiers", run.tiers},
            {"models", run.models},
            {"measure", run.measure},
            {"predictions", run.predictions},
            {"rows", Json::array()},
            {"rankings", Json::array()},
            {"noise_floor", interval_json(analysis.noise_floor)},
            {"load", {{"other_cpus", analysis.other_cpus}, {"steal", analysis.steal}}},
            {"changed_files", run.file_changes},
            {"build_differences", run.build_differences},
            {"stage_times", run.stage_times},
            {"warnings", analysis.warnings}};
  json["stage_times"].push_back(StageTime{"measure", analysis.measuring_s});
  for (const Row& row : analysis.rows) {
    json["rows"].push_back(row_json(run, row));
  }
  for (const Ranking& ranking : analysis.rankings) {
    json["rankings"].push_back(ranking_json(run, ranking));
  }
  return dump(json, 2);
}

}  // namespace ablab
