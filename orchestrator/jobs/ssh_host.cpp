// The part of --ssh that runs on the remote host.
#include <fmt/format.h>

#include "jobs/doctor.hpp"
#include "jobs/ssh.hpp"
#include "pipeline/kinds.hpp"
#include "pipeline/sandboxing.hpp"
#include "platform/daemon.hpp"
#include "platform/lock.hpp"

namespace ablab {
namespace {

/// Names this machine in a job's results. Avoids the real host name, since reports are shared.
std::string machine_label(const std::string& job) {
  return "machine " + job.substr(job.find('-') + 1, 6);
}

class HostedJob {
public:
  HostedJob(const ssh::Message& request, const Workspace& jobs)
      : m_request(request),
        m_workspace{jobs.folder / slug(request.job), jobs.cache, jobs.observer},
        m_daemon(m_workspace.folder) {
    fs::create_directories(m_workspace.folder);
    make_private(m_workspace.folder);
  }

  /// Stores the job's files. Returns why the job cannot run here; empty if it can.
  std::string prepare() const {
    const CacheLock lock = shut_out_other_connections();
    if (m_daemon.is_running()) {
      return {};
    }
    fs::remove(m_workspace.folder / "attempt");
    fs::remove_all(submission());
    for (const auto& [name, file] : m_request.files) {
      ssh::save(file, submission() / name);
    }
    // Git requires a refs/ folder in a repository, and an empty one is not sent.
    fs::create_directories(submission() / "sources/objects.git/refs");
    try {
      return find_problem(experiment());
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void start() const {
    const CacheLock lock = shut_out_other_connections();
    const fs::path attempt = m_workspace.folder / "attempt";
    if (try_read_file(attempt) != m_request.attempt && !m_daemon.is_running() &&
        !has_ended_for_good(experiment(), m_request.job, m_workspace)) {
      m_daemon.start(
          job_argv(submission(), m_request.job, m_workspace.folder, machine_label(m_request.job)));
    }
    write_file(attempt, m_request.attempt);
  }

  void cancel() const {
    const CacheLock lock = shut_out_other_connections();
    // Mark this attempt as started, so that a start request that arrives late does nothing.
    write_file(m_workspace.folder / "attempt", m_request.attempt);
    m_daemon.interrupt();
  }

  void relay_log_to_its_end() const {
    std::string stamp;
    while (m_daemon.is_running()) {
      if (const std::string now = file_stamp(m_daemon.log()); std::exchange(stamp, now) != now) {
        m_workspace.observer.note(
            trim(indented_tail(try_read_file(m_daemon.log()).value_or(""), 1)));
      }
      sleep_s(0.1);
    }
  }

  void collect(ssh::Message& reply) const {
    for (const ResultFolder& result : ResultFolder::list(m_workspace.results())) {
      reply.add_files(result.path(), result.id() + "/");
    }
    reply.files["job.log"] = {try_read_file(m_daemon.log()).value_or("")};
    // Delete the sources to free space. Keep them if a later --resume has taken over the job.
    const CacheLock lock = shut_out_other_connections();
    if (try_read_file(m_workspace.folder / "attempt") == m_request.attempt) {
      fs::remove_all(submission() / "sources");
    }
  }

private:
  fs::path submission() const { return m_workspace.folder / "submission"; }

  /// Locks the job's folder, since the process of a dropped connection may still be working in it.
  CacheLock shut_out_other_connections() const {
    return {m_workspace.folder / "connections", m_workspace.observer};
  }

  Experiment experiment() const {
    return experiment_format().parse({read_file(submission() / "experiment.yaml"),
                                      "experiment.yaml",
                                      {submission(), environment_value("HOME").value_or("/")}});
  }

  static std::string find_problem(const Experiment& experiment) {
    Strings missing;
    for (const ToolCheck& tool : check_tools()) {
      const bool is_for_cmake = tool.name == "cmake" || tool.name == "ninja";
      if (tool.required && tool.version.empty() && std::ranges::any_of(experiment.arms, is_built) &&
          (!is_for_cmake || experiment.build.run.empty())) {
        missing.push_back(tool.name);
      }
    }
    if (!missing.empty()) {
      return fmt::format("it lacks {}. Install that there, on the PATH that ssh's commands get.",
                         join(missing, ", "));
    }
    const std::string obstacle = experiment.sandbox.is_enabled ? sandbox_obstacle() : "";
    return obstacle.empty()
               ? ""
               : obstacle + "\nWith --no-sandbox, the code runs with your rights there.";
  }

  const ssh::Message& m_request;
  Workspace m_workspace;
  Daemon m_daemon;
};

ssh::Message locate(const Options& places) {
  const fs::path home = environment_value("HOME").value_or("/");
  ssh::Message reply;
  for (const auto& [path, from_home] : places) {
    std::error_code closed;
    reply.places[path] = !from_home.empty() && fs::exists(home / from_home, closed)
                             ? (home / from_home).string()
                             : path;
    if (!fs::exists(reply.places[path], closed)) {
      reply.problem = fmt::format("it lacks {}, which ablab does not send. Copy it there{}.", path,
                                  from_home.empty() ? "" : ", or to ~/" + from_home);
    }
  }
  return reply;
}

}  // namespace

ssh::Message answer(const ssh::Message& request, const Workspace& jobs) {
  if (request.action == ssh::Action::locate) {
    return locate(request.places);
  }
  const HostedJob job(request, jobs);
  ssh::Message reply;
  if (request.action == ssh::Action::prepare) {
    reply.problem = job.prepare();
    return reply;
  }
  if (request.action == ssh::Action::follow) {
    job.start();
  } else {
    job.cancel();
  }
  job.relay_log_to_its_end();
  job.collect(reply);
  return reply;
}

}  // namespace ablab
