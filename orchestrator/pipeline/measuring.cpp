#include "pipeline/measuring.hpp"

#include <fmt/format.h>

#include "pipeline/inputs.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/resume.hpp"
#include "planner/planner.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr const char* k_launch_failed = "launch-failed";

void take_pairs(Lab& lab, const ResultFolder& folder, Observer& observer,
                const StopEarly& stop_early) {
  Run& run = lab.run();
  Planner planner(run, folder.load_samples(run));
  Launcher launcher(lab, folder.logs() / "launches.log");
  observer.note(fmt::format("measuring {}", count_of(run.cells.size(), "cell")));
  bool is_first = true;
  // File times come from a coarse clock.
  const double start_s = now_s() - 0.02;
  while (const auto step = planner.next_pair()) {
    observer.progress(fmt::format("measuring {}: {} of {} finished", cell_name(run, step->cell),
                                  planner.finished_cells(), count_of(run.cells.size(), "cell")),
                      planner.seconds_left());
    Pair pair = launcher.take_pair(*step);
    pair.start_s = planner.spent_s();
    const auto reason = planner.add(pair);
    folder.append(pair, reason);
    if (std::exchange(is_first, false) && run.argument_files.empty()) {
      run.argument_files = digest_argument_files(lab, now_s() - start_s);
      folder.save(run);
    }
    if (reason) {
      observer.note(fmt::format("{} uses whole launches: {}", cell_name(run, step->cell), *reason));
    }
    for (const Warning& warning : step->kind == PairKind::warm_up
                                      ? lab.driver_for(run.cells[step->cell]).output_warnings()
                                      : Warnings{}) {
      if (!contains(run.warnings, warning)) {
        run.warnings.push_back(warning);
        folder.save(run);
        observer.warn(warning.message);
      }
    }
    if (stop_early && stop_early(planner.samples(), step->cell)) {
      return;
    }
  }
}

}  // namespace

void RunLog::note(const std::string& text) {
  record(text);
  m_next.note(text);
}

void RunLog::warn(const std::string& text) {
  record("warning: " + text);
  m_next.warn(text);
}

void RunLog::progress(const std::string& text, std::optional<double> seconds_left) {
  m_next.progress(text, seconds_left);
}

void RunLog::record(const std::string& text) {
  m_unwritten += fmt::format("{} {}\n", utc_now("%H:%M:%S"), text);
  if (!m_file.empty()) {
    append_file(m_file, std::exchange(m_unwritten, ""));
  }
}

void RunLog::write_to(const fs::path& file) {
  m_file = file;
  append_file(m_file, std::exchange(m_unwritten, ""));
}

void open_result(Lab& lab, const ResultFolder& folder, const std::optional<ResultFolder>& earlier) {
  Run& run = lab.run();
  if (earlier) {
    const Run before = earlier->load_run();
    run.argument_files = digest_argument_files(lab, 0);
    expect_same_conditions(before, run);
    run.argument_files = before.argument_files;
    for (const Warning& warning : before.warnings) {
      if (warning.code != k_launch_failed) {
        add_unique(run.warnings, warning);
      }
    }
    folder.continue_from(*earlier);
  }
  fs::remove(folder.json_report());
  store_inputs(lab, folder.path());
  folder.save(run);
}

std::exception_ptr measure(Lab& lab, const ResultFolder& folder, RunLog& log,
                           const StopEarly& stop_early) {
  Run& run = lab.run();
  std::exception_ptr failure;
  std::erase_if(run.warnings, [](const Warning& one) { return one.code == k_launch_failed; });
  try {
    take_pairs(lab, folder, log, stop_early);
    run.status = Status::complete;
  } catch (const std::exception& error) {
    failure = std::current_exception();
    log.record(error.what());
    if (!was_interrupted()) {
      run.warnings.push_back({k_launch_failed, split(error.what(), '\n').at(0)});
    }
  }
  folder.save(run);
  return failure;
}

Result publish(const ResultFolder& folder) {
  Result result = load_result(folder);
  write_file(folder.path() / "report.md", render_markdown({&result, 1}), Durable::yes);
  write_file(folder.path() / "report.html", render_html({&result, 1}), Durable::yes);
  write_file(folder.json_report(),
             render_json(result.run, result.analysis, "results/" + result.run.id), Durable::yes);
  return result;
}

}  // namespace ablab
