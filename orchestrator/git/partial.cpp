#include "git/partial.hpp"

#include <fmt/format.h>

#include "git/libgit2.hpp"
#include "git/program.hpp"
#include "git/trees.hpp"

namespace ablab::git {
namespace {

constexpr size_t k_ids_per_call = 1000;

std::optional<std::string> promisor_url(const Upstream& upstream) {
  if (!upstream.local()) {
    return std::nullopt;
  }
  const auto config =
      get("read the clone's settings", git_repository_config_snapshot, upstream.local()->handle());
  for (const auto& [name, url] : upstream.local()->remote_urls()) {
    int promises = 0;
    git_config_get_bool(&promises, config.get(), fmt::format("remote.{}.promisor", name).c_str());
    if (promises != 0) {
      return url;
    }
  }
  return std::nullopt;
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
        clone, argv, clone.git_folder(),
        inherit(split_words("HOME SSH_AUTH_SOCK http_proxy https_proxy HTTPS_PROXY no_proxy")));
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
