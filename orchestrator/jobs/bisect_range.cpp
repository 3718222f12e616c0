#include "jobs/bisect_range.hpp"

#include <fmt/format.h>

#include "git/history.hpp"
#include "git/partial.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"
#include "source/pins.hpp"

namespace ablab {

BisectRange::BisectRange(const Experiment& experiment, const BisectRequest& request,
                         git::Upstream& upstream, Observer& observer)
    : m_paths(request.paths) {
  const git::Repository& clone = upstream.clone();
  std::string oldest = upstream.resolve(request.good);
  std::string newest = upstream.resolve(request.bad);
  Pins pins(experiment.allow_unpublished);
  pins.add(upstream, request.good, oldest, 0);
  pins.add(upstream, request.bad, newest, 1);
  if (oldest == newest) {
    throw InputError(fmt::format("--good and --bad are both commit {}. Name two different ones.",
                                 short_id(oldest)));
  }
  if (git::is_reachable(clone, newest, {oldest})) {
    observer.note("--bad is the older commit, so the search runs from it to --good");
    std::swap(oldest, newest);
  } else if (!git::is_reachable(clone, oldest, {newest})) {
    const auto fork = git::merge_base(clone, oldest, {newest});
    throw InputError(
        fmt::format("neither of --good and --bad descends from the other. {}",
                    fork ? fmt::format("They part at {}: try that as --good.", short_id(*fork))
                         : "They share no history here; if the clone is shallow, deepen it."));
  }
  m_line = git::line_between(clone, oldest, newest);
  Strings trees;
  std::ranges::transform(m_line, std::back_inserter(trees), &git::Commit::tree);
  git::provide_trees(upstream, trees);
  m_changed_files.emplace_back();
  for (size_t commit_index = 1; commit_index < m_line.size(); ++commit_index) {
    m_changed_files.push_back(
        git::changed_files(clone, m_line[commit_index - 1].tree, m_line[commit_index].tree));
  }
  if (std::ranges::none_of(m_changed_files,
                           [&](const Strings& files) { return is_wanted(files); })) {
    throw InputError(
        fmt::format("no commit between --good and --bad touches {}. --paths takes files and "
                    "folders from the top of the repository, such as ggml/src.",
                    list_some(m_paths, 5)));
  }
}

bool BisectRange::is_wanted(const Strings& files) const {
  return m_paths.empty() || std::ranges::any_of(files, [&](const std::string& file) {
           return std::ranges::any_of(
               m_paths, [&](const std::string& path) { return is_inside(file, path); });
         });
}

std::vector<HistoryCommit> BisectRange::history() const {
  std::vector<HistoryCommit> revisions;
  revisions.reserve(m_line.size());
  for (const git::Commit& commit : m_line) {
    revisions.push_back({commit.id, commit.subject, commit.parents.size() > 1});
  }
  return revisions;
}

std::vector<Candidate> BisectRange::candidates(
    const std::optional<cmake::ObjectsBySource>& objects_by_source) const {
  const cmake::ObjectsBySource objects = objects_by_source.value_or(cmake::ObjectsBySource{});
  std::map<std::string, size_t> numbers;
  std::vector<Candidate> all;
  for (const Strings& files : m_changed_files) {
    Candidate candidate{.compiled = !objects_by_source && !files.empty(),
                        .wanted = is_wanted(files)};
    for (const std::string& file : files) {
      // A submodule's link stands for all the files below it.
      for (auto read = objects.lower_bound(file);
           read != objects.end() && read->first.starts_with(file); ++read) {
        if (!is_inside(read->first, file)) {
          continue;
        }
        candidate.compiled = true;
        for (const std::string& object : read->second) {
          candidate.objects.insert(numbers.try_emplace(object, numbers.size()).first->second);
        }
      }
    }
    all.push_back(std::move(candidate));
  }
  return all;
}

}  // namespace ablab
