#include "jobs/ssh.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "pipeline/inputs.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"
#include "ssh/calls.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_sent_input_bytes = uint64_t{64} << 20U;

/// The small files beside the experiment that its commands name travel with it.
void enclose_inputs(Experiment& experiment, const fs::path& submission) {
  const fs::path folder = experiment.folder;
  fs::remove_all(submission / "inputs");
  for_each_launch_text(experiment, [&](std::string& text) {
    for (const fs::path& path : paths_in(text)) {
      if (folder.has_relative_path() && is_inside(path, folder) && !is_inside(submission, path) &&
          disk_usage(path) <= k_max_sent_input_bytes) {
        const fs::path copy = "inputs" / path.lexically_normal().lexically_relative(folder);
        fs::create_directories(submission / copy.parent_path());
        fs::copy(path, submission / copy,
                 fs::copy_options::recursive | fs::copy_options::skip_existing);
        text = replace_all(text, path.string(), "{experiment}/" + copy.string());
      }
    }
  });
}

/// Models and programs are too large to send, and home folders have other names elsewhere.
void make_relative_to_home(Experiment& experiment) {
  const auto shorten =
      [home = fs::path(environment_value("HOME").value_or("/nonexistent"))](auto& path) {
        if (is_inside(path, home)) {
          path = ("~" / fs::path(path).lexically_relative(home)).string();
        }
      };
  std::ranges::for_each(experiment.bench.models, shorten);
  std::ranges::for_each(experiment.bench.cells, shorten, &CellSpec::model);
  std::ranges::for_each(experiment.sandbox.read, shorten);
  std::ranges::for_each(experiment.arms, shorten, &ArmSpec::prebuilt);
}

class RemoteJobs {
public:
  RemoteJobs(fs::path submission, const Workspace& workspace)
      : m_submission(std::move(submission)),
        m_workspace(workspace),
        m_scratch(m_submission),
        m_attempt(utc_now("%FT%T") + m_scratch.path().filename().string()) {}

  std::string job_on(const std::string& host) const {
    return "ablab-" + short_id(hash_parts({m_submission.string(), host}));
  }
  fs::path log_of(const std::string& host) const {
    return job_folder(m_submission, host) / "job.log";
  }
  /// By host.
  const Options& problems() const { return m_problems; }

  /// Leaves out the hosts that have had a problem.
  void ask(const Strings& hosts, ssh::Action action) {
    ssh::Message request{.action = action, .attempt = m_attempt};
    if (action == ssh::Action::prepare) {
      for (const std::string& part : split_words("sources patches inputs")) {
        request.add_files(m_submission / part, part + "/");
      }
      for (const char* name : {"experiment.yaml", k_review_file}) {
        if (const auto text = try_read_file(m_submission / name)) {
          request.files[name] = {*text};
        }
      }
    }
    std::vector<ssh::Call> calls;
    for (const std::string& host : hosts) {
      if (!m_problems.contains(host)) {
        request.job = job_on(host);
        write_file(m_scratch.path() / request.job, ssh::encode(request));
        calls.push_back({host, m_scratch.path() / request.job,
                         [this, host](const ssh::Message& reply) { take(reply, host); }});
      }
    }
    ssh::make_calls(calls, m_workspace.observer);
    for (const ssh::Call& call : calls) {
      note_problem(call.host, call.failure.empty() || action == ssh::Action::prepare
                                  ? call.failure
                                  : call.failure + "\nIts job may still be running.");
    }
  }

private:
  void note_problem(const std::string& host, const std::string& problem) {
    if (!problem.empty()) {
      m_problems[host] = problem;
      m_workspace.observer.warn(fmt::format("{}: {}", host, split(problem, '\n')[0]));
    }
  }

  void take(const ssh::Message& reply, const std::string& host) {
    note_problem(host, reply.problem);
    const ScratchFolder arrived(m_scratch.path());
    for (const auto& [name, file] : reply.files) {
      ssh::save(file, name == "job.log" ? log_of(host) : arrived.path() / name);
    }
    flush_file_system(arrived.path());
    for (const ResultFolder& result : ResultFolder::list(arrived.path())) {
      // A host may replace only its own unfinished results.
      const ResultFolder home(m_workspace.results() / result.id());
      if (!fs::exists(home.path()) ||
          (home.has_run() && home.load_run().job == job_on(host) && !is_finished(home))) {
        fs::create_directories(home.path());
        fs::copy(result.path(), home.path(),
                 fs::copy_options::recursive | fs::copy_options::overwrite_existing);
        m_workspace.observer.note(fmt::format("{}: brought {} home", host, result.id()));
      }
    }
  }

  fs::path m_submission;
  const Workspace& m_workspace;
  ScratchFolder m_scratch;
  std::string m_attempt;
  Options m_problems;
};

}  // namespace

JobResults run_over_ssh(const Experiment& experiment, const Review* review, const Strings& hosts,
                        const Workspace& workspace, Start start) {
  ssh::check_hosts(hosts);
  JobResults gathered{prepare_submission(experiment, "ssh", workspace, start,
                                         [&](Experiment& resolved, const fs::path& folder) {
                                           resolved = portable(std::move(resolved));
                                           enclose_inputs(resolved, folder);
                                           make_relative_to_home(resolved);
                                           // Storing it would otherwise fill the placeholder in
                                           // again.
                                           resolved.folder = "{experiment}";
                                           if (review != nullptr) {
                                             store_review(*review, folder);
                                           }
                                         })};
  RemoteJobs jobs(gathered.folder, workspace);
  Strings unfinished = hosts;
  std::erase_if(unfinished, [&](const std::string& host) {
    return has_ended_for_good(experiment, jobs.job_on(host), workspace);
  });
  try {
    jobs.ask(unfinished, ssh::Action::prepare);
    jobs.ask(unfinished, ssh::Action::follow);
  } catch (const Interrupted&) {
    workspace.observer.note("ending the jobs; their samples are kept");
    despite_interrupt([&] { jobs.ask(unfinished, ssh::Action::cancel); });
    throw;
  }

  for (const std::string& host : hosts) {
    if (gathered.add(experiment, jobs.job_on(host), workspace)) {
      continue;
    }
    const fs::path log = jobs.log_of(host);
    gathered.failures.push_back(
        jobs.problems().contains(host)
            ? fmt::format("{}: {}", host, jobs.problems().at(host))
            : fmt::format("{}: the job did not finish\n{}log: {}", host,
                          indented_tail(try_read_file(log).value_or(""), 12), log.string()));
  }
  gathered.write_reports();
  return gathered;
}

}  // namespace ablab
