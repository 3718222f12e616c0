#include "support/ssh_hosts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>

#include "exec/http.hpp"

namespace ablab::test {

SshHosts::SshHosts(Sandbox& box) : m_box(box) {
  fs::permissions(box.path(), fs::perms::others_exec, fs::perm_options::add);
  box.write_script("ssh/bin/ssh",
                   fmt::format(R"(exec {} -F '{}' "$@")", find_program("ssh").value().string(),
                               box.path("ssh/config").string()));
  box.write_script("ssh/line", R"sh(cd "$(dirname "$0")"
time=$(head -n 1 "cuts-$1")
sed -i 1d "cuts-$1"
exec timeout "${time:-0}" bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"; cat <&3 & cat >&3' "$2")sh");
  box.environment["PATH"] = box.path("ssh/bin").string() + ":" + box.environment["PATH"];
  box.run_program({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "ssh/key"});
  start("alpha", 61001);
  start("beta", 61002);
}

SshHosts::~SshHosts() {
  for (const int id : jobs()) {
    kill(id, SIGKILL);
  }
}

void SshHosts::start(const std::string& host, int user) {
  const std::string own = "hosts/" + host;
  const std::string folder = m_box.path(own).string();
  const int port = free_port();
  cut_after(host, {});
  append_file(m_box.path("ssh/config"), fmt::format(R"(Host {0}
  User {0}-user
  IdentityFile {1}/key
  ProxyCommand {1}/line {0} {2}
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
  LogLevel ERROR
)",
                                                    host, m_box.path("ssh").string(), port));
  m_box.write(own + "/passwd",
              fmt::format("{0}-user:*:{1}:{1}::{2}/home:/bin/sh\n", host,
                          geteuid() == 0 ? static_cast<uid_t>(user) : geteuid(), folder));
  m_box.write(own + "/home/.ssh/authorized_keys", m_box.read("ssh/key.pub"));
  fs::copy_file(m_box.path("ssh/key"), folder + "/key");
  fs::create_directories(home(host) / ".local/ablab/bin");
  fs::copy_file(ABLAB_PROGRAM, home(host) / ".local/ablab/bin/ablab");
  fs::create_directories(folder + "/path");
  for (const std::string& tool :
       split_words("sh env cat git cmake ninja cc c++ as ld ldd objdump bwrap wc sleep")) {
    fs::create_symlink(find_program(tool).value(), fs::path(folder) / "path" / tool);
  }
  m_box.write(own + "/config", fmt::format(R"(ListenAddress 127.0.0.1:{1}
HostKey {0}/key
PidFile none
StrictModes no
SetEnv PATH={0}/path ABLAB_LOCK={0}/lock
)",
                                           folder, port));

  // The account exists only in the daemon's own view of /etc/passwd.
  Strings words{"bwrap", "--dev-bind", "/", "/", "--ro-bind", folder + "/passwd", "/etc/passwd"};
  append(words, as_owner_of(folder, user));
  append(words, {"/usr/sbin/sshd", "-D", "-f", folder + "/config", "-E", folder + "/log"});
  m_daemons.emplace_back(m_box.command(words), LineHandler());
  if (!eventually([&] { return m_box.run_program({"ssh", host, "true"}).code == 0; })) {
    throw std::runtime_error("sshd did not start:\n" + try_read_file(folder + "/log").value_or("") +
                             m_daemons.back().finish().err);
  }
}

void SshHosts::cut_after(const std::string& host, const std::vector<double>& times_s) const {
  m_box.write("ssh/cuts-" + host, fmt::format("{:.3f}\n", fmt::join(times_s, "\n")));
}

std::vector<int> SshHosts::jobs() const {
  return processes_with(std::string("--workdir") + '\0' + m_box.path("hosts").string());
}

}  // namespace ablab::test
