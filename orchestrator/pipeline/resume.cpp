#include "pipeline/resume.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/inputs.hpp"
#include "planner/planner.hpp"

namespace ablab {

std::vector<std::pair<ResultFolder, Run>> runs_named(const std::string& name,
                                                     const fs::path& results) {
  std::vector<std::pair<ResultFolder, Run>> runs;
  const std::string part = ResultFolder::id_part(name);
  for (const ResultFolder& folder : ResultFolder::list(results)) {
    if (has_text(folder.id(), part) || has_text(folder.id(), slug(name))) {
      runs.emplace_back(folder, folder.load_run());
    }
  }
  std::ranges::reverse(runs);
  return runs;
}

bool is_finished(const ResultFolder& folder) {
  return folder.load_run().status != Status::partial && fs::exists(folder.json_report());
}

std::optional<ResultFolder> find_same_run(const PinnedExperiment& pinned, const fs::path& results) {
  const Run& run = pinned.run;
  for (const auto& [folder, stored] : runs_named(run.name, results)) {
    if (stored_fingerprint(folder.path(), stored, pinned.experiment.job) == run.fingerprint) {
      return folder;
    }
  }
  return std::nullopt;
}

void refuse_if_changed(const Run& run, const fs::path& results, bool died_early) {
  for (const auto& [folder, stored] : runs_named(run.name, results)) {
    if (stored.name == run.name && !(died_early && is_finished(folder))) {
      throw Refusal(fmt::format(
          "cannot resume {0}: the experiment or its commits have changed since. Repeat the --set "
          "and --sandbox options of that run, or resume its own experiment.yaml; or start again "
          "without --resume.",
          folder.id()));
    }
  }
  if (!died_early) {
    throw InputError(fmt::format("there is no run of '{}' in {} to resume. Run without --resume.",
                                 run.name, results.string()));
  }
}

void refuse_corrected(const ResultFolder& earlier) {
  if (earlier.has_run() && !earlier.load_run().corrections.empty()) {
    throw Refusal(
        fmt::format("cannot resume {}: it was retracted or superseded. Run without "
                    "--resume to start again.",
                    earlier.id()));
  }
}

void refuse_spent_budget(const ResultFolder& earlier, const MeasureSpec& measure) {
  Run run = earlier.load_run();
  const bool only_unsaved = !is_finished(earlier) && run.measure.budget_s == measure.budget_s;
  run.measure = measure;
  const Planner planner(run, earlier.load_samples(run));
  if (!planner.next_pair() && planner.finished_cells() < run.cells.size() && !only_unsaved) {
    throw InputError(
        fmt::format("measure.budget includes the {} that {} has spent. Raise it above that.",
                    format_duration(planner.spent_s()), earlier.id()));
  }
}

void refuse_other_conditions(const Run& earlier, const PreparedExperiment& prepared,
                             const Cache& cache) {
  // The earlier run was stored without private names. Remove them here too, before comparing.
  const Run run = without_private_names(prepared.run);
  const Options argument_files = digest_argument_files(prepared.experiment, cache, 0);
  const auto refuse_unless = [&](bool same, const char* what) {
    if (!same) {
      throw Refusal(
          fmt::format("cannot resume {}: {} changed since. Run without --resume to start "
                      "again.",
                      earlier.id, what));
    }
  };
  const auto identify = [](const Machine& one) { return std::tie(one.cpu, one.cpus, one.kernel); };
  // Switching to another measure.schedule after seeing a result would be a second try at a verdict,
  // which makes a false verdict more likely.
  refuse_unless(run.measure.schedule == earlier.measure.schedule ||
                    run.measure.schedule == Schedule::launches,
                "measure.schedule has");
  refuse_unless(identify(earlier.machine) == identify(run.machine), "the machine has");
  refuse_unless(std::ranges::equal(earlier.models, run.models, {}, &Model::sha256, &Model::sha256),
                "a model has");
  refuse_unless(std::ranges::equal(earlier.metrics, run.metrics, {}, &Metric::name, &Metric::name),
                "the metrics have");
  refuse_unless(
      std::ranges::equal(earlier.arms, run.arms, {}, &ArmRecord::device, &ArmRecord::device),
      "a device has");
  refuse_unless(
      std::ranges::all_of(earlier.argument_files,
                          [&](const auto& file) { return contains(argument_files, file); }),
      "a file that the arguments name has");
  refuse_unless(std::ranges::equal(earlier.cells, run.cells, {}, &Cell::threads, &Cell::threads),
                "the cases or their default threads have");
  refuse_unless(
      std::ranges::equal(earlier.cells, run.cells, {}, &Cell::identities, &Cell::identities),
      "the programs have");
}

Attempt::Attempt(const Cache& cache, fs::path results, std::string name)
    : m_results(std::move(results)),
      m_name(std::move(name)),
      m_note(cache.root() / "notes" / hash_parts({"attempt", m_results.string(), m_name})),
      m_earlier(try_read_file(m_note)) {}

void Attempt::begin() const {
  write_file(m_note, m_earlier.value_or(""), Durable::yes);
}

ResultFolder Attempt::make_folder(Start start) const {
  ResultFolder folder(m_results / m_earlier.value_or(""));
  if (start == Start::afresh || !fs::exists(folder.logs()) || folder.has_run()) {
    folder = ResultFolder::create(m_results, m_name);
  }
  write_file(m_note, folder.id(), Durable::yes);
  return folder;
}

}  // namespace ablab
