// The public JSON of a result, which docs/result.schema.json describes. Fields may be added, but
// never removed or renamed: scripts read them, and so does analysis/stored.cpp.
#include <set>

#include "judge/estimate.hpp"
#include "record/json.hpp"
#include "record/kinds.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

Json operation_json(const OperationChange& change) {
  const Operation& operation = change.operation;
  const Strings names = split(operation.names, '+');
  const bool is_node = !operation.types.empty();
  Json json{{"op", names.at(0)},
            {"with", Strings(names.begin() + 1, names.end())},
            {"types", split(operation.types, ',')},
            {"shape", is_node ? Json(operation.shape) : Json()},
            {"input_shape", is_node ? Json(operation.input_shape) : Json()},
            {"share", change.share},
            {"baseline_s", change.baseline_s},
            {"verdict", change.judgement.verdict()},
            {"doubts", change.judgement.doubts()}};
  json.update(Json(change.estimate));
  return json;
}

Json row_json(const Run& run, const Row& row) {
  const Cell& cell = run.cells[row.cell];
  const Metric& metric = run.metrics[row.metric];
  Json json{{"arm", run.arms[row.arm].name},
            {"metric", metric.name},
            {"unit", metric.unit},
            {"side", metric.side},
            {"schedule_reason", text_or_null(row.schedule_reason)},
            {"code", cell.same_code(row.arm) ? "identical" : "changed"},
            {"verdict", row.verdict()},
            {"doubts", row.judgement.doubts()},
            {"operations", transformed(row.operations, operation_json)},
            {"on_margin", row.is(Standing::borderline)},
            {"output_remark", text_or_null(row.output.remark)},
            {"output_operation", text_or_null(row.output.operation)},
            {"prediction", row.prediction ? Json(row.prediction->effect) : Json()}};
  for_each_plain_field(row, [&](const char* name, const auto& value) { json[name] = value; });
  for (size_t arm = 0; arm < row.failures.size(); ++arm) {
    json["failures"][run.arms[arm].name] = row.failures[arm];
  }
  if (row.cpu && row.baseline_cpu) {
    json.update({{"user_s", row.cpu->user_s},
                 {"system_s", row.cpu->system_s},
                 {"baseline_user_s", row.baseline_cpu->user_s},
                 {"baseline_system_s", row.baseline_cpu->system_s}});
  }
  if (traits_of(run).serves_requests) {
    json.update({{"acceptance", row.acceptance},
                 {"baseline_acceptance", row.baseline_acceptance},
                 {"tokens_compared", row.tokens_compared},
                 {"tokens_diverged", row.tokens_diverged},
                 {"diverges_at", row.diverges_at}});
  }
  json.update(cell_json(cell));
  json.update(Json(row.rises_from_zero() ? Estimate{row.estimate.pairs} : row.estimate));
  return json;
}

Json profile_json(const Run& run, const Row& row) {
  Json json = cell_json(run.cells[row.cell]);
  json.update({{"arm", run.arms[row.arm].name},
               {"metric", run.metrics[row.metric].name},
               {"functions", row.functions}});
  return json;
}

Json quality_json(const Run& run, const Quality& quality) {
  Json json = cell_json(run.cells[quality.cell]);
  json.erase("test");
  json["arm"] = run.arms[quality.arm].name;
  for (const auto& [name, figure] : quality_figures(quality)) {
    json[name] = {{"value", figure.delta}, {"interval", figure.interval}};
  }
  return json;
}

Json ranking_json(const Run& run, const Ranking& ranking) {
  Json json = cell_json(run.cells[ranking.cell]);
  json.erase("tier");
  for (const RankedTier& tier : ranking.tiers) {
    json["tiers"].push_back({{"tier", tier.tier},
                             {"speed", tier.speed},
                             {"picked", tier.tier == run.picked_tier},
                             {"against_fastest", tier.behind}});
  }
  return json;
}

Json step_json(const Bisection& bisection, const BisectStep& step) {
  Json json{{"kind", step.kind},
            {"answer", step.answer},
            {"changes", Json::array()},
            {"faulty", step.faulty ? Json(bisection.history[*step.faulty].commit) : Json()},
            {"remark", text_or_null(step.remark)},
            {"launches", step.launches},
            {"reading", step.kind == StepKind::load ? Json(step.reading) : Json()},
            {"build_s", step.build_s},
            {"measure_s", step.measure_s}};
  for (const size_t commit_index : step.commits) {
    json["commits"].push_back(bisection.history[commit_index].commit);
  }
  for (const Summary& log_ratio : step.log_ratios) {
    json["changes"].push_back(Json(estimate(log_ratio, Policy::k_alpha)));
  }
  return json;
}

Json commit_json(const HistoryCommit& revision) {
  const std::string pull = pull_request_of(revision.subject);
  return {{"commit", revision.commit},
          {"subject", revision.subject},
          {"pr", pull.empty() ? Json() : Json(std::stoi(pull))}};
}

Json placement_json(const Options& placement) {
  Json json = Json::object();
  for (const auto& [path, value] : placement) {
    const Json number = Json::parse(value, nullptr, false);
    json[Json::json_pointer("/" + path)] = number.is_number() ? number : Json(value);
  }
  return json;
}

Json finding_json(const Bisection& bisection, const Finding& finding) {
  Json json{
      {"kind", finding.kind},
      {"after", bisection.history[finding.from].commit},
      {"commits", Json::array()},
      {"change", finding.log_ratio ? Json(estimate(*finding.log_ratio, Policy::k_alpha)) : Json()},
      {"share", finding.share},
      {"share_interval", finding.share ? Json{*finding.share - finding.share_half_width,
                                              *finding.share + finding.share_half_width}
                                       : Json()},
      {"revert", finding.revert}};
  for (size_t commit_index = finding.from + 1; commit_index <= finding.to; ++commit_index) {
    json["commits"].push_back(commit_json(bisection.history[commit_index]));
  }
  return json;
}

Json bisection_json(const Bisection& bisection) {
  Json json{
      {"status", bisection.status},
      {"finished", bisection.finished},
      {"good", bisection.history.front().commit},
      {"bad", bisection.history.back().commit},
      {"followed", bisection.followed
                       ? Json{{"row", bisection.followed->name},
                              {"effect", bisection.followed->is_loss ? Effect::loss : Effect::gain}}
                       : Json()},
      {"culprits", Json::array()},
      {"findings", Json::array()},
      {"steps", Json::array()}};
  std::set<size_t> culprits;
  for (const Finding& finding : bisection.findings) {
    json["findings"].push_back(finding_json(bisection, finding));
    for (size_t commit_index = finding.from + 1; finding.is_proven() && commit_index <= finding.to;
         ++commit_index) {
      culprits.insert(commit_index);
    }
  }
  for (const size_t commit_index : culprits) {
    json["culprits"].push_back(bisection.history[commit_index].commit);
  }
  for (const BisectStep& step : bisection.steps) {
    json["steps"].push_back(step_json(bisection, step));
  }
  if (const Finding* culprit = bisection.culprit_release()) {
    json.update({{"last_good", bisection.history[culprit->from].commit},
                 {"first_bad", bisection.history[culprit->to].commit},
                 {"commits", transformed(bisection.releases.value().commits, commit_json)},
                 {"from_source", text_or_null(command_toward_source(bisection))}});
  }
  return json;
}

Json result_json(const Run& run, const Analysis& analysis, const std::string& path) {
  Json json{{"format", k_format_version},
            {"id", run.id},
            {"path", path},
            {"name", run.name},
            {"started", run.started},
            {"status", analysis.status},
            {"summary", trim(opening_sentence(analysis) + " " + summary_sentence(run, analysis))},
            {"profiles", Json::array()},
            {"upstream", text_or_null(run.upstream)},
            {"reproducible", run.is_reproducible()},
            {"sandboxed", run.is_sandboxed},
            {"pins", run.pins},
            {"change",
             {{"base", text_or_null(run.arms[0].base)},
              {"commits", run.commits},
              {"uncommitted", run.uncommitted}}},
            {"uncommitted", run.uncommitted},
            {"contains", run.fixes},
            {"checks", run.checks},
            {"quality", transformed(run.quality, std::bind_front(quality_json, std::cref(run)))},
            {"corrections", run.corrections},
            {"caveats", caveats(run)},
            {"machine", run.machine},
            {"arms", run.arms},
            {"tiers", run.tiers},
            {"matrix", run.matrix},
            {"models", run.models},
            {"measure", run.measure},
            {"predictions", run.predictions},
            {"rows", Json::array()},
            {"rankings", Json::array()},
            {"noise_floor", analysis.noise_floor},
            {"load", {{"other_cpus", analysis.other_cpus}, {"steal", analysis.steal}}},
            {"gpu", analysis.gpu},
            {"loading_share", analysis.loading_share},
            {"changed_files", run.file_changes},
            {"build_differences", run.build_differences},
            {"stage_times", run.stage_times},
            {"warnings", analysis.warnings}};
  json["stage_times"].push_back(StageTime{"measure", analysis.measuring_s});
  for (const Row& row : analysis.rows) {
    json["rows"].push_back(row_json(run, row));
    if (!row.functions.empty()) {
      json["profiles"].push_back(profile_json(run, row));
    }
  }
  for (const Ranking& ranking : analysis.rankings) {
    json["rankings"].push_back(ranking_json(run, ranking));
  }
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    json["arms"][arm].erase("placement");
    if (!run.arms[arm].placement.empty()) {
      json["placement"][run.arms[arm].name] = placement_json(run.arms[arm].placement);
    }
  }
  if (run.survey) {
    json["survey"] = *run.survey;
  }
  if (run.bisection) {
    json["bisect"] = bisection_json(*run.bisection);
  }
  return json;
}

}  // namespace

std::string render_json(const Run& run, const Analysis& analysis, const std::string& path) {
  return dump(result_json(run, analysis, path), 2);
}

std::string render_bisect_json(const Run& run, const Analysis& analysis, const std::string& path) {
  Json json = result_json(run, analysis, path);
  const Json bisection = json.at("bisect");
  json.erase("bisect");
  json.update(bisection);
  return dump(json, 2);
}

}  // namespace ablab
