// A result in a few words: the report's title and its line of conditions.
#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

/// "a", "a and b", or their count.
std::string one_or_two(const Strings& names, const std::string& noun) {
  return names.size() <= 2 ? join(names, " and ") : count_of(names.size(), noun);
}

std::string workload_words(const Run& run, const Row& row) {
  const std::string& test = run.cells[row.cell].test;
  const std::string& metric = run.metrics[row.metric].name;
  if (run.builds_nothing && !names_metrics(run)) {
    return fmt::format("'{}'", run.arms[row.arm].name);
  }
  if (traits_of(run).serves_requests && !run.line.empty()) {
    return fmt::format("the {} test", metric);
  }
  if (traits_of(run).serves_requests) {
    return metric == "first_token"
               ? "the first token"
               : (metric == "prompt" ? "prompt processing" : "token generation");
  }
  if (traits_of(run).tests_count_tokens && !has_text(test, "+")) {
    // If `review` screened several batch sizes, name the one that changed, such as "(pp64)".
    const bool is_swept = run.survey && run.survey->screened.size() > 1;
    return (test.starts_with("pp") ? "prompt processing" : "token generation") +
           (is_swept && test != "tg16" ? fmt::format(" ({})", test) : "");
  }
  return names_metrics(run) ? metric : test;
}

std::string size_words(const std::vector<Row>& rows) {
  const auto [least, most] = std::ranges::minmax(
      rows, {}, [](const Row& row) { return std::abs(row.estimate.delta.value()); });
  const std::string low = format_percent(std::abs(least.estimate.delta.value()));
  const std::string high = format_percent(std::abs(most.estimate.delta.value()));
  return low == high ? low : fmt::format("{} to {}", low, high);
}

/// All of `rows` must have the same verdict. Durations must not be mixed with other metrics.
std::string movement_words(const Run& run, const std::vector<Row>& rows) {
  Strings workloads;
  Strings tiers;
  Strings models;
  Strings arms;
  for (const Row& row : rows) {
    add_unique(workloads, workload_words(run, row));
    add_unique(tiers, run.cells[row.cell].tier);
    add_unique(models, replace_pattern(run.cells[row.cell].model, R"(\Asynthetic/)", ""));
    add_unique(arms, run.arms[row.arm].name);
  }
  const Metric& metric = run.metrics[rows[0].metric];
  const bool is_gain = rows[0].verdict() == Verdict::better;
  const bool names_arms = run.builds_nothing && !names_metrics(run);
  const bool is_one = workloads.size() == 1;
  const std::string verb = is_duration(metric)
                               ? fmt::format("take{} {} {} time", is_one ? "s" : "",
                                             size_words(rows), is_gain ? "less" : "more")
                               : fmt::format("{} {} {}", is_one ? "is" : "are", size_words(rows),
                                             direction_word(metric, is_gain));
  return fmt::format("{} {}{}{}{}", one_or_two(workloads, names_arms ? "command" : "test"), verb,
                     tiers[0] == k_only_tier ? "" : " on " + one_or_two(tiers, "CPU backend"),
                     run.models.size() > 1 ? " with " + one_or_two(models, "model") : "",
                     run.arms.size() > 2 && !names_arms ? " in " + one_or_two(arms, "side") : "");
}

Strings timing_clauses(const Run& run, const std::vector<Row>& rows) {
  // The key is (is a gain, is a duration), so losses come first.
  std::map<std::pair<bool, bool>, std::vector<Row>> moved;
  std::map<Standing, size_t> counts;
  for (const Row& row : rows) {
    if (has_moved(row.verdict())) {
      moved[{row.verdict() == Verdict::better, is_duration(run.metrics[row.metric])}].push_back(
          row);
    } else if (!row.control || row.is(Standing::failed)) {
      ++counts[row.judgement.standing()];
    }
  }
  Strings clauses;
  for (const auto& group : moved) {
    clauses.push_back(movement_words(run, group.second));
  }
  const std::string margin = format_percent(run.measure.margin);
  const size_t undecided = counts[Standing::open] + counts[Standing::doubted];
  const size_t borderline = counts[Standing::borderline];
  if (const size_t same = counts[Standing::decided]; clauses.empty() && same > 0) {
    clauses.push_back(
        fmt::format("no change beyond ±{}{}", margin,
                    undecided + borderline > 0 ? " in " + count_of(same, "row") : ""));
  }
  if (borderline > 0) {
    clauses.push_back(fmt::format("{} borderline at ±{}", count_of(borderline, "row"), margin));
  }
  if (undecided > 0) {
    const bool is_all = clauses.empty() && counts[Standing::wrong_output] == 0;
    clauses.push_back(is_all ? "undecided" : count_of(undecided, "row") + " undecided");
  }
  if (counts[Standing::failed] > 0) {
    clauses.push_back(count_of(counts[Standing::failed], "row") + " failed to run");
  }
  return clauses;
}

/// Names the ggml operation whose time changed with the most effect. Returns nothing if that
/// operation's row is itself faster or slower overall.
Strings operation_clauses(const Analysis& analysis) {
  Strings clauses;
  const std::vector<MovedOperation> moved = moved_operations(analysis);
  if (!moved.empty() && !has_moved(moved[0].row->verdict())) {
    const OperationChange& change = *moved[0].change;
    const double delta = change.estimate.delta.value();
    clauses.push_back(fmt::format("{} takes {} {} time", operation_subject(change.operation),
                                  format_percent(std::abs(delta)), delta > 0 ? "more" : "less"));
  }
  return clauses;
}

std::string finding_words(const Run& run, const Analysis& analysis) {
  const auto has_warning = [&](const char* code) {
    return std::ranges::count(analysis.warnings, code, &Warning::code) > 0;
  };
  if (analysis.status == Status::invalid) {
    return "this result is invalid, as its warnings say";
  }
  const std::vector<Row> rows = speed_rows(run, analysis);
  Strings clauses;
  if (has_warning("benchmark-changed")) {
    clauses.emplace_back("the benchmark itself was edited");
  }
  if (has_warning("case-removed")) {
    clauses.emplace_back("a case was removed");
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.is(Standing::wrong_output); })) {
    clauses.emplace_back("the output is wrong, so no speed-up counts");
  } else if (has_warning("output-differs")) {
    clauses.emplace_back("the output differs");
  }
  if (has_warning("changed-code-not-run")) {
    clauses.emplace_back("the changed code did not run in these tests");
  }
  if (std::ranges::all_of(rows, &Row::control)) {
    clauses.push_back(fmt::format("both sides ran the same {}, so this shows only noise",
                                  run.builds_nothing ? "command" : "binary"));
  }
  append(clauses, timing_clauses(run, rows));
  append(clauses, operation_clauses(analysis));
  return clauses.empty() ? "no change was seen" : join(clauses, "; ");
}

}  // namespace

std::string report_title(const Run& run, const Analysis& analysis) {
  if (run.bisection && run.bisection->culprit_release() != nullptr) {
    const Bisection& bisection = *run.bisection;
    return fmt::format("{} is the first {} build",
                       first_release_text(bisection, *bisection.culprit()),
                       bisection.followed.value().is_loss ? "slow" : "faster");
  }
  if (run.bisection) {
    return fmt::format("{}: {}", run.name, lower(bisection_section(run).title));
  }
  return fmt::format("{}: {}", change_name(run), finding_words(run, analysis));
}

std::string conditions_line(const Run& run) {
  const char* unbuilt = run.builds_nothing ? ""
                                           : (join(run.arms[0].recipe, "").starts_with("release ")
                                                  ? "Releases"
                                                  : "Prebuilt programs");
  Strings parts{run.arms[0].base.empty() ? unbuilt : compared_line(run), run.machine.cpu};
  Strings threads;
  for (const ArmRecord& arm : run.arms) {
    add_unique(parts, replace_all(arm.compiler, "GNU", "GCC"));
    add_unique(parts, arm.device);
  }
  for (const Cell& cell : run.cells) {
    add_unique(threads, std::to_string(cell.threads));
  }
  if (threads != Strings{"0"}) {
    parts.push_back(join(threads, " and ") + (threads == Strings{"1"} ? " thread" : " threads"));
  }
  if (run.models.size() == 1) {
    parts.push_back(
        replace_pattern(run.models[0].name, R"(\Asynthetic/(.*))", "$1 model with random weights"));
  } else if (std::ranges::any_of(run.models, &Model::synthetic)) {
    parts.emplace_back("models with random weights");
  }
  std::erase(parts, "");
  return join(parts, " · ");
}

std::string change_name(const Run& run) {
  const ArmRecord& arm = run.arms.at(1);
  if (run.builds_nothing) {
    return fmt::format("Against '{}'", run.arms[0].name);
  }
  if (!run.subject.empty() || run.arms.size() > 2) {
    return run.subject.empty() ? fmt::format("{} against {}", count_of(run.arms.size() - 1, "side"),
                                             run.arms[0].name)
                               : run.subject;
  }
  if (run.uncommitted.empty() || !contains(arm.recipe, "apply uncommitted.patch") ||
      contains(run.arms[0].recipe, "apply uncommitted.patch")) {
    if (run.arms[0].name != "without") {
      return fmt::format("{} against {}", arm.name, run.arms[0].name);
    }
    // A recipe lists what defines an arm, such as "revert 2dd84169d". Name the change after the
    // entries that only one of the two arms has.
    Strings own = arm.recipe;
    append(own, run.arms[0].recipe);
    std::erase_if(own, [&](const std::string& step) {
      return contains(run.arms[0].recipe, step) && contains(arm.recipe, step);
    });
    return own.empty() ? run.name : replace_pattern(join(own, ", "), R"(\b(apply|revert) )", "");
  }
  if (arm.base != run.arms[0].base) {
    return run.name + " with its uncommitted edits";
  }
  Strings files;
  for (const std::string& file : run.uncommitted) {
    files.push_back(std::filesystem::path(file).filename().string());
  }
  return fmt::format("edits to {} (+{} -{})", list_some(files, 2),
                     search_all(arm.diff, R"(^\+(?!\+\+ ))").size(),
                     search_all(arm.diff, R"(^-(?!-- ))").size());
}

std::string headline_delta(const Run& run, const Analysis& analysis) {
  const std::vector<Row> rows = speed_rows(run, analysis);
  const auto row = std::ranges::max_element(rows, {}, [](const Row& one) {
    return std::tuple(priority_of(one), !one.control, std::abs(one.estimate.delta.value_or(0)));
  });
  return row == rows.end() || !row->estimate.delta
             ? ""
             : fmt::format("{} {}", format_change(*row->estimate.delta), short_row_name(run, *row));
}

}  // namespace ablab
