#include "exec/lockstep.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <deque>

#include "base/units.hpp"
#include "exec/lockstep_protocol.h"
#include "exec/real_time.hpp"
#include "exec/thread_times.hpp"

namespace ablab {
namespace {

/// Within a long step, each arm is kept this far ahead of the next. The arms share the model's
/// weights in memory, so an arm that followed closely would gain from the other's cached data.
constexpr double k_lead_s = 0.025;
/// Within a long step, an arm runs until it leads the other arm by this fraction of `slice_s`. Such
/// short turns expose both arms to the same noise. Switching arms is cheap, because the model's
/// operations depend little on what is in the CPU's cache.
constexpr double k_overtaking = 0.125;
constexpr double k_longest_step_s = 1e6;

class Stepper {
public:
  /// `duration` is this arm's time for a step, divided by the quickest arm's.
  Stepper(const TimeSlicedCommand& sliced, double duration, double lag_s, bool only_cpus_work)
      : m_sliced(sliced),
        m_duration(duration),
        m_lag_s(lag_s),
        m_only_cpus_work(only_cpus_work),
        m_turn_file(open((sliced.command.folder / ABLAB_TURN_FILE).c_str(),
                         O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)),
        m_child(as_own_child(sliced.command),
                [this](Stream stream, std::string_view line) { read_line(stream, line); }) {}

  /// Waits until the program has loaded. All arms load at once, so each is charged an equal share
  /// of the time.
  void load(size_t arms) {
    await_pause(m_child.start_s());
    m_granted_s /= static_cast<double>(arms);
  }

  bool done() const { return m_done; }
  bool failed() const { return !m_launch.finished.ok(); }
  const TimedLaunch& launch() const { return m_launch; }

  /// How far the arm has got. The arm with the lowest position runs next.
  std::tuple<bool, size_t, double> position() const {
    return {m_done, m_steps, (m_step_s - m_stolen_in_step_s) / m_duration + m_lag_s};
  }

  void overtake(const Stepper& other) {
    const auto [is_done, steps, ahead_s] = other.position();
    const double step_s = is_done || steps > m_steps
                              ? k_longest_step_s
                              : (ahead_s - m_lag_s) * m_duration + k_overtaking * m_sliced.slice_s +
                                    m_stolen_in_step_s;
    const LockstepTurn turn{static_cast<int64_t>(m_sliced.slice_s * 1e9),
                            static_cast<int64_t>(step_s * 1e9)};
    if (pwrite(m_turn_file.number(), &turn, sizeof(turn), 0) != sizeof(turn)) {
      throw_system_error("cannot write in " + m_sliced.command.folder.string());
    }
    const double start_s = now_s();
    m_child.resume();
    await_pause(start_s);
  }

private:
  static Command as_own_child(Command command) {
    command.environment["ABLAB_PARENT"] = std::to_string(getpid());
    return command;
  }

  void read_line(Stream stream, std::string_view line) {
    // The pause line may follow an unfinished line of the program's own output.
    const size_t start = line.rfind(ABLAB_PAUSE_LINE);
    if (stream == Stream::err && start != std::string_view::npos) {
      m_announced = split_words(line.substr(start + std::string_view(ABLAB_PAUSE_LINE).size()));
    }
  }

  void await_pause(double start_s) {
    constexpr double k_stopping_s = 20e-6;
    const double deadline_s = start_s + m_sliced.command.timeout_s - m_granted_s;
    m_announced.clear();
    bool alive = true;
    const auto has_paused = [&] { return m_announced.size() == 2 && m_child.is_stopped(); };
    while (alive && now_s() < deadline_s && !has_paused()) {
      alive = m_child.poll(m_announced.empty() ? deadline_s : now_s() + k_stopping_s);
    }
    const double end_s = now_s();
    const bool goes_on = end_s < deadline_s && m_child.poll(0);
    const double stolen_s = goes_on && m_only_cpus_work ? stolen_from(end_s - start_s) : 0;
    m_launch.timeline.turns.push_back({start_s, end_s, stolen_s});
    m_granted_s += end_s - start_s - stolen_s;
    if (goes_on) {
      const auto steps = static_cast<size_t>(parse_number(m_announced[0]).value_or(0));
      m_step_s = parse_number(m_announced[1]).value_or(0) / 1e9;
      m_stolen_in_step_s = std::min(
          stolen_s + (std::exchange(m_steps, steps) == steps ? m_stolen_in_step_s : 0), m_step_s);
      return;
    }
    m_launch.finished = m_child.finish();
    m_launch.finished.wall_s = m_granted_s;
    m_launch.finished.err =
        replace_pattern(m_launch.finished.err, ABLAB_PAUSE_LINE "[\\d ]+\n", "");
    m_done = true;
  }

  /// The time that this turn lost to other processes. The program's threads wait for each other, so
  /// the most delayed thread decides. Time lost to the program's own threads is not counted.
  double stolen_from(double turn_s) {
    const auto before = std::exchange(m_threads, read_thread_times(m_child.id()));
    double stolen_s = 0;
    double running_s = 0;
    for (const auto& [id, times] : m_threads) {
      const ThreadTimes used = times.since(before.contains(id) ? before.at(id) : ThreadTimes{});
      running_s += used.running_s;
      const bool never_slept = before.contains(id) && used.yields == 1;
      stolen_s = std::max(stolen_s, never_slept ? turn_s - used.running_s : used.waiting_s);
    }
    const auto cpus = static_cast<double>(std::max<size_t>(m_sliced.command.cpus.size(), 1));
    return std::clamp(turn_s - running_s / cpus, 0.0, stolen_s);
  }

  const TimeSlicedCommand& m_sliced;
  double m_duration;
  double m_lag_s;
  bool m_only_cpus_work;
  Descriptor m_turn_file;
  /// The two numbers from the pause line that ended this turn.
  Strings m_announced;
  Child m_child;
  std::map<std::string, ThreadTimes> m_threads;
  TimedLaunch m_launch;
  size_t m_steps = 0;
  double m_step_s = 0;
  double m_stolen_in_step_s = 0;
  double m_granted_s = 0;
  bool m_done = false;
};

}  // namespace

std::vector<TimedLaunch> take_steps(const std::vector<TimeSlicedCommand>& commands,
                                    bool only_cpus_work) {
  const RealTimePriority priority;
  const double shortest_s = std::ranges::min(commands, {}, &TimeSlicedCommand::slice_s).slice_s;
  std::deque<Stepper> steppers;
  std::vector<Stepper*> queue;
  for (const TimeSlicedCommand& sliced : commands) {
    const double lag_s = k_lead_s * static_cast<double>(steppers.size());
    queue.push_back(
        &steppers.emplace_back(sliced, sliced.slice_s / shortest_s, lag_s, only_cpus_work));
  }
  // Load all arms at once, so that their pages are mixed in physical memory. Regions of memory
  // differ in speed by a few percent, and loading one by one would favour the same arm every time.
  for (Stepper& stepper : steppers) {
    stepper.load(steppers.size());
    if (stepper.failed()) {
      break;
    }
  }
  while (!std::ranges::all_of(steppers, &Stepper::done) &&
         std::ranges::none_of(steppers, &Stepper::failed)) {
    std::ranges::sort(queue, {}, &Stepper::position);
    queue.at(0)->overtake(*queue.at(1));
  }
  return transformed(steppers, &Stepper::launch);
}

}  // namespace ablab
