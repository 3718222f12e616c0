// The details of a report: the arms, the code that differs, the tier ranking and the conditions.
#include <fmt/format.h>

#include <map>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr size_t k_longest_name = 110;

std::string function_line(const FunctionChange& function) {
  const std::string name = function.name.size() > k_longest_name
                               ? function.name.substr(0, k_longest_name) + "..."
                               : function.name;
  if (function.baseline_bytes == 0) {
    return fmt::format("{}: new, {} bytes", name, function.bytes);
  }
  if (function.bytes == 0) {
    return fmt::format("{}: gone, was {} bytes", name, function.baseline_bytes);
  }
  return fmt::format("{}: {} → {} bytes{}", name, function.baseline_bytes, function.bytes,
                     function.share > 0
                         ? fmt::format(", up to {} of the time", format_percent(*function.share))
                         : "");
}

std::string changed_code_title(const Run& run, const std::string& files, const std::string& arm) {
  return fmt::format("Changed code in {}{}", files,
                     run.arms.size() > 2 ? fmt::format(" of '{}'", arm) : "");
}

Section functions_section(const Run& run, const FileChange& change, size_t max_count) {
  Section section{fmt::format("{} ({})", changed_code_title(run, change.file, change.arm),
                              count_of(change.functions.size(), "function")),
                  {}};
  for (size_t i = 0; i < std::min(max_count, change.functions.size()); ++i) {
    section.lines.push_back(function_line(change.functions[i]));
  }
  if (change.functions.size() > max_count) {
    section.lines.push_back(
        fmt::format("{} more in result.json", change.functions.size() - max_count));
  }
  return section;
}

/// Lists the changed files whose functions are not known. Files with the same remark share one
/// line, because dozens of files can differ between two releases.
Section remarks_section(const Run& run, const std::string& arm) {
  std::map<std::string, Strings> files_by_remark;
  Strings files;
  for (const FileChange& change : run.file_changes) {
    if (change.arm == arm && !change.remark.empty()) {
      add_unique(files_by_remark[change.remark], change.file);
      add_unique(files, change.file);
    }
  }
  const bool single = files.size() == 1;
  Section section{changed_code_title(run, single ? files[0] : count_of(files.size(), "file"), arm),
                  {}};
  for (const auto& [remark, names] : files_by_remark) {
    section.lines.push_back(single ? remark : fmt::format("{} ({})", remark, list_some(names, 8)));
  }
  return section;
}

std::string ranking_line(const Run& run, const Ranking& ranking) {
  Strings places;
  std::string cost;
  for (const RankedTier& tier : ranking.tiers) {
    const bool picked = tier.tier == run.picked_tier;
    places.push_back(fmt::format("{} {}{}", tier.tier,
                                 format_like(tier.speed, ranking.tiers[0].speed),
                                 picked ? " (ggml's pick of these)" : ""));
    if (picked && &tier != ranking.tiers.data()) {
      cost = fmt::format("; the pick is {} {} against {}",
                         format_change(tier.behind.delta.value_or(0)), interval_text(tier.behind),
                         ranking.tiers[0].tier);
    }
  }
  return fmt::format("{}: {}{}", workload_name(run, ranking.cell), join(places, ", "), cost);
}

}  // namespace

Strings arm_lines(const Run& run) {
  Strings lines;
  for (const ArmRecord& arm : run.arms) {
    Strings parts = arm.recipe;
    if (!arm.base.empty()) {
      parts.insert(parts.begin(), short_id(arm.base));
      parts.push_back(fmt::format("tree {}", short_id(arm.tree)));
    }
    if (!arm.device.empty()) {
      parts.push_back("device " + arm.device);
    }
    lines.push_back(fmt::format("{}: {}", arm.name, join(parts, ", ")));
  }
  return lines;
}

std::string machine_line(const Machine& machine) {
  const auto or_unknown = [](const std::string& text) { return text.empty() ? "unknown" : text; };
  std::string limits =
      machine.efficiency_cpus > 0 ? ", " + count_of(machine.efficiency_cpus, "E-core") : "";
  limits += machine.cpu_quota ? fmt::format(", a quota of {:g} CPUs", *machine.cpu_quota) : "";
  limits +=
      machine.numa_nodes > 1 ? fmt::format(", {} NUMA nodes", machine.numa_nodes.value_or(0)) : "";
  return fmt::format("{}, {}, {}, Linux {} {}, governor {}, turbo {}{}", machine.cpu,
                     count_of(machine.cpus, "CPU"), format_size(machine.memory_bytes),
                     machine.kernel, machine.architecture, or_unknown(machine.governor),
                     or_unknown(machine.turbo), limits);
}

std::vector<Section> isolation_sections(const Run& run, size_t max_count) {
  std::vector<Section> sections;
  for (const FileChange& change : run.file_changes) {
    if (!change.functions.empty()) {
      sections.push_back(functions_section(run, change, max_count));
    }
    if (!change.kernels.empty()) {
      sections.push_back({fmt::format("{} ({})", changed_code_title(run, change.file, change.arm),
                                      count_of(change.kernels.size(), "GPU kernel")),
                          {list_some(change.kernels, max_count)}});
    }
  }
  for (const ArmRecord& arm : run.arms) {
    sections.push_back(remarks_section(run, arm.name));
  }
  Section configuration{"Differences in configuration", {}};
  for (const BuildDifference& difference : run.build_differences) {
    const auto or_none = [](const std::string& text) { return text.empty() ? "(none)" : text; };
    configuration.lines.push_back(fmt::format("{}: {} in '{}', {} in '{}'", difference.subject,
                                              or_none(difference.baseline), run.arms[0].name,
                                              or_none(difference.value), difference.arm));
  }
  sections.push_back(configuration);
  return sections;
}

Section ranking_section(const Run& run, const Analysis& analysis) {
  Section section{
      fmt::format("CPU backends by speed before the change ({}, rough)",
                  (run.metrics[0].better == Better::higher ? "" : "1/") + run.metrics[0].unit),
      {}};
  for (const Ranking& ranking : analysis.rankings) {
    section.lines.push_back(ranking_line(run, ranking));
  }
  return section;
}

std::vector<Section> setup_sections(const Run& run, const Analysis& analysis) {
  const Section arms{
      run.upstream.empty() ? "The sides" : fmt::format("The sides, from {}", run.upstream),
      arm_lines(run)};
  Section flags{"CMake options", {}};
  for (const ArmRecord& arm : run.arms) {
    if (!arm.cmake.empty()) {
      add_unique(flags.lines, shell_words(option_words(arm.cmake)));
    }
  }
  for (const MatrixEntry& entry : run.matrix) {
    flags.lines.push_back(
        fmt::format("{}: {}", entry.name,
                    entry.cmake.empty() ? "nothing more" : shell_words(option_words(entry.cmake))));
  }
  Section reasons{"Reasons for the predictions", {}};
  for (const Prediction& prediction : run.predictions) {
    if (!prediction.why.empty()) {
      reasons.lines.push_back(fmt::format("{}: {}", prediction_text(prediction), prediction.why));
    }
  }
  Section minor{"Minor warnings", {}};
  for (const Warning& warning : analysis.warnings) {
    append(minor.lines, is_minor(warning) ? Strings{warning.message} : Strings{});
  }
  return {minor,
          checks_section(run),
          arms,
          pins_section(run),
          flags,
          reasons,
          ranking_section(run, analysis),
          conditions_section(run, analysis)};
}

Section conditions_section(const Run& run, const Analysis& analysis) {
  Strings stages;
  for (const StageTime& time : run.stage_times) {
    stages.push_back(fmt::format("{} {}", time.stage, format_duration(time.seconds)));
  }
  stages.push_back(fmt::format("measure {}", format_duration(analysis.measuring_s)));
  Section section{"Conditions",
                  {machine_line(run.machine),
                   fmt::format("other load {:.2f} CPUs, steal time {:.1f}%, seed {}",
                               analysis.other_cpus, 100 * analysis.steal, run.measure.seed),
                   join(stages, ", ")}};
  if (analysis.loading_share) {
    section.lines.push_back(fmt::format("loading and warming up took {} of the launches' time",
                                        format_percent(*analysis.loading_share)));
  }
  if (const auto& gpu = analysis.gpu) {
    section.lines.push_back(fmt::format(
        "GPU clock {:g} to {:g} MHz, up to {:g} °C and {:g} MiB in use", gpu->min_clock_mhz,
        gpu->max_clock_mhz, gpu->max_temperature_c, gpu->max_memory_mib));
  }
  return section;
}

}  // namespace ablab
