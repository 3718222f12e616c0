#include "source/authorship.hpp"

#include <fmt/format.h>

#include "git/history.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// The commits on the branches of the project and of the user's fork.
std::set<std::string> pushed_commits(git::Upstream& upstream) {
  Strings tips;
  const auto add_branches = [&](const git::Refs& refs) {
    for (const auto& [name, commit] : refs) {
      if (name.starts_with("refs/heads/")) {
        tips.push_back(commit);
      }
    }
  };
  for (const git::Remote* remote : upstream.home_remotes()) {
    add_branches(remote->refs);
  }
  if (upstream.remotes().empty()) {
    add_branches(upstream.names().refs("refs/heads/"));
  }
  return git::history_of(upstream.clone(), tips);
}

}  // namespace

std::string foreign_code_in(git::Upstream& upstream, const std::string& commit) {
  const std::vector<git::Commit> added =
      git::commits_between(upstream.clone(), upstream.default_branches(), commit);
  if (added.empty()) {
    return {};
  }
  // A commit's author address can be forged, so more evidence is needed to trust the commit. It
  // must have been created in this repository, or be on a branch of the project or the user's fork.
  std::set<std::string> vouched = pushed_commits(upstream);
  vouched.merge(upstream.names().commits_made_here());
  const Strings addresses = upstream.names().own_addresses();
  for (const git::Commit& one : added) {
    if (!vouched.contains(one.id) || !contains(addresses, lower(one.email))) {
      return printable(fmt::format("commit {} by {}", short_id(one.id), one.author));
    }
  }
  return {};
}

std::string foreign_code_in(const git::Upstream& upstream, const Change& patch) {
  for (const Strings& from : search_all(without_byte_order_mark(read_file(patch.patch)),
                                        R"(^(?:From|Author): [^<]{0,300}<([^>\n]*)>)")) {
    if (!contains(upstream.names().own_addresses(), lower(from[1]))) {
      return printable(patch.target + ", which is somebody else's");
    }
  }
  return {};
}

}  // namespace ablab
