#include "jobs/ssh.hpp"

#include <fmt/format.h>

#include "jobs/ssh_inputs.hpp"
#include "platform/signals.hpp"
#include "ssh/calls.hpp"

namespace ablab {
namespace {

class RemoteJobs {
public:
  RemoteJobs(const Submission& submission, const Workspace& workspace)
      : m_submission(submission),
        m_inputs(submission.experiment),
        m_workspace(workspace),
        m_scratch(submission.folder),
        m_attempt(utc_now("%FT%T") + m_scratch.path().filename().string()) {}

  std::string why_unfinished(const std::string& host) const {
    const fs::path log = log_of(host);
    return m_problems.contains(host)
               ? fmt::format("{}: {}", host, m_problems.at(host))
               : fmt::format("{}: the job did not finish\n{}log: {}", host,
                             indented_tail(try_read_file(log).value_or(""), 12), log.string());
  }

  /// Sends the action to each host, except those that have already had a problem.
  void ask(const Strings& hosts, ssh::Action action) {
    if (action == ssh::Action::locate && m_inputs.places().empty()) {
      return;
    }
    std::vector<ssh::Call> calls;
    for (const std::string& host : hosts) {
      if (!m_problems.contains(host)) {
        const ssh::Message request = request_for(host, action);
        write_file(m_scratch.path() / request.job, ssh::encode(request));
        calls.push_back({host, m_scratch.path() / request.job,
                         [this, host](const ssh::Message& reply) { take(reply, host); }});
      }
    }
    ssh::make_calls(calls, m_workspace.observer);
    for (const ssh::Call& call : calls) {
      note_problem(call.host, call.failure.empty() || action < ssh::Action::follow
                                  ? call.failure
                                  : call.failure + "\nIts job may still be running.");
    }
  }

private:
  fs::path log_of(const std::string& host) const {
    return m_submission.folder_for(host) / "job.log";
  }

  ssh::Message request_for(const std::string& host, ssh::Action action) {
    ssh::Message request{.action = action,
                         .job = m_submission.job_on(host),
                         .attempt = m_attempt,
                         .places = m_inputs.places()};
    if (action == ssh::Action::prepare) {
      request.add_files(m_submission.folder / "sources", "sources/");
      request.add_files(m_submission.folder / "patches", "patches/");
      m_inputs.add_to(request, m_places[host]);
      if (fs::exists(m_submission.folder / k_review_file)) {
        request.add_file(m_submission.folder / k_review_file, k_review_file);
      }
    }
    return request;
  }

  void note_problem(const std::string& host, const std::string& problem) {
    if (!problem.empty()) {
      m_problems[host] = problem;
      m_workspace.observer.warn(fmt::format("{}: {}", host, split(problem, '\n')[0]));
    }
  }

  void take(const ssh::Message& reply, const std::string& host) {
    note_problem(host, reply.problem);
    m_places[host].insert(reply.places.begin(), reply.places.end());
    const ScratchFolder arrived(m_scratch.path());
    for (const auto& [name, file] : reply.files) {
      ssh::save(file, name == "job.log" ? log_of(host) : arrived.path() / name);
    }
    flush_file_system(arrived.path());
    for (const ResultFolder& result : ResultFolder::list(arrived.path())) {
      // Overwrite a local result only if it is unfinished and came from this same host.
      const ResultFolder home(m_workspace.results() / result.id());
      if (!fs::exists(home.path()) ||
          (home.has_run() && home.load_run().job == m_submission.job_on(host) &&
           !is_finished(home))) {
        fs::create_directories(home.path());
        fs::copy(result.path(), home.path(),
                 fs::copy_options::recursive | fs::copy_options::overwrite_existing);
        m_workspace.observer.note(fmt::format("{}: brought {} home", host, result.id()));
      }
    }
  }

  const Submission& m_submission;
  RemoteInputs m_inputs;
  /// By host.
  std::map<std::string, Options> m_places;
  const Workspace& m_workspace;
  ScratchFolder m_scratch;
  std::string m_attempt;
  /// By host.
  Options m_problems;
};

}  // namespace

JobResults run_over_ssh(const Experiment& experiment, const Review* review, const Strings& hosts,
                        const Workspace& workspace, Start start) {
  ssh::check_hosts(hosts);
  const Submission submission = prepare_submission(experiment, "ssh", workspace, start);
  if (review != nullptr) {
    store_review(*review, submission.folder);
  }
  RemoteJobs jobs(submission, workspace);
  Strings unfinished = hosts;
  std::erase_if(unfinished, [&](const std::string& host) {
    return has_ended_for_good(experiment, submission.job_on(host), workspace);
  });
  try {
    jobs.ask(unfinished, ssh::Action::locate);
    jobs.ask(unfinished, ssh::Action::prepare);
    jobs.ask(unfinished, ssh::Action::follow);
  } catch (const Interrupted&) {
    workspace.observer.note("ending the jobs; their samples are kept");
    despite_interrupt([&] { jobs.ask(unfinished, ssh::Action::cancel); });
    throw;
  }
  return gather_results(submission, hosts, workspace,
                        [&](const std::string& host) { return jobs.why_unfinished(host); });
}

}  // namespace ablab
