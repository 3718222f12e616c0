#include "analysis/stored.hpp"

#include "analysis/predictions.hpp"
#include "judge/judge.hpp"
#include "record/json.hpp"

namespace ablab {
namespace {

/// A field that is null, or that an earlier release did not write, keeps its default.
template <typename Value>
void read_field(const Json& json, const char* name, Value& value) {
  if (!json.value(name, Json()).is_null()) {
    read_checked(json.at(name), value);
  }
}

OperationChange read_operation(const Json& json) {
  Strings names{json.at("op")};
  append(names, json.at("with").get<Strings>());
  OperationChange change{.operation = {join(names, "+"), join(json.at("types"), ",")},
                         .share = json.at("share"),
                         .baseline_s = json.at("baseline_s"),
                         .estimate = json,
                         .judgement = Judge::recall_operation(json)};
  read_field(json, "shape", change.operation.shape);
  read_field(json, "input_shape", change.operation.input_shape);
  if (!change.estimate.delta ||
      (has_moved(change.judgement.verdict()) && !change.estimate.interval)) {
    throw std::runtime_error("an operation has no figures");
  }
  return change;
}

Row read_row(const Run& run, Row row, const Json& json, const Warnings& warnings) {
  json.get_to(row.estimate);
  for_each_plain_field(row, [&](const char* name, auto& value) { read_field(json, name, value); });
  if (row.rises_from_zero()) {
    const double delta = row.value.value() / k_zero_reading;
    row.estimate = {row.estimate.pairs, delta, Interval{delta, delta}};
  }
  read_field(json, "schedule_reason", row.schedule_reason);
  read_field(json, "output_remark", row.output.remark);
  read_field(json, "output_operation", row.output.operation);
  read_field(json, "acceptance", row.acceptance);
  read_field(json, "baseline_acceptance", row.baseline_acceptance);
  read_field(json, "tokens_compared", row.tokens_compared);
  read_field(json, "tokens_diverged", row.tokens_diverged);
  read_field(json, "diverges_at", row.diverges_at);
  if (json.contains("user_s")) {
    row.cpu = {json.at("user_s"), json.at("system_s")};
    row.baseline_cpu = {json.at("baseline_user_s"), json.at("baseline_system_s")};
  }
  for (const ArmRecord& arm : run.arms) {
    read_field(json.value("failures", Json::object()), arm.name.c_str(),
               row.failures.emplace_back());
  }
  row.operations = transformed(json.value("operations", Json::array()), read_operation);
  if (row.outcome) {
    row.prediction = run.predictions[prediction_for(run, row.cell, row.arm, row.metric).value()];
  }
  row.judgement = Judge::recall(run, row, json, warnings);
  if (row.judgement.verdict() != Verdict::undecided && !(row.estimate.interval && row.value)) {
    throw std::runtime_error("a verdict has no figures");
  }
  return row;
}

/// Rows and profiles are stored in the order of the run's cells, arms and metrics.
std::vector<Row> read_rows(const Run& run, const Json& result, const Warnings& warnings) {
  const Json& stored = result.at("rows");
  const Json profiles = result.value("profiles", Json::array());
  auto profile = profiles.begin();
  std::vector<Row> rows;
  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    for (size_t arm = 1; arm < run.arms.size(); ++arm) {
      for (size_t metric = 0; metric < run.metrics.size(); ++metric) {
        // A side metric, such as memory, has no row if it was never measured.
        if (run.metrics[metric].side &&
            (rows.size() == stored.size() ||
             stored.at(rows.size()).at("metric") != run.metrics[metric].name)) {
          continue;
        }
        const Json& json = stored.at(rows.size());
        rows.push_back(read_row(run, {cell, arm, metric}, json, warnings));
        const auto agrees = [&](const std::string& key) {
          return profile->at(key) == json.at(key);
        };
        if (profile != profiles.end() &&
            std::ranges::all_of(split_words("tier model test params arm metric"), agrees)) {
          (profile++)->at("functions").get_to(rows.back().functions);
        }
      }
    }
  }
  if (rows.size() != stored.size()) {
    throw std::runtime_error("its rows do not fit the run");
  }
  return rows;
}

Ranking read_ranking(const Run& run, const Json& json) {
  const auto cell = std::ranges::find_if(run.cells, [&](const Cell& one) {
    const Json names = cell_json(one);
    return names.at("model") == json.at("model") && names.at("test") == json.at("test") &&
           names.at("params") == json.at("params");
  });
  if (cell == run.cells.end()) {
    throw std::runtime_error("a ranking does not fit the run");
  }
  Ranking ranking{static_cast<size_t>(cell - run.cells.begin())};
  for (const Json& tier : json.at("tiers")) {
    ranking.tiers.push_back({tier.at("tier"), tier.at("speed"), tier.at("against_fastest")});
  }
  return ranking;
}

}  // namespace

Analysis read_analysis(const Run& run, const std::string& result_json) {
  const Json json = Json::parse(result_json);
  const Json& stages = json.at("stage_times");
  Analysis analysis{.status = json.at("status"),
                    .other_cpus = json.at("load").at("other_cpus"),
                    .steal = json.at("load").at("steal"),
                    .measuring_s = stages.at(stages.size() - 1).at("seconds"),
                    .warnings = json.at("warnings")};
  read_field(json, "noise_floor", analysis.noise_floor);
  read_field(json, "gpu", analysis.gpu);
  read_field(json, "loading_share", analysis.loading_share);
  analysis.rows = read_rows(run, json, analysis.warnings);
  for (const Json& ranking : json.at("rankings")) {
    analysis.rankings.push_back(read_ranking(run, ranking));
  }
  return analysis;
}

}  // namespace ablab
