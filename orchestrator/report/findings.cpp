// The points below the table: output, cause, warnings, and what was not tested.
#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "report/content.hpp"
#include "stats/summary.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_name_length = 70;

/// Removes the hash and decodes the escapes that the C++ demangler leaves in a Rust symbol.
std::string without_rust_mangling(const std::string& function) {
  std::string name = replace_pattern(function, R"(::h[0-9a-f]{16}\b.*)", "");
  if (name == function) {
    return name;
  }
  for (const auto& [escape, text] :
       std::initializer_list<std::pair<const char*, const char*>>{{"_$LT$", "<"},
                                                                  {"$LT$", "<"},
                                                                  {"$GT$", ">"},
                                                                  {"$RF$", "&"},
                                                                  {"$BP$", "*"},
                                                                  {"$C$", ","},
                                                                  {"$LP$", "("},
                                                                  {"$RP$", ")"},
                                                                  {"$u20$", " "},
                                                                  {"$u5b$", "["},
                                                                  {"$u5d$", "]"},
                                                                  {"_$u7b$", "{"},
                                                                  {"$u7b$", "{"},
                                                                  {"$u7d$", "}"},
                                                                  {"..", "::"}}) {
    name = replace_all(name, escape, text);
  }
  return name;
}

/// The function's name without its parameters, cut short if it is long.
std::string short_name(const std::string& function) {
  const std::string name = without_rust_mangling(
      replace_pattern(function, R"((?<=[\w>])\((?!anonymous).*|\.cold\b)", ""));
  const std::string plain =
      name.size() > k_max_name_length ? replace_pattern(name, "<.*>", "<...>") : name;
  return plain.size() > k_max_name_length ? plain.substr(0, k_max_name_length) + "..." : plain;
}

class Findings {
public:
  Findings(const Run& run, const Analysis& analysis)
      : m_run(run), m_analysis(analysis), m_rows(speed_rows(run, analysis)) {}

  std::string output() const {
    std::map<Output, std::vector<Row>> by_state;
    for (const Row& row : m_rows) {
      by_state[row.output.state].push_back(row);
    }
    Strings parts;
    for (const Output state :
         {Output::differs, Output::close, Output::identical, Output::unchecked}) {
      // If some rows are `close`, do not list the `identical` rows: they count as close too.
      if (by_state.contains(state) &&
          !(state == Output::identical && by_state.contains(Output::close))) {
        const bool is_all =
            by_state.size() == 1 || (state == Output::close && by_state.size() == 2 &&
                                     by_state.contains(Output::identical));
        parts.push_back(
            output_words(by_state[state], is_all ? "" : " in " + names(by_state[state])));
      }
    }
    return join(parts, "; ");
  }

  std::string cause() const {
    const auto row = std::ranges::max_element(m_rows, {}, [](const Row& one) {
      return std::tuple(
          has_moved(one.verdict()) && !(one.functions.empty() && one.operations.empty()),
          priority_of(one), std::abs(one.estimate.delta.value_or(0)));
    });
    // Time in OpenMP's library is never the cause: threads only spin there while they wait.
    const auto function = std::ranges::find_if(row->functions, [](const FunctionTime& one) {
      return one.part > 0 && search(one.name, R"(\A(\[lib[gi]?omp|gomp_|__kmp_))").empty();
    });
    const bool has_function = function != row->functions.end();
    const std::optional<FunctionTime> operation = leading_operation(*row);
    if (!has_moved(row->verdict()) || !(operation || has_function)) {
      return {};
    }
    const FunctionTime& leader = operation ? *operation : *function;
    const double larger_ms = 1000 * std::max(leader.baseline_s, leader.time_s);
    std::string text =
        fmt::format("{} went from {} to {} ms a test{}. That is {} of the difference",
                    operation ? leader.name : subject_for(leader),
                    format_like(1000 * leader.baseline_s, larger_ms),
                    format_like(1000 * leader.time_s, larger_ms),
                    m_rows.size() > 1 ? " in " + names({*row}) : "",
                    leader.part > 0.95 ? "about all" : format_percent(leader.part));
    if (operation && has_function && function->changed) {
      text +=
          fmt::format(", and the profile points to {}, which changed", short_name(function->name));
    }
    if (row->layouts > 1) {
      text += fmt::format(". It holds in {} other link layouts, so it is no luck of code alignment",
                          row->layouts);
      // If all pairs were measured on relinked builds, also give the original build's delta.
      if (row->estimate.pairs <= row->layouts &&
          row->as_built.value().delta != row->estimate.delta) {
        text += fmt::format(", though it reads {} as built", delta_text(*row->as_built));
      }
    }
    return text;
  }

  std::string changed_code() const {
    const double share =
        std::ranges::max(m_rows, {}, &Row::changed_share).changed_share.value_or(0);
    const bool has_operations =
        std::ranges::any_of(m_rows, [](const Row& row) { return !row.operations.empty(); });
    return share == 0 ? ""
                      : fmt::format("it ran, for up to {} of the time{}",
                                    share < 0.001 ? "0.1%" : format_percent(share),
                                    share < k_small_share && !has_operations
                                        ? ", so these rows say little about its own speed"
                                        : "");
  }

  std::string kernels() const {
    Strings names;
    for (const FileChange& change : m_run.file_changes) {
      for (const std::string& kernel : change.kernels) {
        add_unique(names, replace_pattern(short_name(kernel), R"(\Avoid )", ""));
      }
    }
    return list_some(names, 4);
  }

  std::string memory() const {
    Strings parts;
    for (const Row& row : m_analysis.rows) {
      if (m_run.metrics[row.metric].name == k_peak_memory && has_moved(row.verdict()) &&
          !row.control) {
        parts.push_back(fmt::format("from {:.0f} to {:.0f} MiB in {}", row.baseline.value(),
                                    row.value.value(),
                                    replace_all(names({row}), " peak_memory", "")));
      }
    }
    return parts.empty() ? "" : "its peak went " + list_some(parts, 2);
  }

  /// Reports changes in memory allocations, for benchmarks that count them.
  std::string allocations() const {
    Strings parts;
    for (const Row& row : arrange_rows(m_run, m_analysis).side) {
      if (has_moved(row.verdict()) && is_suite(m_run)) {
        parts.push_back(fmt::format("{} went from {:.0f} to {:.0f}", m_run.metrics[row.metric].name,
                                    row.baseline.value(), row.value.value()));
      }
    }
    return list_some(parts, 4);
  }

  std::string cpu_times() const {
    if (!m_run.builds_nothing || m_run.cells.size() > 1 || !m_rows[0].baseline_cpu) {
      return {};
    }
    Strings parts{cpu_time_text(*m_rows[0].baseline_cpu) + " for the first"};
    for (const Row& row : m_rows) {
      append(parts, row.metric == 0 ? Strings{cpu_time_text(row.cpu.value())} : Strings{});
    }
    return parts[0] + ", then " + list_some({parts.begin() + 1, parts.end()}, 8);
  }

  std::string undecided() const {
    Strings parts;
    const std::vector<Row> open = rows_where(
        [](const Row& row) { return row.more_time_s && !row.is(Standing::wrong_output); });
    const std::vector<Row> borderline =
        rows_where([](const Row& row) { return row.is(Standing::borderline) && !row.control; });
    const std::vector<Row> quick =
        rows_where([](const Row& row) { return row.is(Standing::aside) && !row.control; });
    const std::vector<Row> short_of_pairs = rows_where([&](const Row& row) {
      return (row.is(Standing::open) || row.more_time_s) &&
             row.estimate.pairs < m_run.measure.min_pairs;
    });
    double more_s = 0;
    for (const Row& row : open) {
      more_s += row.more_time_s.value();
    }
    if (!short_of_pairs.empty()) {
      parts.push_back(fmt::format("{} had fewer than the {} pairs that a verdict takes",
                                  names(short_of_pairs), m_run.measure.min_pairs));
    }
    if (!borderline.empty()) {
      parts.push_back(fmt::format(
          "{} is{} too near ±{} to call either way", names({borderline[0]}),
          borderline.size() > 1
              ? fmt::format(", like {} more,", borderline.size() - 1)
              : fmt::format(" between {} and {},",
                            format_change(borderline[0].estimate.interval.value().low),
                            format_change(borderline[0].estimate.interval.value().high)),
          format_percent(m_run.measure.margin)));
    }
    if (!open.empty()) {
      parts.push_back(
          fmt::format("{} would need about {} more (add --resume, and raise measure.budget or "
                      "measure.max_pairs)",
                      names(open), format_duration(more_s)));
    }
    if (!quick.empty()) {
      parts.push_back(names(quick) + " got only a quick check");
    }
    if (m_analysis.status == Status::partial && !m_run.bisection) {
      parts.emplace_back("the run did not finish, and the same command with --resume continues it");
    }
    return join(parts, "; ");
  }

  std::string overall(size_t folded) const {
    Strings parts;
    for (size_t arm = 1; arm < m_run.arms.size(); ++arm) {
      std::vector<double> ratios;
      for (const Row& row : m_rows) {
        if (row.arm == arm && !row.control && row.estimate.delta &&
            !row.is(Standing::wrong_output) && row.baseline > 0 && row.value > 0 &&
            m_run.metrics[row.metric].better == m_run.metrics[0].better) {
          ratios.push_back(1 + *row.estimate.delta);
        }
      }
      if (ratios.size() > k_rows_without_a_mean) {
        parts.push_back(fmt::format("the geometric mean of {}{} is {}",
                                    count_of(ratios.size(), "row"),
                                    m_run.arms.size() > 2 ? " of " + m_run.arms[arm].name : "",
                                    format_change(geometric_mean(ratios) - 1)));
      }
    }
    if (folded > 0) {
      parts.push_back(count_of(folded, "row") +
                      (rows_where([](const Row& row) { return !row.estimate.delta; }).empty()
                           ? " with no change found are left out above"
                           : " with no change found, or no figure, are left out above"));
    }
    return join(parts, "; ");
  }

  std::string noise() const {
    const auto& floor = m_analysis.noise_floor;
    if (!floor) {
      return {};
    }
    const std::string low = format_change(floor->low);
    const std::string high = format_change(floor->high);
    return fmt::format("where both sides are the same binary, the change reads {}",
                       low == high ? low : fmt::format("{} to {}", low, high));
  }

  std::string checks() const {
    const auto met =
        static_cast<size_t>(std::ranges::count(m_run.checks, "", &CheckRecord::problem));
    return m_run.checks.empty() ? ""
                                : fmt::format("{} of the experiment's {} passed", met,
                                              count_of(m_run.checks.size(), "check"));
  }

  std::string not_tested() const {
    Strings parts;
    if (const Strings names = unsampled_functions(); !names.empty() && !m_run.builds_nothing) {
      parts.push_back(list_some(names, 3) + ", which changed and no profile saw running");
    }
    for (const Row& row : m_rows) {
      const Cell& cell = m_run.cells[row.cell];
      if (cell.same_code(row.arm) || m_run.builds_nothing || row.is(Standing::failed) ||
          (m_run.bisection && cell.inspections.empty())) {
        continue;
      }
      const Inspection inspection = cell.inspections.empty()
                                        ? not_inspected("this run did not inspect its cases")
                                        : cell.inspections[row.arm];
      if (!inspection.profile.changed && !starts_any(parts, "whether the changed")) {
        const auto unknown = rows_where([](const Row& one) { return !one.changed_share; });
        const bool is_part = !unknown.empty() && unknown.size() < m_rows.size();
        parts.push_back(fmt::format("whether the changed code ran{}, as {}",
                                    is_part ? " in " + names(unknown) : "",
                                    inspection.profile.remark));
      }
      if (has_moved(row.verdict()) && !row.across_layouts && !inspection.layout_remark.empty() &&
          !starts_any(parts, "other link")) {
        parts.push_back("other link addresses, as " + inspection.layout_remark);
      }
    }
    if (const ArmRecord& first = m_run.arms[0]; !first.compiler.empty() && first.cmake.empty()) {
      parts.emplace_back(
          "whether both builds chose the same options and flags, which only CMake tells");
    }
    Strings tiers = m_run.survey ? m_run.survey->untested_tiers : Strings{};
    for (const Tier& tier : m_run.tiers) {
      append(tiers, tier.skipped.empty() ? Strings{} : Strings{tier.name});
    }
    if (!tiers.empty()) {
      parts.push_back(
          fmt::format("the CPU backend{} {}", tiers.size() > 1 ? "s" : "", list_some(tiers, 5)));
    }
    if (m_run.survey && !m_run.survey->held_back.empty()) {
      parts.push_back(count_of(m_run.survey->held_back.size(), "more case") + " with changed code");
    }
    if (m_run.survey && m_run.survey->unscreened > 0) {
      parts.push_back(count_of(m_run.survey->unscreened, "case") + " of the sweep");
    }
    const bool is_generated =
        !m_run.models.empty() && std::ranges::all_of(m_run.models, &Model::synthetic);
    parts.emplace_back(is_generated ? "trained models, other thread counts and other machines"
                                    : "other machines");
    return join(parts, "; ");
  }

private:
  /// Only a table with more rows than this gets a geometric mean.
  static constexpr size_t k_rows_without_a_mean = 7;
  static constexpr double k_small_share = 0.05;

  static bool starts_any(const Strings& texts, const std::string& start) {
    return std::ranges::any_of(texts,
                               [&](const std::string& text) { return text.starts_with(start); });
  }

  template <typename Predicate>
  std::vector<Row> rows_where(const Predicate& predicate) const {
    std::vector<Row> rows;
    std::copy_if(m_rows.begin(), m_rows.end(), std::back_inserter(rows), predicate);
    return rows;
  }

  std::string names(const std::vector<Row>& rows) const {
    Strings all;
    for (const Row& row : rows) {
      add_unique(all, short_row_name(m_run, row));
    }
    return all.size() <= 2 ? join(all, " and ") : count_of(all.size(), "row");
  }

  /// The function's name as the subject of a sentence, such as "foo, which changed,". A run that
  /// builds nothing cannot tell what changed, so it gets the bare name.
  std::string subject_for(const FunctionTime& function) const {
    if (function.name == k_not_sampled) {
      return "the time spent waiting, or where the profiler cannot see,";
    }
    const std::string name =
        replace_pattern(short_name(function.name), R"(\A\[(.*)\]\z)", "code in $1");
    return m_run.builds_nothing ? name
                                : fmt::format("{}, which {},", name,
                                              function.changed ? "changed" : "did not change");
  }

  /// Describes the worst output among `rows`, which must all have the same output state.
  static std::string output_words(const std::vector<Row>& rows, const std::string& where) {
    const OutputCheck worst =
        std::ranges::max(rows, {}, [](const Row& row) {
          return std::pair(!row.output.operation.empty(), row.output.error.value_or(1e9));
        }).output;
    const std::string error = worst.error && !worst.is_by_operation
                                  ? fmt::format("relative squared error {:.1e}, limit {:.1e}",
                                                *worst.error, worst.limit.value_or(0))
                                  : "";
    switch (worst.state) {
      case Output::identical:
        return "identical" + where;
      case Output::close:
        if (worst.is_by_operation) {
          return fmt::format("every operation matches to rounding{}{}{}", where,
                             worst.remark.empty() ? "" : ". ", worst.remark);
        }
        return fmt::format("matches to rounding{}{}", where,
                           error.empty() ? "" : " (" + error + ")");
      case Output::differs:
        if (worst.is_by_operation) {
          return fmt::format("wrong{}. {}", where, worst.remark);
        }
        return fmt::format("differs{} ({}{}{})", where, worst.remark, error.empty() ? "" : ": ",
                           error);
      case Output::unchecked:
        break;
    }
    return fmt::format("not checked{}{}", where,
                       worst.remark.empty() ? "" : ", as " + worst.remark);
  }

  /// The changed functions that the profiler never sampled. If that is all of them, returns an
  /// empty list, because the title or a warning already says that the changed code did not run.
  Strings unsampled_functions() const {
    std::map<std::string, bool> was_sampled;
    for (const FileChange& change : m_run.file_changes) {
      for (const FunctionChange& function : change.functions) {
        was_sampled[short_name(function.name)] |= function.share.has_value();
      }
    }
    Strings unsampled;
    for (const auto& [name, sampled] : was_sampled) {
      append(unsampled, sampled ? Strings{} : Strings{name});
    }
    return unsampled.size() < was_sampled.size() ? unsampled : Strings{};
  }

  const Run& m_run;
  const Analysis& m_analysis;
  std::vector<Row> m_rows;
};

}  // namespace

bool is_minor(const Warning& warning) {
  // These problems only cost precision or time, or are already reported below the table.
  return contains(split_words("cold-start compiler-cache-unused governor other-load too-few-pairs"),
                  warning.code);
}

std::vector<Note> list_findings(const Run& run, const Analysis& analysis) {
  std::vector<Note> notes;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) {
      notes.push_back({label, text.ends_with('.') ? text : text + "."});
    }
  };
  const bool has_table = shows_table(run, analysis);
  const Findings findings(run, analysis);
  if (has_table) {
    add("Overall", findings.overall(arrange_rows(run, analysis).folded.size()));
    add("Output", findings.output());
    const std::string cause = findings.cause();
    add(cause.empty() ? "Changed code" : "Cause", cause.empty() ? findings.changed_code() : cause);
    add("What differs", placement_differences(run));
    add("Changed GPU kernels", findings.kernels());
    add("User + system time", findings.cpu_times());
    add("Memory", findings.memory());
    add("Allocations", findings.allocations());
    add("Noise", findings.noise());
    // The "Undecided" note suggests measuring for longer. That is pointless if the changed code
    // never ran, or if a bisection has already found its culprit.
    const bool is_untested =
        std::ranges::count(analysis.warnings, "changed-code-not-run", &Warning::code) > 0 &&
        analysis.status != Status::partial;
    const bool is_found =
        run.bisection && std::ranges::any_of(run.bisection->findings, &Finding::is_proven);
    add("Undecided", is_untested || is_found ? "" : findings.undecided());
  }
  add("Checks", findings.checks());
  for (const Warning& warning : analysis.warnings) {
    add("Warning", is_minor(warning) ? "" : warning.message);
  }
  if (run.survey && !run.survey->remark.empty()) {
    add("Warning", fmt::format("These rows are a standard set, and may miss the change, as {}",
                               run.survey->remark));
  }
  add("Not tested", has_table ? findings.not_tested() : "");
  add("Source", run.is_reproducible() ? "" : unpublished_line(run));
  return notes;
}

}  // namespace ablab
