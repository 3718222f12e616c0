#include "jobs/submission.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/inputs.hpp"
#include "platform/lock.hpp"
#include "record/names.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr const char* k_fingerprint_file = "fingerprint";

fs::path find_submission(const std::string& name, const std::string& wanted,
                         const fs::path& results) {
  fs::path same;
  fs::path namesake;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(results, absent)) {
    const auto stored = try_read_file(entry.path() / k_fingerprint_file);
    if (stored && has_text(entry.path().filename().string(), ResultFolder::id_part(name))) {
      const Run submitted{.fingerprint = *stored, .arms = frozen_arms(entry.path())};
      fs::path& newest = stored_fingerprint(entry.path(), submitted) == wanted ? same : namesake;
      newest = std::max(newest, entry.path());
    }
  }
  if (!same.empty()) {
    return same;
  }
  if (!namesake.empty()) {
    throw Refusal(fmt::format(
        "cannot resume {0}: the experiment or its commits have changed since. Repeat that command, "
        "give {0}/experiment.yaml as the file, or start again without --resume.",
        namesake.string()));
  }
  throw InputError(fmt::format("no jobs for '{}' were submitted from {}. Run without --resume.",
                               name, results.string()));
}

std::optional<ResultFolder> latest_result(const std::string& job, const fs::path& results) {
  std::vector<ResultFolder> folders = ResultFolder::list(results);
  std::ranges::reverse(folders);
  for (const ResultFolder& folder : folders) {
    try {
      if (folder.load_run().job == job) {
        return folder;
      }
    } catch (const OperationError&) {
      // Skip a damaged result, so that it does not prevent collecting the jobs' results.
    }
  }
  return std::nullopt;
}

bool is_final(const ResultFolder& result, const MeasureSpec& measure) {
  const auto stops_at = [](const MeasureSpec& one) {
    // Compare only 12 digits, because the jobs' experiment.yaml stores no more.
    return fmt::format("{:.12g} {} {:.12g} {:.12g}", one.budget_s, one.max_pairs,
                       one.precision.value_or(0), one.cross_check.value_or(0));
  };
  return is_finished(result) && stops_at(result.load_run().measure) == stops_at(measure);
}

}  // namespace

Submission prepare_submission(const Experiment& experiment, const std::string& scheduler,
                              const Workspace& workspace, Start start) {
  const CacheLock lock(workspace.cache.root(), workspace.observer);
  PipelineContext context(workspace.cache, workspace.observer);
  const PinnedExperiment pinned = pin(experiment, context);
  Experiment resolved = pinned.experiment;
  // Turn local paths into file:// URLs, because a plain path would have to exist on the nodes.
  for_each_url(resolved,
               [](std::string& url) { url.insert(0, url.starts_with('/') ? "file://" : ""); });

  const std::string name = experiment.name + "-" + scheduler;
  const std::string identity = fingerprint(resolved, pinned.run);
  fs::path folder = start == Start::resume ? find_submission(name, identity, workspace.results())
                                           : ResultFolder::create(workspace.results(), name).path();
  if (!pinned.run.uncommitted.empty()) {
    make_private(folder);
  }
  if (start == Start::afresh) {
    pinned.sources.freeze(folder);
  }
  resolved = store_experiment(resolved, folder);
  write_file(folder / k_fingerprint_file, identity, Durable::yes);
  return {folder, resolved};
}

std::string Submission::job_on(const std::string& machine) const {
  return "ablab-" + short_id(hash_parts({folder.string(), machine}));
}

fs::path Submission::folder_for(const std::string& machine) const {
  return folder / "jobs" / fmt::format("{}-{}", slug(machine), short_id(hash_parts({machine})));
}

Strings job_argv(const fs::path& submission, const std::string& job, const fs::path& workdir,
                 const std::string& label) {
  const fs::path file = submission / "experiment.yaml";
  return {own_program(), "job", file, "--name", job, "--workdir", workdir, "--constraint=" + label};
}

bool has_ended_for_good(const Experiment& experiment, const std::string& job,
                        const Workspace& workspace) {
  const auto result = latest_result(job, workspace.results());
  return result && is_final(*result, experiment.measure);
}

JobResults gather_results(const Submission& submission, const Strings& machines,
                          const Workspace& workspace,
                          const std::function<std::string(const std::string&)>& explain) {
  JobResults gathered{submission.folder};
  for (const std::string& machine : machines) {
    const auto result = latest_result(submission.job_on(machine), workspace.results());
    if (result) {
      gathered.results.push_back(load_result(*result));
    }
    if (!result || !is_final(*result, submission.experiment.measure)) {
      gathered.failures.push_back(explain(machine));
    }
  }
  if (!gathered.results.empty()) {
    write_file(submission.folder / "report.md", render_markdown(gathered.results));
    write_file(submission.folder / "report.html", render_html(gathered.results));
  }
  return gathered;
}

}  // namespace ablab
