#include "ssh/calls.hpp"

#include <fmt/format.h>

#include <deque>

#include "exec/process.hpp"

namespace ablab::ssh {
namespace {

constexpr size_t k_max_hosts = 64;
constexpr int k_max_tries = 4;
/// A connection that lasts this long resets the count of failed tries.
constexpr double k_steady_s = 60;
constexpr int k_connection_failed = 255;

/// The command is fixed, and is wrapped in `sh -c` so that it works under any login shell.
constexpr const char* k_remote_command =
    R"(sh -c 'PATH="$HOME/.local/ablab/bin:$PATH:$HOME/.local/bin" exec ablab host')";

Command ssh_command(const Call& call) {
  // BatchMode forbids prompts, which would stall ssh in the background. -a forwards no agent.
  Strings argv = split_words(
      "ssh -T -a -x -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15 -o "
      "ClearAllForwardings=yes -o RemoteCommand=none --");
  append(argv, {call.host, k_remote_command});
  return {.argv = argv,
          .timeout_s = k_no_timeout,
          .keeps_all_output = true,
          .input = call.request,
          .inherits_environment = true};
}

std::string why_no_reply(const std::string& host, const ProcessResult& finished) {
  const std::string words = indented_tail(finished.err, 3);
  if (finished.exit_code == k_connection_failed) {
    return fmt::format("the connection failed. Check that {} works without asking anything.\n{}",
                       shell_words({"ssh", host, "true"}), words);
  }
  if (!contains(std::vector{2, 126, 127}, finished.exit_code)) {
    return fmt::format("its ablab did not answer ({}).\n{}",
                       finished.ok() ? "the reply is damaged" : finished.failure, words);
  }
  return fmt::format(
      "it has no ablab " ABLAB_VERSION
      ". Make the archive with scripts/archive in ablab's source, on a machine of its "
      "architecture, and put it there:\n  {} < ablab-" ABLAB_VERSION "-linux-{}.tar.gz",
      shell_words({"ssh", host,
                   "mkdir -p .local/ablab && tar -xzf - -C .local/ablab --strip-components=1"}),
      kernel().architecture);
}

class Connection {
public:
  explicit Connection(Call& call) : m_call(call) {}

  bool is_done() const { return m_is_done; }
  std::string status() const { return fmt::format("{}: {}", m_call.host, m_last_line); }

  void advance(Observer& observer) {
    if (m_is_done || now_s() < m_next_try_s) {
      return;
    }
    if (!m_child) {
      m_child.emplace(ssh_command(m_call), [this](Stream stream, std::string_view line) {
        m_last_line = stream == Stream::err ? line : m_last_line;
      });
    }
    m_child->drain();
    if (m_child->poll(0)) {
      return;
    }
    m_tries = now_s() - m_child->start_s() > k_steady_s ? 1 : m_tries + 1;
    const ProcessResult finished = m_child->finish();
    m_child.reset();
    const std::optional<Message> reply = decode(finished.out);
    m_is_done = reply || finished.exit_code != k_connection_failed || m_tries == k_max_tries;
    if (reply) {
      m_call.on_reply(*reply);
    } else if (m_is_done) {
      m_call.failure = trim(why_no_reply(m_call.host, finished));
    } else {
      observer.note(m_call.host + ": the connection failed; trying again");
      m_next_try_s = now_s() + 0.25 * m_tries * m_tries;
    }
  }

private:
  Call& m_call;
  std::optional<Child> m_child;
  std::string m_last_line = "connecting";
  int m_tries = 0;
  double m_next_try_s = 0;
  bool m_is_done = false;
};

}  // namespace

void check_hosts(const Strings& hosts) {
  for (const std::string& host : hosts) {
    if (search(host, R"(\A[\w\[][\w.@:%/+\[\]-]*\z)").empty() ||
        std::ranges::count(hosts, host) > 1 || hosts.size() > k_max_hosts) {
      throw InputError(printable(
          fmt::format("--ssh cannot take '{}'. Name up to {} hosts, each once and as ssh takes it, "
                      "as in --ssh desk,me@10.0.0.2. Options go in ~/.ssh/config.",
                      host, k_max_hosts)));
    }
  }
  if (!find_program("ssh")) {
    throw OperationError("--ssh needs ssh, which is not on PATH. Install OpenSSH's client.");
  }
}

void make_calls(std::vector<Call>& calls, Observer& observer) {
  std::deque<Connection> connections(calls.begin(), calls.end());
  while (!std::ranges::all_of(connections, &Connection::is_done)) {
    Strings lines;
    for (Connection& connection : connections) {
      connection.advance(observer);
      append(lines, connection.is_done() ? Strings{} : Strings{connection.status()});
    }
    if (!lines.empty()) {
      observer.progress(join(lines, " | "), std::nullopt);
      sleep_s(0.01);
    }
  }
}

}  // namespace ablab::ssh
