#include "git/history.hpp"

#include <algorithm>

namespace ablab::git {

bool is_ancestor(const Repository& repository, const std::string& older, const std::string& newer) {
  return repository.merge_base(older, newer) == older;
}

std::vector<Commit> line_between(const Repository& repository, const std::string& oldest,
                                 const std::string& newest) {
  std::vector<Commit> line{repository.commit(newest)};
  while (line.back().id != oldest) {
    const Strings& parents = line.back().parents;
    const auto leads_there = [&](const std::string& parent) {
      return is_ancestor(repository, oldest, parent);
    };
    // If none before it does, the last parent must.
    line.push_back(
        repository.commit(*std::find_if(parents.begin(), parents.end() - 1, leads_there)));
  }
  std::ranges::reverse(line);
  return line;
}

}  // namespace ablab::git
