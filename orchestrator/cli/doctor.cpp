#include <fmt/format.h>

#include <numeric>

#include "base/units.hpp"
#include "cli/commands.hpp"
#include "jobs/doctor.hpp"
#include "platform/system.hpp"
#include "record/json.hpp"
#include "report/content.hpp"

namespace ablab::cli {
namespace {

std::string diagnosis_text(const Diagnosis& diagnosis) {
  Table tools{{{"tool"}, {"version"}}, {}};
  for (const ToolCheck& tool : diagnosis.tools) {
    const std::string missing = fmt::format("missing ({}): it {}. Install it.",
                                            tool.required ? "required" : "optional", tool.purpose);
    tools.rows.push_back({tool.name, tool.version.empty() ? missing : tool.version});
  }
  Table noise{{{"schedule"},
               {"pairs", Align::right},
               {"sd per pair", Align::right},
               {"a minute buys", Align::right}},
              {}};
  for (const ScheduleNoise& one : diagnosis.noise) {
    noise.rows.push_back({name_of(one.schedule), std::to_string(one.pairs), format_percent(one.sd),
                          "±" + format_percent(one.minute_precision)});
  }
  std::string text = fmt::format(
      "{}\n{}\nother load {:.2f} CPUs, steal time {:.1f}%\n\n{}\nThese are 95% ranges for one "
      "row of a short, single-threaded program.\nA table of many rows, or many threads, takes "
      "longer.\n",
      render_aligned(tools), machine_line(diagnosis.machine), diagnosis.other_cpus,
      100 * diagnosis.steal, render_aligned(noise));
  text += diagnosis.sandbox_obstacle.empty()
              ? "\nThe sandbox works.\n"
              : fmt::format("\nThere is no sandbox, as {}\n",
                            printable_lines(diagnosis.sandbox_obstacle));
  for (const Warning& warning : diagnosis.warnings) {
    text += fmt::format("warning: {}\n", printable(warning.message));
  }
  return text;
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
  Json json{{"format", k_format_version},
            {"machine", diagnosis.machine},
            {"load", {{"other_cpus", diagnosis.other_cpus}, {"steal", diagnosis.steal}}},
            {"sandbox",
             {{"works", diagnosis.sandbox_obstacle.empty()},
              {"problem", text_or_null(diagnosis.sandbox_obstacle)}}},
            {"warnings", diagnosis.warnings}};
  for (const ToolCheck& tool : diagnosis.tools) {
    json["tools"].push_back({{"name", tool.name},
                             {"version", text_or_null(tool.version)},
                             {"required", tool.required}});
  }
  for (const ScheduleNoise& one : diagnosis.noise) {
    json["schedules"].push_back({{"schedule", one.schedule},
                                 {"pairs", one.pairs},
                                 {"sd", one.sd},
                                 {"minute_precision", one.minute_precision}});
  }
  return dump(json, 2);
}

}  // namespace

int doctor_command(const Arguments& arguments, Terminal& terminal) {
  Cache cache;
  const Diagnosis diagnosis = diagnose({own_program().string(), "workload"}, arguments.seconds,
                                       {working_folder(arguments), cache, terminal});
  terminal.print(arguments.format == "json" ? diagnosis_json(diagnosis)
                                            : diagnosis_text(diagnosis));
  const bool usable = std::ranges::none_of(
      diagnosis.tools, [](const ToolCheck& tool) { return tool.required && tool.version.empty(); });
  return usable ? k_finished : k_operation_failed;
}

int workload_command(const Arguments& /*arguments*/, Terminal& terminal) {
  // Independent sums keep the core's execution units busy, as a compute kernel does. A chain of
  // dependent steps would hardly be slowed by other load, and so would understate the noise.
  std::vector<uint32_t> sums(size_t{1} << 14U, 1);
  for (uint32_t round = 0; round < 15000; ++round) {
    for (uint32_t& sum : sums) {
      sum = sum * 1664525U + round;
    }
  }
  terminal.print(fmt::format("{}\n", std::accumulate(sums.begin(), sums.end(), 0U)));
  return k_finished;
}

}  // namespace ablab::cli
