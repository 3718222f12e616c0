#include "store/result.hpp"

#include <fmt/format.h>

#include <chrono>

#include "analysis/stored.hpp"
#include "base/error.hpp"
#include "platform/system.hpp"
#include "record/json.hpp"
#include "store/damage.hpp"
#include "store/privacy.hpp"

namespace ablab {

ABLAB_JSON(Metric, name, unit, better, side, regex, json, match)
ABLAB_JSON(SamplesSeal, lines, sha256)
ABLAB_JSON(Identity, code, settings)
ABLAB_JSON(OutputCheck, state, error, limit, remark, must_agree, operation, is_by_operation)
ABLAB_JSON(Measured, value, half_width)
ABLAB_JSON(Quality, cell, arm, baseline_perplexity, perplexity, log_ratio, kl_divergence,
           same_top_token)
ABLAB_JSON(FunctionShare, name, changed, baseline, share)
ABLAB_JSON(ProfileSummary, functions, changed, not_run_below, remark)
ABLAB_JSON(Inspection, output, profile, relinked_files, layout_remark, failure)
ABLAB_JSON(Cell, tier, model, test, threads, identities, no_turns, repeats, params, inspections,
           first_repetition, is_quick, awaits_inspection, inspection_s, pairs_in_layout,
           has_lockstep, min_repetitions)
ABLAB_JSON(Run, id, name, started, version, status, fingerprint, upstream, machine, arms, tiers,
           picked_tier, models, metrics, cells, predictions, measure, file_changes,
           build_differences, stage_times, warnings, pins, uncommitted, fixes, checks, experiment,
           kind, matrix, job, argument_files, continues, samples_seal, survey, subject, patch_files,
           builds_nothing, is_sandboxed, commits, base_branch, quality, line)
ABLAB_JSON(Summary, count, mean, sd, rounding)
ABLAB_JSON(HistoryCommit, commit, subject, is_merge)
ABLAB_JSON(BisectStep, kind, commits, answer, log_ratios, faulty, remark, launches, build_s,
           measure_s, reading)
ABLAB_JSON(FollowedRow, cell, metric, name, rises, is_loss)
ABLAB_JSON(Finding, kind, from, to, log_ratio, share, share_half_width, revert, table_step)
ABLAB_JSON(ReleaseSearch, url, arguments, commits)
ABLAB_JSON(Bisection, fingerprint, history, paths, timeout_is_slow, followed, steps, finished,
           status, findings, releases)

namespace {

constexpr const char* k_run_file = "run.json";
constexpr const char* k_bisection_file = "bisect.json";
constexpr const char* k_corrections_file = "corrections.json";
constexpr const char* k_shown_file = "shown";

/// Scrubs every string in the JSON. Reports are made from the stored JSON, so they cannot leak what
/// is removed here.
Json scrubbed(Json json, const Scrubber& scrub, TextKind kind = TextKind::prose) {
  if (json.is_string()) {
    return scrub(json, kind);
  }
  static const Strings k_code_keys{"diff", "functions", "kernels", "patch_files"};
  for (auto item = json.begin(); json.is_structured() && item != json.end(); ++item) {
    const bool holds_code = json.is_object() && contains(k_code_keys, item.key());
    *item = scrubbed(std::move(*item), scrub, holds_code ? TextKind::code : kind);
  }
  return json;
}

/// Fields of a bisection that have a different name on disk: {name in the code, name in the file}.
const Options k_stored_names{{"commits", "places"},
                             {"log_ratios", "jumps"},
                             {"log_ratio", "jump"},
                             {"share_half_width", "share_reach"}};

/// Swaps each k_stored_names field to its other name. The same swap serves for saving and loading.
Json swap_stored_names(Json bisection) {
  for (const char* list : {"steps", "findings"}) {
    for (Json& item : bisection.at(list)) {
      for (const auto& [name, stored] : k_stored_names) {
        const auto [from, to] =
            item.contains(name) ? std::pair(name, stored) : std::pair(stored, name);
        if (item.contains(from)) {
          item[to] = item[from];
          item.erase(from);
        }
      }
    }
  }
  return bisection;
}

std::vector<fs::path> folders_with(const fs::path& results, const char* file) {
  std::vector<fs::path> folders;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(results, absent)) {
    if (fs::exists(entry.path() / file)) {
      folders.push_back(entry.path());
    }
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace

Run without_private_names(const Run& run) {
  return scrubbed(run, Scrubber(run));
}

std::string ResultFolder::id_part(const std::string& name) {
  return slug(Scrubber()(name));
}

ResultFolder ResultFolder::create(const fs::path& results, const std::string& name) {
  fs::create_directories(results);
  const std::string id = fmt::format("{}-{}", utc_now("%Y%m%d-%H%M%S"), id_part(name));
  fs::path path = results / id;
  for (int copy = 2; !fs::create_directory(path); ++copy) {
    path = results / fmt::format("{}-{}", id, copy);
  }
  return ResultFolder(path);
}

std::vector<ResultFolder> ResultFolder::list(const fs::path& results) {
  const std::vector<fs::path> paths = folders_with(results, k_run_file);
  return {paths.begin(), paths.end()};
}

std::vector<ResultFolder> ResultFolder::list_bisections(const fs::path& results) {
  const std::vector<fs::path> paths = folders_with(results, k_bisection_file);
  return {paths.begin(), paths.end()};
}

ResultFolder ResultFolder::step(size_t index) const {
  return ResultFolder(m_path / "steps" / fmt::format("{:02}", index + 1));
}

bool ResultFolder::has_run() const {
  return fs::exists(m_path / k_run_file);
}

ResultFolder ResultFolder::find(const fs::path& results, const std::string& folder_or_id) {
  const fs::path given = folder_or_id;
  for (const fs::path& path :
       {fs::is_regular_file(given) ? given.parent_path() : given, results / given}) {
    if (fs::exists(path / k_run_file)) {
      return ResultFolder(fs::canonical(path / "."));
    }
  }
  Strings matches;
  for (const ResultFolder& folder : list(results)) {
    if (folder.id().starts_with(folder_or_id)) {
      matches.push_back(folder.id());
    }
  }
  if (matches.size() == 1) {
    return ResultFolder(results / matches[0]);
  }
  throw InputError(
      matches.empty()
          ? fmt::format(
                "'{}' is neither a result's folder nor an id in {}. 'ablab list' shows them.",
                folder_or_id, results.string())
          : fmt::format("'{}' could be {}. Give the whole id.", folder_or_id,
                        list_some(matches, 5)));
}

void ResultFolder::save(const Run& run) const {
  Json json = scrubbed(run, Scrubber(run));
  json["samples_seal"] = seal_samples();
  json["format"] = k_format_version;
  write_file(m_path / k_run_file, dump(json, 1), Durable::yes);
}

void ResultFolder::save(const Bisection& bisection, Run ends) const {
  ends.bisection = bisection;
  write_file(m_path / k_bisection_file,
             dump(swap_stored_names(scrubbed(bisection, Scrubber(ends))), 1), Durable::yes);
}

void ResultFolder::adopt(const ResultFolder& step) const {
  Run run = step.load_run();
  run.id = id();
  // `run --resume` finds results by fingerprint. Clear it, so that a bisection is never found.
  run.fingerprint.clear();
  // Step 0 compared the first and last commits of the bisected range. Copy its warnings and pins,
  // which record whether those commits are published.
  const ResultFolder ends = this->step(0);
  for (const Warning& warning : ends.load_run().warnings) {
    add_unique(run.warnings, warning);
  }
  for (const Pin& pin : ends.load_run().pins) {
    if (std::ranges::count(run.pins, pin.commit, &Pin::commit) == 0) {
      run.pins.push_back(pin);
    }
  }
  fs::remove(m_path / k_run_file);
  fs::remove(json_report());
  for (const std::string name :
       {"experiment.yaml", "change.patch", "patches", "unpublished", "profiles", "rerun"}) {
    const fs::path original = (name == "unpublished" ? ends : step).m_path / name;
    fs::remove_all(m_path / name);
    if (fs::exists(original)) {
      fs::copy(original, m_path / name, fs::copy_options::recursive);
    }
  }
  continue_from(step);
  save(run);
}

void ResultFolder::add_correction(const Correction& correction) const {
  std::vector<Correction> all = load_corrections();
  all.push_back(correction);
  write_file(m_path / k_corrections_file, dump(scrubbed(all, Scrubber()), 1), Durable::yes);
}

std::vector<Correction> ResultFolder::load_corrections() const {
  const fs::path file = m_path / k_corrections_file;
  try {
    return Json::parse(fs::exists(file) ? read_file(file) : "[]");
  } catch (const std::exception& error) {
    throw_damaged(file.string(), error);
  }
}

std::vector<Correction> ResultFolder::inherited_retractions(const Run& run) const {
  const ResultFolder earlier(m_path.parent_path() / fs::path(run.continues).filename());
  // Follow only older ids (ids start with the time), so that the recursion ends.
  if (run.continues.empty() || earlier.id() >= id() || !earlier.has_run()) {
    return {};
  }
  std::vector<Correction> retractions = earlier.load_run().corrections;
  std::erase_if(retractions, [](const Correction& one) { return !one.superseded_by.empty(); });
  return retractions;
}

std::optional<Analysis> ResultFolder::load_analysis(const Run& run) const {
  if (run.status == Status::partial || !fs::exists(json_report())) {
    return std::nullopt;
  }
  const std::string text = read_file(json_report());
  try {
    // Reports from ablab's first release contain private names, so they are scrubbed on loading.
    return read_analysis(
        run, run.experiment.empty() ? dump(scrubbed(Json::parse(text), Scrubber(run))) : text);
  } catch (const std::exception& error) {
    throw_damaged(json_report().string(), error);
  }
}

void ResultFolder::mark_shown() const {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  write_file(logs() / k_shown_file, fmt::format("{:020}\n", now.count()));
}

std::string ResultFolder::last_shown() const {
  return try_read_file(logs() / k_shown_file).value_or("");
}

void ResultFolder::discard_samples() const {
  fs::remove(samples_file());
}

std::optional<Bisection> ResultFolder::load_bisection() const {
  const fs::path file = m_path / k_bisection_file;
  if (!fs::exists(file)) {
    return std::nullopt;
  }
  try {
    Bisection bisection = swap_stored_names(Json::parse(read_file(file)));
    std::vector<size_t> commits{1};
    for (const BisectStep& step : bisection.steps) {
      expect(step.commits.size() >
                 std::max<size_t>(step.log_ratios.size(), step.kind == StepKind::load ? 0 : 1),
             "a step lacks commits");
      ablab::append(commits, step.commits);
      commits.push_back(step.faulty.value_or(0));
    }
    for (const Finding& finding : bisection.findings) {
      ablab::append(commits, {finding.from, finding.to});
    }
    expect(std::ranges::max(commits) < bisection.history.size() &&
               (!bisection.finished || !bisection.steps.empty()),
           "commits or steps are missing");
    return bisection;
  } catch (const std::exception& error) {
    throw_damaged(file.string(), error);
  }
}

Run ResultFolder::load_run() const {
  const fs::path file = m_path / k_run_file;
  const std::string text = read_file(file);
  const std::optional<Bisection> bisection = load_bisection();
  std::vector<Correction> corrections = load_corrections();
  if (m_path.parent_path().filename() == "steps") {
    ablab::append(corrections, ResultFolder(m_path.parent_path().parent_path()).load_corrections());
  }
  int format = 0;
  try {
    const Json json = Json::parse(text);
    read_checked(json.at("format"), format);
    if (format <= k_format_version) {
      Run run = json.get<Run>();
      if (!json.contains("experiment")) {
        // ablab's first release stored runs with private names in them.
        run = scrubbed(json, Scrubber(run));
      }
      run.bisection = bisection;
      run.corrections = corrections;
      ablab::append(run.corrections, inherited_retractions(run));
      const auto covers_arms = [&](const Cell& cell) {
        return cell.identities.size() == run.arms.size() &&
               (cell.inspections.empty() || cell.inspections.size() == run.arms.size());
      };
      expect(run.arms.size() >= 2 && !run.metrics.empty() && !run.cells.empty() &&
                 run.measure.min_pairs >= 2 && std::ranges::all_of(run.cells, covers_arms),
             "sides, cases or metrics are missing");
      expect(std::ranges::all_of(
                 run.checks,
                 [&](const CheckRecord& check) { return check.runs.size() == run.arms.size(); }),
             "a check does not fit the sides");
      expect(std::ranges::all_of(run.quality,
                                 [&](const Quality& one) {
                                   return one.cell < run.cells.size() && one.arm < run.arms.size();
                                 }),
             "a perplexity belongs to no row");
      return run;
    }
  } catch (const std::exception& error) {
    throw_damaged(file.string(), error);
  }
  throw OperationError(
      fmt::format("{} has format {}, and this ablab reads up to {}. Upgrade ablab.",
                  m_path.string(), format, k_format_version));
}

}  // namespace ablab
