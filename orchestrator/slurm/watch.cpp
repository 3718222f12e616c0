#include "slurm/watch.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "platform/signals.hpp"

namespace ablab::slurm {
namespace {

/// A shared controller should not be asked often, but a short job should not be kept waiting.
void pause_after(double waited_s) {
  const double until_s = now_s() + std::clamp(waited_s / 20, 0.5, 30.0);
  while (now_s() < until_s) {
    sleep_s(0.1);
  }
}

std::string latest_progress(const Job& job) {
  const Strings lines = split(try_read_file(job.log()).value_or(""), '\n');
  return fmt::format("{}: {}", job.constraint, lines.empty() ? "starting" : lines.back());
}

}  // namespace

std::map<std::string, State> watch(const std::vector<Job>& jobs, Observer& observer) {
  std::map<std::string, State> known;
  bool answered = true;
  for (const double start_s = now_s();; pause_after(now_s() - start_s)) {
    std::map<std::string, State> states;
    try {
      states = states_of(jobs);
      answered = true;
    } catch (const OperationError& error) {
      if (std::exchange(answered, false)) {
        observer.warn(
            fmt::format("{} ablab goes on asking; the jobs are not affected.", error.what()));
      }
      continue;
    }
    bool all_over = true;
    Strings progress_lines;
    for (const Job& job : jobs) {
      if (!states.contains(job.name)) {
        continue;
      }
      const State& state = states[job.name];
      if (std::exchange(known[job.name], state).name != state.name) {
        observer.note(fmt::format("{}: {} {}", job.constraint, lower(state.name), state.detail));
      }
      all_over &= state.is_over();
      append(progress_lines, state.name == "RUNNING" ? Strings{latest_progress(job)} : Strings{});
    }
    if (all_over) {
      return states;
    }
    if (!progress_lines.empty()) {
      observer.progress(join(progress_lines, " | "), std::nullopt);
    }
  }
}

void cancel_all(const std::vector<Job>& jobs, Observer& observer) {
  despite_interrupt([&] {
    for (const Job& job : jobs) {
      try {
        cancel(job);
      } catch (const OperationError& error) {
        observer.warn(fmt::format("{} Run 'scancel --name={}' yourself.", error.what(), job.name));
      }
    }
  });
}

}  // namespace ablab::slurm
