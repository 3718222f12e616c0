#include "jobs/audit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/units.hpp"
#include "git/working_copy.hpp"
#include "jobs/audit_pins.hpp"
#include "platform/lock.hpp"
#include "platform/signals.hpp"
#include "platform/system.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_audited_bytes = uint64_t{64} << 20U;

void find_weakest_row(const Result& result, AuditedResult& audited) {
  const bool only_controls = std::ranges::all_of(result.run.cells, &Cell::is_all_controls);
  for (const Row& row : speed_rows(result.run, result.analysis)) {
    if (!row.estimate.interval || !row.estimate.delta || (row.control && !only_controls)) {
      continue;
    }
    // The 1e-6 avoids dividing by zero when a row's interval has no width.
    const double half_width = (row.estimate.interval->high - row.estimate.interval->low) / 2 + 1e-6;
    const double strength = std::abs(*row.estimate.delta) / half_width;
    if (!audited.strength || strength < *audited.strength) {
      audited.strength = strength;
      audited.weakest_row =
          fmt::format("{} {} {}", row_name(result.run, row), format_change(*row.estimate.delta),
                      interval_text(row.estimate));
    }
  }
}

AuditedResult audit_result(const Result& result, PinAuditor& pins) {
  AuditedResult audited{result.run.id, pins.audit(result), correction_lines(result.run)};
  if (!result.run.is_reproducible()) {
    audited.problems.push_back({"not-reproducible", unpublished_line(result.run)});
  }
  if (result.analysis.status == Status::invalid) {
    audited.problems.push_back({"invalid", "it is invalid; its warnings say why"});
  }
  find_weakest_row(result, audited);
  return audited;
}

std::string doubt_about(const AuditedResult& audited) {
  Strings reasons = audited.corrections;
  std::ranges::transform(audited.problems, std::back_inserter(reasons), &Warning::message);
  return join(reasons, "; ");
}

std::vector<fs::path> list_documents(const fs::path& folder, Strings& limits) {
  if (auto tracked = git::tracked_files(folder); tracked && !tracked->empty()) {
    limits.emplace_back("Files that git does not track, and the content of submodules.");
    return *tracked;
  }
  limits.emplace_back("git tracks nothing in that folder, so all of its files were read.");
  std::vector<fs::path> files;
  for (const auto& file : files_below(fs::canonical(folder), "")) {
    files.push_back(file.second);
  }
  return files;
}

/// A result's own files are not audited, because correcting the result rewrites its reports.
bool is_in_a_result(const fs::path& file, const fs::path& top) {
  for (fs::path folder = file.parent_path(); is_inside(folder, top);
       folder = folder.parent_path()) {
    if (ResultFolder(folder).has_run() && fs::exists(folder / "experiment.yaml")) {
      return true;
    }
    if (folder == top) {
      break;
    }
  }
  return false;
}

void audit_documents(const fs::path& folder, const DocumentAuditor& auditor, Audit& audit) {
  const fs::path top = fs::canonical(folder);
  Strings unread;
  for (const fs::path& file : list_documents(folder, audit.limits)) {
    throw_if_interrupted();
    if (!fs::is_regular_file(fs::symlink_status(file)) || is_in_a_result(file, top)) {
      continue;
    }
    const std::string path = (folder / file.lexically_relative(top)).lexically_normal().string();
    const auto text =
        fs::file_size(file) <= k_max_audited_bytes ? try_read_file(file) : std::nullopt;
    if (!text || text->find('\0') != std::string::npos) {
      unread.push_back(path);
      continue;
    }
    try {
      append(audit.places, auditor.audit(parse_page(path, *text)));
      ++audit.files;
    } catch (const std::runtime_error&) {
      // The pattern matcher gives up on some very long lines.
      unread.push_back(path);
    }
  }
  if (!unread.empty()) {
    audit.limits.push_back(
        fmt::format("Binary, unreadable or over 64 MiB: {}.", list_some(unread, 5)));
  }
  append(audit.limits, DocumentAuditor::limits());
}

}  // namespace

bool Audit::found_something() const {
  return !places.empty() || std::ranges::any_of(doubtful, [](const AuditedResult& result) {
    return result.corrections.empty();
  });
}

Audit audit_workspace(const AuditRequest& request, const Workspace& workspace) {
  if (!request.documents.empty() && !fs::is_directory(request.documents)) {
    throw InputError(
        fmt::format("--docs {} is not a folder. Name the folder that holds the documents.",
                    request.documents.string()));
  }
  if (request.documents.empty() && ResultFolder::list(workspace.results()).empty()) {
    throw InputError(
        fmt::format("there are no results in {} to audit. Name their place with --workdir.",
                    workspace.results().string()));
  }
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  Strings names{"upstream", "llama.cpp"};
  append(names, request.names);
  DocumentAuditor documents(names);
  PinAuditor pins(request, workspace);
  Audit audit;
  for (const ResultFolder& folder : ResultFolder::list(workspace.results())) {
    throw_if_interrupted();
    workspace.observer.progress("auditing " + folder.id(), std::nullopt);
    AuditedResult audited{folder.id()};
    try {
      const Result result = load_result(folder);
      audited = audit_result(result, pins);
      if (!request.documents.empty()) {
        documents.add(result, doubt_about(audited));
      }
    } catch (const OperationError& error) {
      audited.problems.push_back({"damaged", error.what()});
    }
    ++audit.results;
    if (!doubt_about(audited).empty()) {
      audit.doubtful.push_back(std::move(audited));
    }
  }
  std::ranges::stable_sort(audit.doubtful, {}, &AuditedResult::strength);
  audit.limits = pins.limits();
  if (!request.documents.empty()) {
    audit_documents(request.documents, documents, audit);
  }
  return audit;
}

Result correct_result(const ResultFolder& folder, const std::string& reason,
                      const std::string& superseded_by) {
  if (folder.load_run().id == superseded_by) {
    throw InputError(fmt::format("{} cannot supersede itself. Name the rerun.", superseded_by));
  }
  folder.add_correction({utc_now("%Y-%m-%d"), trim(reason), superseded_by});
  return publish(folder);
}

}  // namespace ablab
