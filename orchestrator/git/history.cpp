#include "git/history.hpp"

#include "git/plumbing.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace ablab::git {
namespace {

/// Like find_commit(), but skips the commits in `seen` and does not follow their parents.
std::optional<std::string> walk(const Repository& repository, const Strings& tips,
                                std::set<std::string> seen,
                                const std::function<bool(const Commit&)>& is_wanted) {
  std::multimap<int64_t, Commit, std::greater<>> waiting;
  const auto meet = [&](const std::string& id) {
    if (seen.insert(id).second && repository.has_commit(id)) {
      Commit commit = repository.commit(id);
      waiting.emplace(commit.time, std::move(commit));
    }
  };
  std::ranges::for_each(tips, meet);
  while (!waiting.empty()) {
    const Commit commit = std::move(waiting.extract(waiting.begin()).mapped());
    if (is_wanted(commit)) {
      return commit.id;
    }
    std::ranges::for_each(commit.parents, meet);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_commit(const Repository& repository, const Strings& tips,
                                       const std::function<bool(const Commit&)>& is_wanted) {
  return walk(repository, tips, {}, is_wanted);
}

bool is_reachable(const Repository& repository, const std::string& commit, const Strings& tips) {
  return contains(tips, commit) ||
         find_commit(repository, tips, [&](const Commit& one) { return one.id == commit; });
}

Strings nearest_tags(const Repository& repository, const std::string& commit, const Refs& tags) {
  std::map<std::string, Strings> by_commit;
  for (const auto& [name, id] : tags) {
    by_commit[id].push_back(name);
  }
  const auto is_tagged = [&](const Commit& one) { return by_commit.contains(one.id); };
  const auto tagged = tags.empty() ? std::nullopt : find_commit(repository, {commit}, is_tagged);
  return tagged ? by_commit[*tagged] : Strings{};
}

std::set<std::string> history_of(const Repository& repository, const Strings& tips) {
  std::set<std::string> ids;
  find_commit(repository, tips, [&](const Commit& one) { return !ids.insert(one.id).second; });
  return ids;
}

std::vector<Commit> commits_between(const Repository& repository, const Strings& tips,
                                    const std::string& commit) {
  std::vector<Commit> commits;
  if (!contains(tips, commit)) {
    walk(repository, {commit}, history_of(repository, tips), [&](const Commit& one) {
      commits.push_back(one);
      return false;
    });
  }
  return commits;
}

std::optional<std::string> merge_base(const Repository& repository, const std::string& commit,
                                      const Strings& tips) {
  std::vector<git_oid> ids{to_oid(commit)};
  std::ranges::transform(tips, std::back_inserter(ids), to_oid);
#ifdef __SANITIZE_ADDRESS__
  // libgit2 leaks its queue when git_merge_base() fails.
  const __lsan::ScopedDisabler leaks_allowed;
#endif
  if (git_oid base;
      tips.size() == 1 && git_merge_base(&base, repository.handle(), ids.data(), &ids[1]) == 0) {
    return to_id(&base);
  }
  // libgit2 fails on a shallow history, so search by hand. This also handles several tips.
  const std::set<std::string> theirs = history_of(repository, tips);
  return find_commit(repository, {commit},
                     [&](const Commit& one) { return theirs.contains(one.id); });
}

std::vector<Commit> line_between(const Repository& repository, const std::string& oldest,
                                 const std::string& newest) {
  std::vector<Commit> line{repository.commit(newest)};
  while (line.back().id != oldest) {
    const Strings& parents = line.back().parents;
    const auto leads_there = [&](const std::string& parent) {
      return is_reachable(repository, oldest, {parent});
    };
    // Take the first parent that descends from `oldest`. find_if() falls back on the last parent.
    line.push_back(
        repository.commit(*std::find_if(parents.begin(), parents.end() - 1, leads_there)));
  }
  std::ranges::reverse(line);
  return line;
}

}  // namespace ablab::git
