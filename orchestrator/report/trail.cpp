// What a bisection found, and the steps that led there.
#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/units.hpp"
#include "judge/estimate.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

std::string id_at(const Bisection& bisection, size_t commit_index) {
  return bisection.history[commit_index].commit.substr(0, bisection.releases ? SIZE_MAX : 9);
}

std::string span_name(const Bisection& bisection, size_t from, size_t to) {
  return fmt::format("{}..{}", id_at(bisection, from), id_at(bisection, to));
}

std::string log_ratio_text(const Summary& log_ratio) {
  const Estimate figure = estimate(log_ratio, Policy::k_alpha);
  return figure.delta ? fmt::format("{} {}", format_change(*figure.delta), interval_text(figure))
                      : "-";
}

std::string compared(const Bisection& bisection, const BisectStep& step) {
  if (step.kind == StepKind::revert) {
    return fmt::format("{} on {}", id_at(bisection, step.commits[1]),
                       id_at(bisection, bisection.history.size() - 1));
  }
  Strings ids;
  for (const size_t commit_index : step.commits) {
    ids.push_back(id_at(bisection, commit_index));
  }
  return join(ids, "..");
}

std::string readings(const BisectStep& step) {
  if (step.kind == StepKind::load) {
    return step.reading ? format_like(*step.reading, *step.reading) : "";
  }
  Strings texts;
  std::ranges::transform(step.log_ratios, std::back_inserter(texts), log_ratio_text);
  return join(texts, ", then ");
}

std::string answer_text(const Bisection& bisection, const BisectStep& step) {
  if (step.answer == Answer::earlier || step.answer == Answer::later) {
    return name_of(step.answer) + " half";
  }
  if (step.answer == Answer::same && step.kind != StepKind::ends) {
    const bool retreats = step.kind == StepKind::split || step.kind == StepKind::confirm;
    return retreats ? "not there: going back" : "not there";
  }
  return step.faulty ? fmt::format("{} {}", id_at(bisection, *step.faulty), name_of(step.answer))
                     : name_of(step.answer);
}

std::string effect_text(const Finding& finding) {
  if (!finding.log_ratio) {
    return "a timeout, which counts as slow";
  }
  std::string text = format_change(std::expm1(finding.log_ratio->mean));
  if (finding.share) {
    const double points = std::round(100 * finding.share_half_width);
    text += fmt::format(", which explains {:.0f}%{} of the whole difference", 100 * *finding.share,
                        points > 0 ? fmt::format(" ± {:.0f}", points) : "");
  }
  return text;
}

std::string revert_text(const Finding& finding) {
  if (!finding.revert) {
    return "";
  }
  switch (*finding.revert) {
    case Answer::differs:
      return " Reverting it on the newest commit confirms that.";
    case Answer::same:
      return " Reverting it on the newest commit does not undo that.";
    case Answer::undecided:
      return " Reverting it on the newest commit is undecided.";
    default:
      return " It could not be reverted and run on the newest commit.";
  }
}

std::string noun_of(const Bisection& bisection) {
  return bisection.releases ? "build" : "commit";
}

std::string finding_line(const Bisection& bisection, const Finding& finding) {
  if (bisection.releases && finding.is_proven()) {
    return fmt::format("The first build with the {} is {}: {} against {}.",
                       bisection.followed.value().is_loss ? "loss" : "gain",
                       first_release_text(bisection, finding), effect_text(finding),
                       id_at(bisection, finding.from));
  }
  const HistoryCommit& last = bisection.history[finding.to];
  const std::string span = fmt::format("{} ({})", span_name(bisection, finding.from, finding.to),
                                       count_of(finding.to - finding.from, noun_of(bisection)));
  const std::string named = finding.to - finding.from > 1 || bisection.releases
                                ? span
                                : fmt::format("{} \"{}\"", short_id(last.commit), last.subject);
  switch (finding.kind) {
    case FindingKind::commit:
      return fmt::format("Culprit {}: {}.{}{}", named, effect_text(finding), revert_text(finding),
                         last.is_merge
                             ? " It is a merge: bisect the branch that it brought in to go further."
                             : "");
    case FindingKind::range:
      return fmt::format("Untestable commits hide the culprit in {}: {}.", span,
                         effect_text(finding));
    case FindingKind::spread:
      return fmt::format("Spread over {}, with no half beyond the margin: {}.", span,
                         effect_text(finding));
    case FindingKind::offset:
      return fmt::format("{} moves it the other way: {}.", named, effect_text(finding));
    case FindingKind::undone:
      return fmt::format(
          "{} had that effect ({}), but it was undone later, and is no culprit.{}", named,
          effect_text({.log_ratio = finding.log_ratio}),
          bisection.findings[0].is_proven() ? "" : " Bisect again from the commit that undid it.");
    case FindingKind::unresolved:
      break;
  }
  return fmt::format(
      "Nothing could be confirmed in {}. If a step is undecided, raise measure.budget or "
      "measure.max_pairs, and add --resume.",
      span);
}

std::string opening_line(const Bisection& bisection) {
  const size_t bad = bisection.history.size() - 1;
  const std::string range =
      fmt::format("{} ({})", span_name(bisection, 0, bad), count_of(bad, noun_of(bisection)));
  if (bisection.followed) {
    // If `ends.reading` is set, each commit was launched only once, which is too little to size its
    // effect. So state the change across the whole range.
    const BisectStep& ends = bisection.steps.at(0);
    return fmt::format("Searched {} for the {} in {}{}.", range,
                       bisection.followed->is_loss ? "loss" : "gain", bisection.followed->name,
                       ends.reading
                           ? ", which is " + format_change(std::expm1(ends.log_ratios.at(0).mean)) +
                                 " from end to end"
                           : "");
  }
  if (bisection.status == BisectStatus::none) {
    return fmt::format("No culprit: the ends of {} {}.", range,
                       bisection.steps[0].launches == 0 ? "load identical code"
                                                        : "are the same within the margin");
  }
  return trim(fmt::format("No culprit: it is not decided whether the ends of {} differ. {}", range,
                          bisection.steps.empty() ? "" : bisection.steps[0].remark));
}

/// If no repository listed the commits, each build is taken to be one commit, as in llama.cpp.
size_t commits_in_culprit_release(const Bisection& bisection) {
  const size_t listed = bisection.releases.value().commits.size();
  return listed > 0 ? listed : bisection.culprit()->to - bisection.culprit()->from;
}

/// Lists the commits between the two releases that enclose the culprit.
Strings lines_toward_source(const Bisection& bisection) {
  if (bisection.culprit_release() == nullptr) {
    return {};
  }
  const ReleaseSearch& search = bisection.releases.value();
  constexpr size_t k_max_listed = 30;
  Strings lines;
  for (const HistoryCommit& one :
       std::span(search.commits).first(std::min(search.commits.size(), k_max_listed))) {
    lines.push_back(fmt::format("{} {}", short_id(one.commit), one.subject));
  }
  const size_t count = commits_in_culprit_release(bisection);
  if (count > 1) {
    lines.insert(
        lines.begin(),
        fmt::format("The culprit is one of {}{}", count_of(count, "commit"),
                    lines.empty() ? "." : (count > k_max_listed ? ", which begin with:" : ":")));
  }
  return lines;
}

}  // namespace

std::string command_toward_source(const Bisection& bisection) {
  if (bisection.culprit_release() == nullptr || commits_in_culprit_release(bisection) == 1) {
    return {};
  }
  const Finding& finding = *bisection.culprit();
  const ReleaseSearch& search = bisection.releases.value();
  Strings words{"ablab",  "bisect",
                "--url",  search.url,
                "--good", id_at(bisection, finding.from),
                "--bad",  id_at(bisection, finding.to)};
  append(words, search.arguments);
  return shell_words(words);
}

std::string pull_request_of(const std::string& subject) {
  const Strings number = search(subject, R"(\(#(\d{1,9})\)\s*\z|\AMerge pull request #(\d{1,9}) )");
  return number.empty() ? "" : number[1] + number[2];
}

Section bisection_section(const Run& run) {
  if (!run.bisection) {
    return {};
  }
  const Bisection& bisection = *run.bisection;
  Section section{fmt::format("Bisection: {}", name_of(bisection.status)),
                  {opening_line(bisection)}};
  for (const Finding& finding : bisection.findings) {
    std::string line = finding_line(bisection, finding);
    if (const size_t step = finding.table_step.value_or(SIZE_MAX);
        step < bisection.steps.size() && bisection.steps[step].remark.starts_with("no verdict")) {
      line += fmt::format(" That is as built, and its table has {}.", bisection.steps[step].remark);
    }
    if (finding.table_step && &finding != bisection.findings.data()) {
      line +=
          fmt::format(" Its table: ablab report {}/steps/{:02}", run.id, *finding.table_step + 1);
    }
    section.lines.push_back(line);
  }
  append(section.lines, lines_toward_source(bisection));
  // `run` measured the bisection's first finding, so its warnings may explain that finding.
  for (const Warning& warning : run.warnings) {
    if (warning.code == "setting-differs" || warning.code == "configuration-differs") {
      section.lines.push_back("The cause may be a setting, and no kernel: " + warning.message);
    }
  }
  if (!bisection.finished) {
    section.lines.emplace_back(
        "It did not finish. Mend what stopped it, if anything, and the same command with --resume "
        "continues it.");
  }
  return section;
}

std::string first_release_text(const Bisection& bisection, const Finding& finding) {
  Strings failed;
  for (const BisectStep& step : bisection.steps) {
    if (step.answer != Answer::missing && step.faulty > finding.from && step.faulty < finding.to) {
      add_unique(failed, id_at(bisection, step.faulty.value_or(0)));
    }
  }
  return id_at(bisection, finding.to) +
         (failed.empty() ? ""
                         : fmt::format(" (or {}, which could not be run)", list_some(failed, 5)));
}

size_t step_number(const Bisection& bisection, size_t index) {
  return index + 1 -
         std::ranges::count(std::span(bisection.steps).first(index), Answer::missing,
                            &BisectStep::answer);
}

std::string step_line(const Bisection& bisection, size_t index) {
  const BisectStep& step = bisection.steps[index];
  Strings parts{readings(step), step.remark,
                step.answer == Answer::measured ? "" : answer_text(bisection, step)};
  std::erase(parts, "");
  return fmt::format("step {}, {} {}: {}", step_number(bisection, index), name_of(step.kind),
                     compared(bisection, step), join(parts, "; "));
}

Table trail_table(const Bisection& bisection) {
  Table table{{{"step", Align::right},
               {"kind"},
               {"commits", Align::left, Fold::upper},
               {"change (95% each)", Align::left, Fold::lower},
               {"answer", Align::left, Fold::upper},
               {"launches", Align::right, Fold::upper},
               {"building", Align::right, Fold::upper},
               {"measuring", Align::right, Fold::upper},
               {"remark", Align::left, Fold::lower}},
              {}};
  for (const BisectStep& step : bisection.steps) {
    if (step.answer == Answer::missing) {
      continue;
    }
    table.rows.push_back({std::to_string(table.rows.size() + 1), name_of(step.kind),
                          compared(bisection, step), readings(step), answer_text(bisection, step),
                          std::to_string(step.launches), format_duration(step.build_s),
                          format_duration(step.measure_s), step.remark});
  }
  return without_empty_columns(table);
}

}  // namespace ablab
