#include "slurm/queue.hpp"

#include <fmt/format.h>

#include "exec/process.hpp"
#include "platform/signals.hpp"

namespace ablab::slurm {
namespace {

/// sbatch needs a script. This fixed one runs its arguments without parsing them as shell code.
constexpr const char* k_script = "#!/bin/sh\nexec \"$@\" >>job.log 2>&1\n";

/// Runs a Slurm program. It passes on the SBATCH_* variables (partition, account, time limit), but
/// not the SLURM_* variables of a job that ablab itself may be running in.
std::string call(Strings argv, Environment environment = {}) {
  // Only sbatch reads SBATCH_CLUSTERS, so squeue and scancel need it as a flag.
  if (const auto clusters = environment_value("SBATCH_CLUSTERS"); clusters && argv[0] != "sbatch") {
    argv.push_back("--clusters=" + *clusters);
  }
  for (const auto& [name, value] : own_environment()) {
    if (!search(name, R"(\A(PATH|LD_LIBRARY_PATH|SLURM_CONF(_SERVER)?|SBATCH_(?!WAIT\z)\w+)\z)")
             .empty()) {
      environment.try_emplace(name, value);
    }
  }
  const Command command{.argv = argv, .environment = std::move(environment), .timeout_s = 300};
  const ProcessResult finished = run(command);
  if (!finished.ok()) {
    throw OperationError(fmt::format("{} failed: {}\n{}", argv[0], finished.failure,
                                     indented_tail(finished.err, 5)));
  }
  return finished.out;
}

/// Polls often at first, for short jobs, and then less often, to spare the shared controller.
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

bool State::is_over() const {
  return contains(split_words("COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL "
                              "DEADLINE OUT_OF_MEMORY REVOKED"),
                  name);
}

std::string submit(const Job& job) {
  write_file(job.folder / "job.sh", k_script);
  Strings argv{"sbatch",
               "--parsable",
               "--exclusive",
               "--nodes=1",
               "--requeue",
               "--export=ALL",
               "--output=/dev/null",
               "--job-name=" + job.name,
               "--constraint=" + job.constraint,
               "--chdir=" + job.folder.string(),
               (job.folder / "job.sh").string()};
  append(argv, job.argv);
  return trim(call(argv, job.environment));
}

std::map<std::string, State> states_of(const std::vector<Job>& jobs) {
  const Strings names = transformed(jobs, &Job::name);
  const std::string listing = call({"squeue", "--noheader", "--all", "--states=all", "--sort=i",
                                    "--format=%j %T %R", "--name=" + join(names, ",")});
  std::map<std::string, State> states;
  for (const Strings& line : search_all(listing, R"(^(\S+) (\S+) ?(.*)$)")) {
    states[line[1]] = {line[2], line[3]};
  }
  return states;
}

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
        call({"scancel", "--name=" + job.name});
      } catch (const OperationError& error) {
        observer.warn(fmt::format("{} Run 'scancel --name={}' yourself.", error.what(), job.name));
      }
    }
  });
}

}  // namespace ablab::slurm
