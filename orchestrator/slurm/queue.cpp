#include "slurm/queue.hpp"

#include <fmt/format.h>

#include "exec/process.hpp"

namespace ablab::slurm {
namespace {

/// A job must be a script. This one never changes, and its words reach no shell as code.
constexpr const char* k_script = "#!/bin/sh\nexec \"$@\" >>job.log 2>&1\n";

/// Partition, account and time limit come from SBATCH_ variables. Those of a job that ablab itself
/// runs in stay behind.
std::string call(Strings argv, Environment environment = {}) {
  // Only sbatch reads this variable, and the others would look on the local cluster.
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
  Strings names;
  std::ranges::transform(jobs, std::back_inserter(names), &Job::name);
  const std::string listing = call({"squeue", "--noheader", "--all", "--states=all", "--sort=i",
                                    "--format=%j %T %R", "--name=" + join(names, ",")});
  std::map<std::string, State> states;
  for (const Strings& line : search_all(listing, R"(^(\S+) (\S+) ?(.*)$)")) {
    states[line[1]] = {line[2], line[3]};
  }
  return states;
}

void cancel(const Job& job) {
  call({"scancel", "--name=" + job.name});
}

}  // namespace ablab::slurm
