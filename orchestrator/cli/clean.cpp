#include <fmt/format.h>

#include "base/error.hpp"
#include "base/table.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "git/worktree.hpp"
#include "platform/lock.hpp"

namespace ablab::cli {
namespace {

/// A folder, and the entries in it that ablab made.
struct StoredPart {
  std::string name;
  fs::path folder;
  std::vector<fs::path> entries;
};

bool is_result(const fs::path& folder) {
  return !search(folder.filename().string(), R"(\A\d{8}-\d{6}-)").empty() &&
         (fs::exists(folder / "logs") || fs::exists(folder / "experiment.yaml"));
}

StoredPart find_in_working_folder(const std::string& name, const fs::path& top,
                                  Terminal& terminal) {
  StoredPart part{name, top / name};
  for (std::error_code absent; const auto& entry : fs::directory_iterator(part.folder, absent)) {
    if (name != "worktrees") {
      append(part.entries, name == "jobs" || is_result(entry) ? std::vector{entry.path()}
                                                              : std::vector<fs::path>{});
    } else if (git::has_users_work(entry.path())) {
      terminal.note(
          fmt::format("{} stays, as files in it were edited or added", shown_path(entry)));
    } else if (git::is_ablab_worktree(entry.path())) {
      part.entries.push_back(entry.path());
    }
  }
  return part;
}

Strings names_of_parts(const Arguments& arguments) {
  Strings names{"worktrees"};
  append(names, Cache::parts());
  for (const std::string& name : arguments.parts) {
    if (!contains(names, name)) {
      throw InputError(
          fmt::format("there is no part '{}' to clean. {}", name, suggest(name, names)));
    }
  }
  names = arguments.parts.empty() ? names : arguments.parts;
  append(names, arguments.cleans_all ? Strings{"results", "jobs"} : Strings{});
  return names;
}

std::vector<StoredPart> find_parts(const Strings& names, const Arguments& arguments,
                                   const Cache& cache, Terminal& terminal) {
  std::vector<StoredPart> parts;
  for (const std::string& name : names) {
    if (contains(Cache::parts(), name)) {
      parts.push_back({name, cache.root() / name, cache.entries(name)});
      continue;
    }
    // Jobs that other machines sent over ssh are kept only in the state folder.
    std::vector tops{name == "jobs" ? state_folder() : working_folder(arguments)};
    add_unique(tops, arguments.workdir.empty() ? state_folder() : tops[0]);
    for (const fs::path& top : tops) {
      parts.push_back(find_in_working_folder(name, top, terminal));
    }
  }
  return parts;
}

void remove_if_empty(const fs::path& folder) {
  std::error_code is_in_use;
  if (fs::is_directory(fs::symlink_status(folder))) {
    fs::remove(folder, is_in_use);
  }
}

}  // namespace

int clean_command(const Arguments& arguments, Terminal& terminal) {
  const Strings names = names_of_parts(arguments);
  const Cache cache;
  // A Slurm job locks only its own cache under machines/, so take each of those locks too.
  std::vector<CacheLock> jobs;
  if (!arguments.dry_run && (arguments.parts.empty() || contains(arguments.parts, "machines"))) {
    for (const fs::path& machine : cache.entries("machines")) {
      jobs.emplace_back(machine / "ablab", terminal);
    }
  }
  const MachineLock lock(cache.root(), terminal);
  const std::vector<StoredPart> parts = find_parts(names, arguments, cache, terminal);
  Table table{{{"part"}, {"size", Align::right}, {"folder"}}, {}};
  uint64_t total = 0;
  for (const StoredPart& part : parts) {
    uint64_t bytes = 0;
    for (const fs::path& entry : part.entries) {
      bytes += disk_usage(entry);
    }
    table.rows.push_back({part.name, format_size(bytes), shown_path(part.folder)});
    total += bytes;
  }
  terminal.print(render_aligned(table));
  if (arguments.cleans_all && !arguments.dry_run && !arguments.is_confirmed &&
      !terminal.confirm("Remove all of this? Results cannot be made again.")) {
    throw InputError("nothing was removed. To remove all of this, results too, add --yes.");
  }
  for (const StoredPart& part : arguments.dry_run ? std::vector<StoredPart>{} : parts) {
    for (const fs::path& entry : part.entries) {
      fs::remove_all(entry);
    }
    if (arguments.cleans_all) {
      remove_if_empty(part.folder);
    }
  }
  if (arguments.cleans_all && !arguments.dry_run) {
    fs::remove(cache.root() / "lock");
    remove_if_empty(cache.root());
    remove_if_empty(state_folder());
  }
  terminal.print(
      fmt::format("{} {}. {}\n", arguments.dry_run ? "Would free" : "Freed", format_size(total),
                  arguments.cleans_all
                      ? "Results in other folders stay; name each with --workdir."
                      : fmt::format("The cache's limit is {}. Results stay, unless you add --all.",
                                    format_size(cache.limit_bytes()))));
  return k_finished;
}

}  // namespace ablab::cli
