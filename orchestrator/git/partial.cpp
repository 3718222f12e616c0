#include "git/partial.hpp"

#include <fmt/format.h>

#include "git/libgit2.hpp"
#include "git/program.hpp"
#include "git/trees.hpp"

namespace ablab::git {
namespace {

constexpr size_t k_ids_per_call = 1000;

std::optional<std::string> promisor_url(const Upstream& upstream) {
  return upstream.local() ? upstream.local()->promisor_url() : std::nullopt;
}

void fetch_objects(const Repository& clone, const std::string& url, Strings ids) {
  while (!ids.empty()) {
    Strings argv{"-c",
                 "remote.promisor.url=" + url,
                 "-c",
                 "remote.promisor.promisor=true",
                 "-c",
                 "fetch.negotiationAlgorithm=noop",
                 "-c",
                 "gc.auto=0",
                 "-c",
                 "maintenance.auto=false",
                 "fetch",
                 "promisor",
                 "--no-tags",
                 "--no-write-fetch-head",
                 "--filter=blob:none"};
    for (size_t count = 0; count < k_ids_per_call && !ids.empty(); ++count) {
      argv.push_back(std::move(ids.back()));
      ids.pop_back();
    }
    const ProcessResult fetched = run_git(
        clone.git_folder(), argv, clone.git_folder(),
        inherit(split_words("HOME SSH_AUTH_SOCK http_proxy https_proxy HTTPS_PROXY no_proxy")));
    expect_room(clone.git_folder());
    if (!fetched.ok()) {
      throw OperationError(fmt::format(
          "the clone is partial, and what it lacks cannot be fetched from {}:\n{}Check the "
          "network, or check that commit out there once.",
          label_of(url), indented_tail(replace_all(fetched.err, url, label_of(url)), 5)));
    }
  }
}

}  // namespace

void provide_trees(Upstream& upstream, const Strings& trees) {
  if (const auto url = promisor_url(upstream)) {
    Strings missing = trees;
    std::erase_if(missing, [&](const std::string& id) { return has_tree(upstream.clone(), id); });
    fetch_objects(upstream.clone(), *url, missing);
  }
}

void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded) {
  if (const auto url = promisor_url(upstream)) {
    provide_trees(upstream, {tree});
    const Repository& clone = upstream.clone();
    Strings missing;
    for (const std::string& path : missing_files(clone, without_paths(clone, tree, excluded))) {
      missing.push_back(id_at(clone, tree, path));
    }
    fetch_objects(clone, *url, missing);
  }
}

}  // namespace ablab::git
