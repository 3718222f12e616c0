#include "git/submodules.hpp"

#include "git/partial.hpp"
#include "git/plumbing.hpp"
#include "git/trees.hpp"
#include "platform/signals.hpp"

namespace ablab::git {
namespace {

/// Where to get the submodule. The user's own copy is preferred, since it needs no network.
std::string url_of(const Upstream& parent, const std::string& tree, const Submodule& module) {
  if (const auto& local = parent.local(); local && !local->work_folder().empty()) {
    const fs::path folder = local->work_folder() / module.path;
    if (const auto copy = LocalRepository::open(folder); copy && copy->resolve(module.commit)) {
      return folder.string();
    }
  }
  const fs::path clone = parent.clone().git_folder();
  const std::string settings =
      run(git_command(clone, {"config", "--list", "--blob", tree + ":.gitmodules"}, clone)).out;
  const Strings name = search(settings, R"(^(.*)\.path=)" + literal_pattern(module.path) + "$");
  const Strings url =
      name.empty() ? name : search(settings, "^" + literal_pattern(name[1]) + R"(\.url=(.*)$)");
  if (url.empty()) {
    throw OperationError(".gitmodules gives no URL for it");
  }
  if (!url[1].starts_with('.')) {
    return url[1];
  }
  const Options& remotes = parent.names().remote_urls();
  const std::string base = remotes.contains("origin") ? remotes.at("origin") : parent.url();
  const Strings parts = search(base, R"(\A([a-z+]+://[^/]*|[^/]+:|)(.*)\z)");
  return parts[1] + (fs::path(parts[2]) / url[1]).lexically_normal().string();
}

Strings below(const Strings& paths, const std::string& folder) {
  Strings inner;
  for (const std::string& path : paths) {
    if (path.starts_with(folder + "/")) {
      inner.push_back(path.substr(folder.size() + 1));
    }
  }
  return inner;
}

}  // namespace

std::string inline_submodules(Upstreams& upstreams, Upstream& upstream, const std::string& tree,
                              const Strings& excluded, std::vector<Submodule>& met) {
  const Repository& clone = upstream.clone();
  std::string result = tree;
  for (const auto& [path, commit] : list_submodules(clone, without_paths(clone, tree, excluded))) {
    Submodule module{path, commit};
    try {
      Upstream& inner = upstreams.at(url_of(upstream, tree, module));
      std::string own = inner.clone().commit(inner.resolve(commit)).tree;
      provide_files(inner, own, below(excluded, path));
      own = without_paths(inner.clone(), own, below(excluded, path));
      own = inline_submodules(upstreams, inner, own, {}, met);
      if (!has_tree(clone, own) || !missing_blobs(clone, own).empty()) {
        copy_commit(inner.clone(), commit, own, clone);
      }
      result = updated(clone, without_paths(clone, result, {path}),
                       {GIT_TREE_UPDATE_UPSERT, to_oid(own), GIT_FILEMODE_TREE, path.c_str()});
      module.upstream = &inner;
    } catch (const std::runtime_error& error) {
      throw_if_interrupted();
      module.failure = error.what();
    }
    met.push_back(std::move(module));
  }
  return result;
}

}  // namespace ablab::git
