#include "support/cluster.hpp"

#include <fmt/format.h>

#include "exec/http.hpp"

namespace ablab::test {

Cluster::Cluster(Sandbox& box) : m_box(box) {
  const std::string folder = box.path("slurm").string();
  box.environment["SLURM_CONF"] = folder + "/slurm.conf";
  box.environment["PATH"] += ":/usr/sbin";
  box.write("slurm/key", std::string(64, 'k'));
  box.write("slurm/slurm.conf",
            fmt::format(R"(ClusterName=test
SlurmctldHost={1}(127.0.0.1)
SlurmUser={2}
SlurmdUser={2}
SlurmctldPort={3}
AuthInfo=socket={0}/munge,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
PlugStackConfig=/dev/null
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={0}/state
SlurmctldPidFile={0}/controller.pid
SlurmctldLogFile={0}/controller.log
SlurmdSpoolDir={0}/%n
SlurmdPidFile={0}/%n.pid
SlurmdLogFile={0}/%n.log
NodeName=n1 NodeHostname={1} NodeAddr=127.0.0.1 Port={4} Feature=alpha
NodeName=n2 NodeHostname={1} NodeAddr=127.0.0.1 Port={5} Feature=beta
PartitionName=all Nodes=ALL Default=YES
)",
                        folder, split(own_private_names().hosts[0], '.')[0],
                        own_private_names().users.back(), free_port(), free_port(), free_port()));

  start({"munged", "--foreground", "--force", "--key-file", folder + "/key", "--socket",
         folder + "/munge", "--pid-file", folder + "/munge.pid", "--seed-file", folder + "/seed"});
  eventually([&] { return fs::exists(folder + "/munge"); });
  start({"slurmctld", "-D"});
  start({"slurmd", "-D", "-N", "n1"});
  start({"slurmd", "-D", "-N", "n2"});
  if (!eventually([&] {
        return box.run_program({"sinfo", "-h", "-o", "%D %t"}).out == "2 idle\n";
      })) {
    throw std::runtime_error("Slurm did not start:\n" + box.read("slurm/daemons.log"));
  }
}

Cluster::~Cluster() {
  // A job would outlive the daemons.
  try {
    m_box.run_program({"scancel", "--partition=all"});
    eventually([&] { return m_box.run_program({"squeue", "-h"}).out.empty(); });
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
}

void Cluster::start(const Strings& words) {
  // Nobody reads their pipes.
  Strings all{"sh", "-c", R"(exec "$@" >> slurm/daemons.log 2>&1)", "sh"};
  append(all, words);
  m_daemons.emplace_front(m_box.command(all), LineHandler());
}

void Cluster::control(const Strings& words) const {
  Strings all{"scontrol"};
  append(all, words);
  if (const Reply reply = m_box.run_program(all); reply.code != 0) {
    throw std::runtime_error(reply.err);
  }
}

Strings Cluster::states() const {
  return split_words(m_box.run_program({"squeue", "-h", "-t", "all", "-S", "i", "-o", "%T"}).out);
}

}  // namespace ablab::test
