#pragma once

#include <list>

#include "support/sandbox.hpp"

namespace ablab::test {

/// Two real sshds on the loopback address, as the hosts alpha and beta of the sandbox's ssh. Each
/// has a user, a home folder and an ablab of its own, and the programs in hosts/NAME/path.
class SshHosts {
public:
  explicit SshHosts(Sandbox& box);
  SshHosts(const SshHosts&) = delete;
  SshHosts& operator=(const SshHosts&) = delete;
  ~SshHosts();

  fs::path home(const std::string& host) const { return m_box.path("hosts/" + host + "/home"); }
  /// The host's next connections are cut after these times.
  void cut_after(const std::string& host, const std::vector<double>& times_s) const;
  /// The ids of the jobs' processes.
  std::vector<int> jobs() const;

private:
  void start(const std::string& host, int user);

  Sandbox& m_box;
  std::list<Child> m_daemons;
};

}  // namespace ablab::test
