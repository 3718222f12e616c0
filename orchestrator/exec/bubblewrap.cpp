#include "exec/bubblewrap.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "exec/spawn.hpp"
#include "platform/system_calls.hpp"

namespace ablab {
namespace {

SandboxRules rules_of(const Command& command) {
  SandboxRules rules = command.sandbox.value_or(SandboxRules{});
  rules.writable.push_back(command.folder);
  return rules;
}

std::pair<Descriptor, Descriptor> connected_sockets() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot make a socket");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Sends a byte, and returns the id of the process that sends it back; 0 if none does.
int echoing_process(int socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &yes, sizeof(yes));
  char byte = '\n';
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  ucred sender{};
  if (send(socket, &byte, 1, MSG_NOSIGNAL) == 1 && recvmsg(socket, &message, 0) == 1 &&
      message.msg_controllen > 0) {
    std::memcpy(&sender, CMSG_DATA(reinterpret_cast<cmsghdr*>(control.data())), sizeof(sender));
  }
  return sender.pid;
}

ino_t inode_of(const Descriptor& file) {
  struct stat status {};
  fstat(file.number(), &status);
  return status.st_ino;
}

/// Like fork(), but with clone flags.
int clone_process(int flags) {
  return static_cast<int>(syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

/// The user's shell may have left descriptors open, which some versions of Boost.Process pass on.
void close_files_on_exec() {
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    if (const int number = std::stoi(entry.path().filename()); number > STDERR_FILENO) {
      fcntl(number, F_SETFD, FD_CLOEXEC);
    }
  }
}

bool leave_terminal() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC));
  return terminal.number() < 0 || ioctl(terminal.number(), TIOCNOTTY) == 0;
}

/// Joining a user namespace grants every capability in it, so they must be dropped again.
bool drop_privileges() {
  syscall(SYS_keyctl, k_keyctl_join_session_keyring, nullptr);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_capset, &header, none.data()) == 0;
}

}  // namespace

Bubblewrap::Bubblewrap(const Command& command) : m_view(rules_of(command)) {
  Strings argv = split_words("bwrap --unshare-all --unshare-user --cap-drop ALL --die-with-parent");
  append(argv,
         command.sandbox && command.sandbox->has_network ? Strings{"--share-net"} : Strings{});
  append(argv, m_view.mount_options());
  append(argv, {"--new-session", "--chdir", "/", "--", "/usr/bin/env", "cat"});

  close_files_on_exec();
  const Descriptor errors(memfd_create("bwrap", MFD_CLOEXEC));
  auto [own_end, other_end] = connected_sockets();
  m_lifeline = std::move(own_end);
  const std::string path = environment_value("PATH").value_or("") + ":/usr/bin:/bin";
  m_pid = spawn({.argv = argv, .environment = {{"PATH", path}}},
                {other_end.number(), other_end.number(), errors.number()});
  other_end = Descriptor();
  const int holder = echoing_process(m_lifeline.number());
  if (holder == 0) {
    waitpid(m_pid, nullptr, 0);
    throw OperationError(
        fmt::format("the sandbox did not start: {}",
                    trim(read_file(fmt::format("/proc/self/fd/{}", errors.number())))));
  }
  open_namespaces(holder);
}

void Bubblewrap::open_namespaces(int holder) {
  const auto open_of = [](const std::string& process, const std::string& name) {
    Descriptor file(
        open(fmt::format("/proc/{}/ns/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC));
    if (file.number() < 0) {
      throw_system_error("cannot enter the sandbox");
    }
    return file;
  };
  const std::string id = std::to_string(holder);
  // First join the user namespace that owns the others, which gives the right to join them. Ask the
  // kernel for that owner: without root, `holder` is in a second, nested user namespace.
  m_namespaces.emplace_back("user", ioctl(open_of(id, "mnt").number(), NS_GET_USERNS));
  for (const std::string& name : split_words("net ipc uts pid mnt user")) {
    Descriptor file = open_of(id, name);
    if (inode_of(file) != inode_of(open_of("self", name)) &&
        inode_of(file) != inode_of(m_namespaces[0].second)) {
      m_namespaces.emplace_back(name, std::move(file));
    }
  }
  const Strings parent = search(read_file(fmt::format("/proc/{}/status", id)), R"(^PPid:\s*(\d+))");
  m_init = Descriptor(static_cast<int>(syscall(k_sys_pidfd_open, std::stoi(parent.at(1)), 0)));
}

Bubblewrap::~Bubblewrap() {
  try {
    stop();
  } catch (const std::exception&) {
    // stop() can fail here only while another error is in flight, and that one matters more.
  }
}

bool Bubblewrap::join(bool only_network) const {
  return std::ranges::all_of(m_namespaces, [&](const auto& space) {
    return (only_network && space.first != "user" && space.first != "net") ||
           setns(space.second.number(), 0) == 0;
  });
}

Bubblewrap::Started Bubblewrap::start(Command command, const std::array<int, 3>& streams) const {
  const fs::path input = fs::read_symlink(fmt::format("/proc/self/fd/{}", streams[0]));
  if (!is_inside(command.input, "/dev") && !m_view.shows(input)) {
    throw Refusal(printable(
        fmt::format("the input {} now leads to {}, which the sandbox does not show. Restore it.",
                    command.input.string(), input.string())));
  }
  // Tools from 'pip install --user' must still find their packages in the real home folder.
  command.environment.try_emplace("PYTHONUSERBASE",
                                  environment_value("HOME").value_or("") + "/.local");
  command.environment["HOME"] = k_sandbox_home;
  // Mesa ignores HOME. Without this variable, it would recompile its shaders at every launch.
  command.environment["XDG_CACHE_HOME"] = std::string(k_sandbox_home) + "/.cache";
  command.environment["TMPDIR"] = "/tmp";
  // The new process inherits no descriptor, so it reports its id and start time in shared memory.
  void* shared =
      mmap(nullptr, sizeof(Started), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) {
    throw_system_error("cannot enter the sandbox");
  }
  const std::shared_ptr<Started> started(new (shared) Started,
                                         [](Started* page) { munmap(page, sizeof(Started)); });
  // Joining a PID namespace affects only later children, so a go-between joins and then forks.
  const int go_between = spawn(command, streams, [&] {
    if (!leave_terminal() || !join(false) || !drop_privileges()) {
      return false;
    }
    const int id = clone_process(CLONE_PARENT);
    if (id > 0) {
      started->id = id;
      _exit(0);
    }
    started->at_s = now_s();
    return id == 0;
  });
  waitpid(go_between, nullptr, 0);
  return *started;
}

void Bubblewrap::move_inside(int socket) const {
  const int helper = clone_process(CLONE_FILES);
  if (helper == 0) {
    const int inner = join(true) ? ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    _exit(inner >= 0 && dup3(inner, socket, O_CLOEXEC) >= 0 && close(inner) == 0 ? 0 : errno);
  }
  if (int status = 0; helper < 0 || waitpid(helper, &status, 0) < 0 || status != 0) {
    errno = status != 0 ? WEXITSTATUS(status) : errno;
    throw_system_error("cannot reach the sandbox's network");
  }
}

void Bubblewrap::reap_children_inside() const {
  const auto pids =
      std::ranges::find(m_namespaces, "pid", [](const auto& one) { return one.first; });
  for (std::error_code gone; const auto& entry : fs::directory_iterator("/proc", gone)) {
    const std::string id = entry.path().filename().string();
    if (is_digits(id) &&
        inode_of(Descriptor(open((entry.path() / "ns/pid").c_str(), O_RDONLY | O_CLOEXEC))) ==
            inode_of(pids->second)) {
      waitpid(std::stoi(id), nullptr, WNOHANG | __WALL);
    }
  }
}

std::vector<fs::path> Bubblewrap::stop() {
  constexpr int k_patience_ms = 10;
  if (m_pid == 0) {
    return {};
  }
  syscall(k_sys_pidfd_send_signal, m_init.number(), SIGKILL, nullptr, 0);
  pollfd ended{m_init.number(), POLLIN, 0};
  while (m_init.number() >= 0 && poll(&ended, 1, k_patience_ms) <= 0) {
    reap_children_inside();
  }
  kill(m_pid, SIGKILL);
  waitpid(std::exchange(m_pid, 0), nullptr, 0);
  return m_view.remove_escaping_links();
}

}  // namespace ablab
