#include "jobs/bisect_range.hpp"

#include <fmt/format.h>

#include "git/history.hpp"
#include "git/partial.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"
#include "source/pins.hpp"
#include "source/releases.hpp"

namespace ablab {
namespace {

constexpr const char* k_reversed_note =
    "--bad is the older commit, so the search runs from it to --good";

HistoryCommit as_history(const git::Commit& commit) {
  return {commit.id, commit.subject, commit.parents.size() > 1};
}

}  // namespace

BisectRange::BisectRange(const Experiment& experiment, const BisectRequest& request,
                         git::Upstreams& upstreams, Observer& observer)
    : m_paths(request.paths) {
  if (experiment.releases.empty()) {
    read_commits(experiment, request, upstreams.at(experiment.upstream.url), observer);
    return;
  }
  const Strings tags = numbered_tags(request.good, request.bad);
  if (tags.size() == 1 || !m_paths.empty()) {
    throw InputError(m_paths.empty()
                         ? "--good and --bad are the same release. Name two different ones."
                         : "--paths needs sources, and releases have none. Leave it out.");
  }
  if (!tags.empty()) {
    m_history = transformed(tags, [](const std::string& tag) { return HistoryCommit{tag}; });
    if (tags[0] == request.bad) {
      observer.note(k_reversed_note);
    }
  } else if (experiment.upstream.url.empty()) {
    throw InputError(
        fmt::format("only a repository can tell which releases lie between {} and {}. Add --url, "
                    "or run this in a checkout.",
                    request.good, request.bad));
  } else {
    read_commits(experiment, request, upstreams.at(experiment.upstream.url), observer);
    keep_tagged(request, upstreams.at(experiment.upstream.url));
  }
}

void BisectRange::keep_tagged(const BisectRequest& request, const git::Upstream& upstream) {
  Options tag_by_commit;
  for (const auto& [ref, commit] : upstream.tags()) {
    const std::string tag = replace_pattern(ref, R"(\Arefs/tags/)", "");
    if (!tag_by_commit.contains(commit) || tag == request.good || tag == request.bad) {
      tag_by_commit[commit] = tag;
    }
  }
  if (!tag_by_commit.contains(m_history.front().commit) ||
      !tag_by_commit.contains(m_history.back().commit)) {
    throw InputError(
        "with releases, --good and --bad must be tags. Name two, or leave --releases out.");
  }
  std::erase_if(m_history,
                [&](const HistoryCommit& one) { return !tag_by_commit.contains(one.commit); });
  for (HistoryCommit& one : m_history) {
    one = {tag_by_commit[one.commit]};
  }
  m_changed_files.clear();
}

void BisectRange::read_commits(const Experiment& experiment, const BisectRequest& request,
                               git::Upstream& upstream, Observer& observer) {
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
    observer.note(k_reversed_note);
    std::swap(oldest, newest);
  } else if (!git::is_reachable(clone, oldest, {newest})) {
    const auto fork = git::merge_base(clone, oldest, {newest});
    throw InputError(
        fmt::format("neither of --good and --bad descends from the other. {}",
                    fork ? fmt::format("They part at {}: try that as --good.", short_id(*fork))
                         : "They share no history here; if the clone is shallow, deepen it."));
  }
  // The search follows a single line of history, so a merge counts as one commit.
  const std::vector<git::Commit> line = git::line_between(clone, oldest, newest);
  m_history = transformed(line, as_history);
  Strings trees;
  std::ranges::transform(line, std::back_inserter(trees), &git::Commit::tree);
  git::provide_trees(upstream, trees);
  m_changed_files.emplace_back();
  for (size_t commit_index = 1; commit_index < line.size(); ++commit_index) {
    m_changed_files.push_back(
        git::changed_files(clone, line[commit_index - 1].tree, line[commit_index].tree));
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

std::vector<HistoryCommit> commits_after(git::Upstream& upstream, const std::string& from,
                                         const std::string& to) {
  const std::string oldest = upstream.resolve(from);
  const std::string newest = upstream.resolve(to);
  if (!git::is_reachable(upstream.clone(), oldest, {newest})) {
    return {};
  }
  const std::vector<HistoryCommit> line =
      transformed(git::line_between(upstream.clone(), oldest, newest), as_history);
  return {line.begin() + 1, line.end()};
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
      // A changed submodule counts as a change to every file below it.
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
  all.resize(m_history.size());
  return all;
}

}  // namespace ablab
