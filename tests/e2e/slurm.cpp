// Runs on a real Slurm with two nodes.
#include <fmt/format.h>

#include <csignal>

#include "support/cluster.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Its benchmark counts its launches on each machine class, and there waits at the seventh while
/// the file hold-CLASS exists, or fails if fail-CLASS does.
class ClusterSubject : public Subject {
public:
  ClusterSubject() {
    publish();
    write_script("bench", R"script(cd "$(dirname "$0")"
class=$(grep -o 'machines/[a-z]*' <<< "$1" | cut -d/ -f2)
echo >> "count-$class"
if (($(wc -l < "count-$class") >= 7)); then
  [[ ! -e fail-$class ]] || exit 1
  while [[ -e hold-$class ]]; do sleep 0.05; done
fi
cat "$1")script");
    edit("e.yaml", "[cat,", "[./bench,");
    append_file(path("e.yaml"), "measure: {max_pairs: 6}\n");
  }

  Strings argv(const Strings& more = {}) const {
    Strings all{ABLAB_PROGRAM, "run", "e.yaml", "--slurm", "alpha,beta", "--format=json"};
    append(all, more);
    return all;
  }

  size_t launches(const std::string& machine) const {
    return try_read_file(path("count-" + machine)).value_or("").size();
  }
};

ProcessResult wait_for(Child& child) {
  eventually([&] { return !child.poll(now_s() + 0.1); });
  return child.finish();
}

void check_whole(const Json& results) {
  REQUIRE(results.size() == 2);
  CHECK(results[0]["name"] == "e on alpha");
  CHECK(results[1]["name"] == "e on beta");
  for (const Json& result : results) {
    CHECK(result["status"] == "complete");
    CHECK(result["rows"][0]["delta"].get<double>() == Approx(0.2));
    CHECK(result["rows"][0]["pairs"] == 6);
  }
}

}  // namespace

TEST_CASE("Slurm jobs need no upstream and a requeued one keeps its samples") {
  ClusterSubject subject;
  const Cluster cluster(subject);
  const Json plan = subject.call("plan").json();
  cluster.control({"update", "PartitionName=all", "State=DOWN"});
  subject.write("hold-beta", "");
  Child ablab(subject.command(subject.argv()), {});
  REQUIRE(eventually([&] { return cluster.states() == Strings{"PENDING", "PENDING"}; }));
  CHECK(search_all(subject.run_program({"scontrol", "show", "jobs"}).out, "OverSubscribe=NO")
            .size() == 2);
  for (const char* gone : {"upstream", "origin.git", "faster.patch", "cache/ablab/clones"}) {
    fs::remove_all(subject.path(gone));
  }
  cluster.control({"update", "PartitionName=all", "State=UP"});

  REQUIRE(eventually([&] { return subject.launches("beta") == 7; }));
  cluster.control({"requeue", "2"});
  REQUIRE(eventually([&] { return cluster.states().at(1) == "PENDING"; }));
  fs::remove(subject.path("hold-beta"));

  const ProcessResult finished = wait_for(ablab);
  INFO(finished.err);
  REQUIRE(finished.ok());
  const Json results = Json::parse(finished.out);
  check_whole(results);
  // The launch that was cut short, and a second trace and warm-up of each arm.
  CHECK(subject.launches("beta") == subject.launches("alpha") + 5);
  CHECK(results[1]["pins"] == plan["pins"]);
  CHECK(results[1]["arms"][1]["commit"] == plan["arms"][1]["commit"]);
  check_mentions(finished.err, {"alpha: pending", "beta: completed"});
  const std::string folder = search(finished.err, "joint report is in (.*)").at(1);
  check_mentions(subject.read(folder + "/report.md"),
                 {"Side by side", "-e-on-alpha", "-e-on-beta", "+rate=120"});

  // Results that were copied by hand merge the same way.
  const Sandbox elsewhere;
  for (const Json& result : results) {
    fs::copy(subject.path(result["path"]), elsewhere.path(result["name"]),
             fs::copy_options::recursive);
  }
  CHECK(elsewhere.ablab({"report", "e on alpha", "e on beta", "--format=markdown"}).out ==
        subject.read(folder + "/report.md"));
}

TEST_CASE("a failed Slurm job costs no other and Ctrl-C cancels and both resume", "[slow]") {
  ClusterSubject subject;
  const Cluster cluster(subject);
  subject.write("fail-beta", "");
  const Reply failed = subject.run_program(subject.argv());
  CHECK(failed.code == 1);
  check_mentions(failed.err,
                 {"the job for 'beta' did not finish", "exit status 1", "job.log", "--resume"});
  CHECK(failed.json()[0]["status"] == "complete");
  CHECK(failed.json()[1]["status"] == "partial");

  fs::rename(subject.path("fail-beta"), subject.path("hold-beta"));
  {
    // A killed ablab leaves its job running, and the next one takes it over.
    Child killed(subject.command(subject.argv({"--resume"})), {});
    REQUIRE(eventually([&] { return subject.launches("beta") == 13; }));
    kill(killed.id(), SIGKILL);
  }
  bool watching = false;
  Child interrupted(subject.command(subject.argv({"--resume"})),
                    [&](Stream /*stream*/, std::string_view line) {
                      watching |= has_text(line, "beta: running");
                    });
  REQUIRE(eventually([&] { return interrupted.poll(0) && watching; }));
  kill(interrupted.id(), SIGINT);
  CHECK(wait_for(interrupted).failure == "exit status 130");
  CHECK(eventually([&] {
    return cluster.states() == Strings{"COMPLETED", "FAILED", "CANCELLED"};
  }));
  CHECK(eventually([&] { return processes_with(subject.path("bench").string()).empty(); }));

  fs::remove(subject.path("hold-beta"));
  CHECK(subject.run_program(subject.argv({"--resume", "--set", "measure.seed=2"})).code == 3);
  const Reply resumed = subject.run_program(subject.argv({"--resume"}));
  check_whole(resumed.json());
  CHECK(resumed.json()[1]["id"] == failed.json()[1]["id"]);
  // The finished results do not hide that the jobs with more time have failed.
  fs::remove_all(subject.path(search(resumed.err, "joint report is in (.*)").at(1) + "/sources"));
  CHECK(subject.run_program(subject.argv({"--resume", "--set", "measure.budget=1h"})).code == 1);

  cluster.control({"update", "PartitionName=all", "State=DOWN"});
  const Reply unknown = subject.call("run", {"--slurm", "alpha,gamma"});
  CHECK(unknown.code == 1);
  check_mentions(unknown.err, {"'gamma'", "sinfo"});
  CHECK(cluster.states().back() == "CANCELLED");
  CHECK(subject.call("run", {"--slurm", "a; reboot"}).code == 2);
}

TEST_CASE("a job on another cluster is waited for there") {
  Subject subject;
  subject.environment["PATH"] = subject.path("bin").string() + ":" + subject.environment["PATH"];
  subject.environment["SBATCH_CLUSTERS"] = "far";
  // Several real clusters would need Slurm's database. This job runs when it is first asked about.
  subject.write_script("bin/sbatch", R"sh(cd "$(dirname "$0")"
[[ $* =~ --job-name=([^ ]+) ]] && echo "${BASH_REMATCH[1]}" > name
while [[ $1 == --* ]]; do shift; done
{ export -p; printf '%q ' sh "$@"; } > job
echo '1;far')sh");
  subject.write_script("bin/squeue", R"sh(cd "$(dirname "$0")"
[[ $* == *--clusters=far* && -e job ]] || exit 0
bash job
printf 'CLUSTER: far\n%s COMPLETED n1\n' "$(cat name)")sh");
  const Reply reply = subject.call("run", {"--slurm", "alpha"});
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.json()[0]["status"] == "complete");
}

}  // namespace ablab::test
