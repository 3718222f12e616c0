#include <fmt/format.h>

#include "base/error.hpp"
#include "base/table.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "git/worktree.hpp"
#include "platform/lock.hpp"

namespace ablab::cli {
namespace {

std::vector<fs::path> own_worktrees(const fs::path& folder, Terminal& terminal) {
  std::vector<fs::path> worktrees;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
    if (git::has_users_work(entry.path())) {
      terminal.note(
          fmt::format("{} stays, as files in it were edited or added", shown_path(entry)));
    } else if (git::is_ablab_worktree(entry.path())) {
      worktrees.push_back(entry.path());
    }
  }
  return worktrees;
}

}  // namespace

int clean_command(const Arguments& arguments, Terminal& terminal) {
  Strings all_parts{"worktrees"};
  append(all_parts, Cache::parts());
  for (const std::string& part : arguments.parts) {
    if (!contains(all_parts, part)) {
      throw InputError(
          fmt::format("there is no part '{}' to clean. {}", part, suggest(part, all_parts)));
    }
  }

  const Cache cache;
  // Jobs on other machines hold only the locks of their own caches.
  std::vector<CacheLock> jobs;
  if (!arguments.dry_run && (arguments.parts.empty() || contains(arguments.parts, "machines"))) {
    for (const fs::path& machine : cache.entries("machines")) {
      jobs.emplace_back(machine / "ablab", terminal);
    }
  }
  const MachineLock lock(cache.root(), terminal);
  Table table{{{"part"}, {"size", Align::right}, {"folder"}}, {}};
  uint64_t total = 0;
  for (const std::string& part : arguments.parts.empty() ? all_parts : arguments.parts) {
    const fs::path folder = (part == "worktrees" ? working_folder(arguments) : cache.root()) / part;
    uint64_t bytes = 0;
    for (const fs::path& path :
         part == "worktrees" ? own_worktrees(folder, terminal) : cache.entries(part)) {
      bytes += disk_usage(path);
      if (!arguments.dry_run) {
        fs::remove_all(path);
      }
    }
    table.rows.push_back({part, format_size(bytes), shown_path(folder)});
    total += bytes;
  }
  terminal.print(fmt::format("{}{} {}. The cache's limit is {}; results are never removed.\n",
                             render_aligned(table), arguments.dry_run ? "Would free" : "Freed",
                             format_size(total), format_size(cache.limit_bytes())));
  return k_finished;
}

}  // namespace ablab::cli
