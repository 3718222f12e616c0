#include "record/names.hpp"

#include <fmt/format.h>

#include <array>

#include "record/kinds.hpp"

namespace ablab {
namespace {

const Strings k_answers{"differs", "same",      "undecided", "earlier", "later",   "spread",
                        "skipped", "timed-out", "opposite",  "undone",  "missing", "measured"};
const Strings k_bisect_statuses{"undecided", "none", "range", "found"};
const Strings k_finding_kinds{"commit", "range", "spread", "unresolved", "offset", "undone"};
const Strings k_publication_statuses{"unpublished", "local", "other-ref", "default-branch"};
const Strings k_step_kinds{"ends", "split", "confirm", "rest", "revert", "table", "load"};
const Strings k_better{"higher", "lower"};
const Strings k_directions{"apply", "revert"};
const Strings k_effects{"none", "gain", "loss"};
const Strings k_first_repetitions{"unknown", "warm", "cold"};
const Strings k_matches{"first", "last"};
const Strings k_outcomes{"unresolved", "confirmed", "refuted"};
const Strings k_outputs{"unchecked", "identical", "close", "differs"};
const Strings k_pair_kinds{"warm-up", "launches", "turns", "lockstep"};
const Strings k_schedules{"auto", "lockstep", "turns", "launches"};
const Strings k_statuses{"complete", "partial", "invalid"};
const Strings k_verdicts{"undecided", "same", "better", "worse"};

}  // namespace

// clang-format off
const Strings& names_of(Answer /*tag*/) { return k_answers; }
const Strings& names_of(BisectStatus /*tag*/) { return k_bisect_statuses; }
const Strings& names_of(FindingKind /*tag*/) { return k_finding_kinds; }
const Strings& names_of(PublicationStatus /*tag*/) { return k_publication_statuses; }
const Strings& names_of(StepKind /*tag*/) { return k_step_kinds; }
const Strings& names_of(Better /*tag*/) { return k_better; }
const Strings& names_of(Direction /*tag*/) { return k_directions; }
const Strings& names_of(Effect /*tag*/) { return k_effects; }
const Strings& names_of(FirstRepetition /*tag*/) { return k_first_repetitions; }
const Strings& names_of(Match /*tag*/) { return k_matches; }
const Strings& names_of(Outcome /*tag*/) { return k_outcomes; }
const Strings& names_of(Output /*tag*/) { return k_outputs; }
const Strings& names_of(PairKind /*tag*/) { return k_pair_kinds; }
const Strings& names_of(Schedule /*tag*/) { return k_schedules; }
const Strings& names_of(Status /*tag*/) { return k_statuses; }
const Strings& names_of(Verdict /*tag*/) { return k_verdicts; }
// clang-format on

bool is_enum_name(const std::string& word) {
  return std::ranges::any_of(
      std::array{&k_answers, &k_bisect_statuses, &k_finding_kinds, &k_publication_statuses,
                 &k_step_kinds, &k_better, &k_directions, &k_effects, &k_first_repetitions,
                 &k_matches, &k_outcomes, &k_outputs, &k_pair_kinds, &k_schedules, &k_statuses,
                 &k_verdicts},
      [&](const Strings* names) { return contains(*names, word); });
}

const Strings& warning_codes() {
  static const Strings k_codes = split_words(
      "acceptance-drifts all-controls backend-untested benchmark-changed build-unchecked "
      "case-failed case-in-one-arm case-removed cell-failed changed-code-not-run check-failed "
      "cold-start compiler-cache-unused configuration-differs control-moved cpu-quota "
      "device-not-verified effect-predicted-on-control efficiency-cores error-in-all-arms "
      "error-in-one-arm exit-code-differs figure-rounded governor gpu-shared gpu-throttled "
      "launch-failed launches-failed layout-sensitive layouts-unfinished lfs-pointer "
      "module-not-staged not-inspected not-rechecked not-upstream numa option-in-one-arm "
      "other-load output-differs prediction-unused pull-not-verified setting-differs "
      "several-matches short-command submodules-empty too-few-pairs too-many-threads "
      "turns-not-trusted uncommitted-left-out work-differs");
  return k_codes;
}

std::vector<Options> combinations(const std::vector<Axis>& axes) {
  std::vector<Options> all(1);
  for (const Axis& axis : axes) {
    std::vector<Options> longer;
    for (const Options& start : all) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(start)[axis.name] = value;
      }
    }
    all = std::move(longer);
  }
  return all;
}

double count_combinations(const std::vector<Axis>& axes) {
  double count = 1;
  for (const Axis& axis : axes) {
    count *= static_cast<double>(axis.values.size());
  }
  return count;
}

std::string matrix_entry_of(const Cell& cell) {
  return cell.params.contains(k_matrix_parameter) ? cell.params.at(k_matrix_parameter) : "";
}

std::string settings_text(const Options& params) {
  Strings parts;
  for (const auto& [name, value] : params) {
    parts.push_back(name == k_matrix_parameter ? value : fmt::format("{}={}", name, value));
  }
  return join(parts, " ");
}

std::string parameters_text(const Cell& cell) {
  return trim(settings_text(cell.params) +
              (cell.threads > 0 ? fmt::format(" threads={}", cell.threads) : ""));
}

bool parameters_vary(const Run& run) {
  return varies(run, &Cell::threads) || varies(run, &Cell::params) || !run.cells[0].params.empty();
}

std::string workload_name(const Run& run, size_t cell) {
  const Cell& named = run.cells[cell];
  Strings parts{named.test};
  if (run.models.size() > 1) {
    parts.push_back(named.model);
  }
  if (!named.params.empty()) {
    parts.push_back(fmt::format("({})", settings_text(named.params)));
  }
  if (varies(run, &Cell::threads)) {
    parts.push_back(fmt::format("({})", count_of(static_cast<size_t>(named.threads), "thread")));
  }
  return join(parts, " ");
}

std::string cell_name(const Run& run, size_t cell) {
  const std::string& tier = run.cells[cell].tier;
  return tier == k_only_tier ? workload_name(run, cell)
                             : fmt::format("{} {}", tier, workload_name(run, cell));
}

std::string row_name(const Run& run, const Row& row) {
  Strings parts;
  if (!is_suite(run) || run.cells.size() > 1) {
    parts.push_back(cell_name(run, row.cell));
  }
  if (speed_metric_count(run) > 1 || is_suite(run) || run.metrics[row.metric].side) {
    parts.push_back(run.metrics[row.metric].name);
  }
  if (run.arms.size() > 2) {
    parts.push_back(fmt::format("in {}", run.arms[row.arm].name));
  }
  return join(parts, " ");
}

std::string operation_name(const Operation& operation) {
  // Skip f32, i32 and i64. Nearly every operation uses them, so they do not help to identify it.
  const Strings type = search(operation.types, R"(\b(?!f32|i32|i64)\w+)");
  return type.empty() ? operation.names : operation.names + " " + type[0];
}

std::string arm_file_name(const Run& run, size_t arm) {
  const auto safe_name = [](const ArmRecord& record) { return slug(record.name); };
  const std::string name = safe_name(run.arms[arm]);
  return std::ranges::count(run.arms, name, safe_name) == 1 ? name
                                                            : fmt::format("{}.{}", name, arm + 1);
}

std::string pin_name(const Pin& pin) {
  if (!pin.submodule.empty()) {
    return fmt::format("the submodule {} at {}", pin.submodule, short_id(pin.commit));
  }
  const bool is_id = pin.commit.starts_with(lower(pin.ref));
  return is_id ? short_id(pin.commit)
               : fmt::format("{} ({})", with_short_ids(pin.ref), short_id(pin.commit));
}

std::string check_name(const CheckRecord& check) {
  return fmt::format("'{}'{}", check.name, check.tier.empty() ? "" : " on " + check.tier);
}

std::string with_short_ids(const std::string& text) {
  return replace_pattern(text, "([0-9a-f]{12})[0-9a-f]{28}", "$1");
}

Strings option_words(const Options& options) {
  Strings words;
  for (const auto& [name, value] : options) {
    words.push_back(fmt::format("-D{}={}", name, value));
  }
  return words;
}

std::string short_id(const std::string& id) {
  // A release's tag is not shortened.
  return id.find_first_not_of("0123456789abcdef") == std::string::npos ? id.substr(0, 12) : id;
}

size_t speed_metric_count(const Run& run) {
  return static_cast<size_t>(std::ranges::count(run.metrics, false, &Metric::side));
}

}  // namespace ablab
