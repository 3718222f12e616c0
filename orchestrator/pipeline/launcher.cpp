#include "pipeline/launcher.hpp"

#include <fmt/format.h>

#include <deque>

#include "base/units.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// A process is at work while its main thread wants a CPU, or while its workers fill those that it
/// has. One that never used more than one CPU, such as a script around a program, needs fill only
/// one.
double idle_share(const ProcessResult& finished, size_t cpus) {
  const double width = finished.cpu_s > 1.05 * finished.wall_s ? static_cast<double>(cpus) : 1;
  return std::max(1 - std::max(finished.runnable_s, finished.cpu_s / width) / finished.wall_s, 0.0);
}

}  // namespace

Launcher::Launcher(Lab& lab, fs::path log) : m_lab(lab), m_run(lab.run()), m_log(std::move(log)) {}

Pair Launcher::take_pair(const PairPlan& step) {
  while (true) {
    const int before = suspensions();
    try {
      Pair pair = try_pair(step);
      if (suspensions() == before) {
        return pair;
      }
    } catch (const OperationError&) {
      if (suspensions() == before) {
        throw;
      }
    }
  }
}

Pair Launcher::try_pair(const PairPlan& step) {
  const double start_s = now_s();
  const Cell& cell = m_run.cells[step.cell];
  Driver& driver = m_lab.driver_for(cell);
  // Everything is staged first, so that nothing but the launches lies between the launches.
  std::deque<ScratchFolder> folders;
  std::vector<TimeSlicedCommand> commands;
  for (const size_t arm : step.order) {
    Command command = driver.stage(cell, arm, step, folders.emplace_back(m_lab.scratch()).path());
    command.timeout_s = m_run.measure.timeout_s;
    commands.push_back({command, step.slices_s.empty() ? 0 : step.slices_s[arm]});
  }

  std::vector<TimedLaunch> timed;
  if (step.kind == PairKind::turns) {
    timed = take_turns(commands, driver.mark_test(), step.random);
  }
  for (size_t place = 0; place < commands.size(); ++place) {
    if (step.kind != PairKind::turns) {
      timed.push_back({driver.launch(cell, step.order[place], step, commands[place].command), {}});
    }
    const ProcessResult& finished = timed[place].finished;
    if (!finished.ok()) {
      fail(step, step.order[place], commands[place].command, finished, finished.failure);
    }
  }

  Pair pair{.cell = step.cell,
            .kind = step.kind,
            .cpus = commands[0].command.cpus.size(),
            .order = step.order,
            .launches = std::vector<Launch>(step.order.size())};
  for (size_t place = 0; place < commands.size(); ++place) {
    pair.launches[step.order[place]] =
        read(step, step.order[place], commands[place].command, timed[place]);
  }
  // If no arm's peak RSS exceeds what it inherited from ablab, record no memory.
  const bool comparable =
      std::ranges::any_of(timed, [](const TimedLaunch& one) { return one.finished.peak_is_own; });
  for (Launch& launch : pair.launches) {
    launch.values.push_back(comparable ? launch.peak_bytes / k_mebibyte : 0);
  }
  folders.clear();
  pair.load = m_load.take();
  pair.wall_s = now_s() - start_s;
  return pair;
}

Launch Launcher::read(const PairPlan& step, size_t arm, const Command& command,
                      const TimedLaunch& timed) {
  const ProcessResult& finished = timed.finished;
  Launch launch;
  try {
    const Cell& cell = m_run.cells[step.cell];
    launch = m_lab.driver_for(cell).read(cell, arm, step, timed, command.folder);
  } catch (const BadOutput& error) {
    fail(step, arm, command, finished, error.what());
  }
  if (step.kind == PairKind::warm_up) {
    append_file(m_log, transcript(command, finished));
  }

  if (finished.had_strays) {
    launch.no_turns = "it starts a process in another group, which cannot be paused";
  }
  launch.wall_s = finished.wall_s;
  launch.cpu_s = finished.cpu_s;
  launch.idle = idle_share(finished, command.cpus.size());
  launch.peak_bytes = finished.peak_bytes;
  return launch;
}

void Launcher::fail(const PairPlan& step, size_t arm, const Command& command,
                    const ProcessResult& finished, const std::string& cause) const {
  append_file(m_log, transcript(command, finished));
  throw LaunchError(child_error(fmt::format("launching '{}' for {}", m_run.arms[arm].name,
                                            cell_name(m_run, step.cell)),
                                cause, command, finished, m_log),
                    step.cell, arm, finished);
}

}  // namespace ablab
