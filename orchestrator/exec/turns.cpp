#include "exec/turns.hpp"

#include <bit>
#include <cmath>
#include <deque>
#include <optional>

#include "exec/real_time.hpp"
#include "exec/thread_times.hpp"

namespace ablab {
namespace {

class Runner {
public:
  Runner(const TimeSlicedCommand& sliced, MarkTest is_mark)
      : m_sliced(sliced), m_is_mark(is_mark) {}

  bool done() const { return m_done; }
  bool failed() const { return !m_launch.finished.ok(); }
  const TimedLaunch& launch() const { return m_launch; }

  void run_to_first_mark() {
    grant(k_no_timeout, [this] { return !m_launch.timeline.marks_s.empty(); });
  }

  /// Runs this arm's share of one round, split into turns about as long as `shortest_slice_s`. Each
  /// pause costs a little time, so turns of equal length slow all arms equally.
  void take_slice(double scale, double shortest_slice_s) {
    const long turns = std::lround(m_sliced.slice_s / shortest_slice_s);
    for (long turn = 0; turn < turns && !m_done; ++turn) {
      // If a turn runs over, the excess is taken off the next turn, which keeps the arms level.
      m_credit_s += scale * m_sliced.slice_s / static_cast<double>(turns);
      if (m_credit_s > 0) {
        m_credit_s -= grant(m_credit_s, [] { return false; });
      }
    }
  }

private:
  double grant(double length_s, const std::function<bool()>& ends_early) {
    double start_s = now_s();
    m_turn_end_s = k_no_timeout;
    if (m_child) {
      m_child->resume();
    } else {
      const LineHandler note_mark = [this](Stream stream, std::string_view line) {
        if (stream == Stream::err && m_is_mark(line)) {
          m_launch.timeline.marks_s.push_back(std::min(now_s(), m_turn_end_s));
        }
      };
      m_child.emplace(m_sliced.command, m_is_mark != nullptr ? note_mark : nullptr);
      start_s = m_child->start_s();
    }
    const double time_left_s = m_sliced.command.timeout_s - m_granted_s;
    const double deadline_s = start_s + std::min(length_s, time_left_s);

    bool alive = true;
    do {
      alive = m_child->poll(deadline_s);
    } while (alive && now_s() < deadline_s && !ends_early());
    m_child->pause();
    m_turn_end_s = now_s();
    m_child->drain();

    const double stolen_s = stolen_from(m_turn_end_s - start_s);
    const double used_s = m_turn_end_s - start_s - stolen_s;
    m_launch.timeline.turns.push_back({start_s, m_turn_end_s, stolen_s});
    m_granted_s += used_s;
    if (m_is_mark == nullptr && alive && is_reading_clock(m_child->id())) {
      ++m_launch.timeline.pauses_in_clock;
    }
    // Searching for processes that left the group is slow, so do it only after turns 1, 2, 4, 8...
    // and at the end. Skip it for test-backend-ops (the only user of m_is_mark), which never forks.
    if (m_is_mark == nullptr && (!alive || std::has_single_bit(m_launch.timeline.turns.size()))) {
      m_has_strays |= m_child->has_strays();
    }
    if (!alive || m_turn_end_s - start_s >= time_left_s) {
      m_launch.finished = m_child->finish();
      m_launch.finished.wall_s = m_granted_s;
      m_launch.finished.had_strays = m_has_strays;
      m_done = true;
    }
    return used_s;
  }

  /// The time that this turn lost, for example to a hypervisor. A thread that never slept has lost
  /// whatever part of the turn the kernel did not count. Threads wait for each other, so the
  /// largest loss of any thread is returned.
  double stolen_from(double turn_s) {
    const auto before = std::exchange(m_threads, read_thread_times(m_child->id()));
    double stolen_s = 0;
    for (const auto& [id, times] : m_threads) {
      const auto earlier = before.find(id);
      // Exactly one yield means that the thread never slept, as the pause itself counts as one.
      if (earlier != before.end() && times.since(earlier->second).yields == 1) {
        stolen_s = std::max(stolen_s, turn_s - times.since(earlier->second).runnable_s());
      }
    }
    return stolen_s;
  }

  const TimeSlicedCommand& m_sliced;
  std::map<std::string, ThreadTimes> m_threads;
  MarkTest m_is_mark;
  TimedLaunch m_launch;
  std::optional<Child> m_child;
  double m_granted_s = 0;
  double m_credit_s = 0;
  double m_turn_end_s = k_no_timeout;
  bool m_done = false;
  bool m_has_strays = false;
};

}  // namespace

std::vector<TimedLaunch> take_turns(const std::vector<TimeSlicedCommand>& commands,
                                    MarkTest is_mark, Random random) {
  const RealTimePriority priority;
  std::deque<Runner> runners;
  for (const TimeSlicedCommand& sliced : commands) {
    runners.emplace_back(sliced, is_mark);
    if (is_mark != nullptr) {
      runners.back().run_to_first_mark();
    }
  }

  const double shortest_slice_s =
      std::ranges::min(commands, {}, &TimeSlicedCommand::slice_s).slice_s;
  while (!std::ranges::all_of(runners, &Runner::done) &&
         std::ranges::none_of(runners, &Runner::failed)) {
    // Randomise the turns' length and order, so a periodic disturbance does not always hit one arm.
    const double scale = 0.5 + random.uniform();
    for (const size_t next : random.permutation(runners.size())) {
      runners[next].take_slice(scale, shortest_slice_s);
    }
  }

  return transformed(runners, &Runner::launch);
}

}  // namespace ablab
