#include "planner/timing.hpp"

#include <algorithm>

namespace ablab {

std::vector<double> granted_times(const Timeline& timeline, const std::vector<double>& spans_s) {
  std::vector<double> times(spans_s.size());
  // marks_s holds the time at which each repetition was seen to start, which a pause can delay.
  // Work backwards, and move a start earlier if its repetition would overlap the next one.
  double latest_end_s = timeline.turns.back().end_s;
  for (size_t repetition = spans_s.size(); repetition-- > 0;) {
    const double start_s =
        std::min(timeline.marks_s[repetition], latest_end_s - spans_s[repetition]);
    const double end_s = start_s + spans_s[repetition];
    auto turn = std::ranges::upper_bound(timeline.turns, start_s, {}, &Turn::end_s);
    for (; turn != timeline.turns.end() && turn->start_s < end_s; ++turn) {
      const double overlap_s = std::min(turn->end_s, end_s) - std::max(turn->start_s, start_s);
      times[repetition] += overlap_s * (1 - turn->stolen_s / (turn->end_s - turn->start_s));
    }
    latest_end_s = start_s;
  }
  return times;
}

}  // namespace ablab
