#pragma once

// How records look in JSON. This is slow to compile, so include it from source files only.
//
// Stored results must open in every later release. A missing field takes its default, so fields
// can be added; none may be renamed or removed.

#include "base/json.hpp"
#include "record/names.hpp"
#include "record/samples.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

namespace ablab {

template <typename Enum>
concept Named = requires(Enum value) {
  names_of(value);
};

}  // namespace ablab

template <ablab::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = ablab::name_of(value); }
  static void from_json(const json& in, Enum& value) {
    value = ablab::from_name<Enum>(in.get<std::string>()).value();
  }
};

namespace ablab {

#define ABLAB_JSON_WRITE(field) json[#field] = record.field;
#define ABLAB_JSON_READ(field)                   \
  if (fields.contains(#field)) {                 \
    read_checked(json.at(#field), record.field); \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses
#define ABLAB_JSON(Type, ...)                                                \
  inline void to_json(Json& json, const Type& record) {                      \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ABLAB_JSON_WRITE, __VA_ARGS__)) \
  }                                                                          \
  inline void from_json(const Json& json, Type& record) {                    \
    const auto& fields = json.get_ref<const Json::object_t&>();              \
    record = {};                                                             \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ABLAB_JSON_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)

inline void to_json(Json& json, const Interval& interval) {
  json = {interval.low, interval.high};
}

inline void from_json(const Json& json, Interval& interval) {
  interval = {json.at(0), json.at(1)};
}

ABLAB_JSON(Estimate, delta, interval, pairs, sd)
ABLAB_JSON(FunctionTime, name, changed, baseline_s, time_s, part)
ABLAB_JSON(Warning, code, message)
ABLAB_JSON(Tier, name, features, skipped, features_known)
ABLAB_JSON(Model, name, synthetic, bytes, sha256)
ABLAB_JSON(Machine, cpu, architecture, kernel, cpus, memory_bytes, available_bytes, governor, turbo,
           efficiency_cpus, cpu_quota, numa_nodes)
ABLAB_JSON(FunctionChange, name, baseline_bytes, bytes, share, tail_calls)
ABLAB_JSON(FileChange, arm, tiers, file, functions, remark, baseline_sha256, sha256, is_linked,
           has_unseen_changes, kernels)
ABLAB_JSON(BuildDifference, arm, subject, baseline, value)
ABLAB_JSON(Pin, ref, commit, arm, standing, source, rechecked, tag, tag_commit, foreign_commits,
           submodule)
ABLAB_JSON(ChangeCommit, commit, author, subject)
ABLAB_JSON(CheckRun, should_pass, passed, failure, number, output, timed_out)
ABLAB_JSON(CheckRecord, name, tier, runs, problem)
ABLAB_JSON(Correction, date, reason, superseded_by)
ABLAB_JSON(GpuState, min_clock_mhz, max_clock_mhz, max_temperature_c, max_memory_mib, throttling,
           other_users)
ABLAB_JSON(StageTime, stage, seconds)
ABLAB_JSON(ArmRecord, name, commit, tree, base, recipe, compiler, cmake, diff, device, placement)
ABLAB_JSON(Prediction, arms, tiers, features, lacks, tests, effect, at_least, less_than, why,
           metrics, params)
ABLAB_JSON(ScreenedCase, tier, model, test, threads, params, delta, pairs)
ABLAB_JSON(Survey, cases, unreached, held_back, untested_tiers, remark, screened, unscreened)
ABLAB_JSON(MatrixEntry, name, cmake)
ABLAB_JSON(MeasureSpec, margin, budget_s, precision, cross_check, min_pairs, max_pairs, timeout_s,
           cpus, seed, schedule, layouts)

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// Visits the Row fields that the public JSON stores unchanged, for writing and for reading.
template <typename AnyRow, typename Visit>
void for_each_plain_field(AnyRow& row, const Visit& visit) {
  visit("baseline", row.baseline);
  visit("value", row.value);
  visit("schedule", row.schedule);
  visit("cross_check", row.cross_check);
  visit("possible_bias", row.possible_bias);
  visit("rejected_turns", row.rejected_turns);
  visit("control", row.control);
  visit("output", row.output.state);
  visit("output_error", row.output.error);
  visit("output_limit", row.output.limit);
  visit("output_by_operation", row.output.is_by_operation);
  visit("changed_share", row.changed_share);
  visit("layouts", row.layouts);
  visit("as_built", row.as_built);
  visit("across_layouts", row.across_layouts);
  visit("more_time_s", row.more_time_s);
  visit("unexcluded_bad_launches", row.unexcluded_bad_launches);
  visit("outcome", row.outcome);
}

/// A cell as the public JSON names it.
inline Json cell_json(const Cell& cell) {
  Json params = cell.threads > 0 ? Json{{"threads", cell.threads}} : Json::object();
  for (const auto& [name, value] : cell.params) {
    const Json number = Json::parse(value, nullptr, false);
    params[name] = number.is_number() && name != k_matrix_parameter ? number : Json(value);
  }
  return {{"tier", cell.tier},
          {"model", text_or_null(cell.model)},
          {"test", cell.test},
          {"params", params}};
}

}  // namespace ablab
