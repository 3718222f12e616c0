#include "git/submodules.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/libgit2.hpp"
#include "git/partial.hpp"
#include "git/trees.hpp"
#include "platform/signals.hpp"

namespace ablab::git {
namespace {

/// Every key of the tree's .gitmodules.
Options read_modules_file(const Repository& clone, const std::string& tree) {
  const ScratchFolder scratch(clone.git_folder() / "scratch");
  const fs::path file = scratch.path() / "modules";
  write_file(file, read_blob(clone, id_at(clone, tree, ".gitmodules")).value_or(""));
  Options settings;
  const auto collect = [](const git_config_entry* entry, void* map) {
    (*static_cast<Options*>(map))[entry->name] = entry->value != nullptr ? entry->value : "";
    return 0;
  };
  const auto config = get("read .gitmodules", git_config_open_ondisk, file.c_str());
  check(git_config_foreach(config.get(), collect, &settings), "read .gitmodules");
  return settings;
}

/// The user's own copy if it has the commit, so that no network is needed.
std::string url_of(const Upstream& parent, const Options& settings, const Submodule& module) {
  if (const auto& local = parent.local(); local && !local->work_folder().empty()) {
    const fs::path folder = local->work_folder() / module.path;
    if (const auto copy = LocalRepository::open(folder); copy && copy->resolve(module.commit)) {
      return folder.string();
    }
  }
  for (const auto& [key, path] : settings) {
    const auto url = settings.find(replace_pattern(key, R"(\.path\z)", ".url"));
    if (!key.ends_with(".path") || path != module.path || url == settings.end()) {
      continue;
    }
    if (!url->second.starts_with('.')) {
      return url->second;
    }
    const Options remotes = parent.local() ? parent.local()->remote_urls() : Options{};
    const std::string base = remotes.contains("origin") ? remotes.at("origin") : parent.url();
    const Strings parts = search(base, R"(\A([a-z+]+://[^/]*|[^/]+:|)(.*)\z)");
    return parts[1] + (fs::path(parts[2]) / url->second).lexically_normal().string();
  }
  throw OperationError(".gitmodules gives no URL for it");
}

/// Children first, so that a tree that is there is whole.
void copy_object(git_odb* from, const Repository& source, git_odb* to, const git_oid* id) {
  if (git_odb_exists(to, id) != 0) {
    return;
  }
  const auto object = get("read a submodule", git_odb_read, from, id);
  if (git_odb_object_type(object.get()) == GIT_OBJECT_TREE) {
    const auto tree = load_tree(source, to_id(id));
    for (size_t index = 0; index < git_tree_entrycount(tree.get()); ++index) {
      const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), index);
      if (git_tree_entry_type(entry) != GIT_OBJECT_COMMIT) {
        copy_object(from, source, to, git_tree_entry_id(entry));
      }
    }
  }
  git_oid written;
  check(git_odb_write(&written, to, git_odb_object_data(object.get()),
                      git_odb_object_size(object.get()), git_odb_object_type(object.get())),
        "copy a submodule");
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
  for (const std::string& path : list_submodules(clone, without_paths(clone, tree, excluded))) {
    Submodule module{path, id_at(clone, tree, path)};
    try {
      Upstream& inner = upstreams.at(url_of(upstream, read_modules_file(clone, tree), module));
      const Repository& source = inner.clone();
      std::string own = source.commit(inner.resolve(module.commit)).tree;
      provide_files(inner, own, below(excluded, path));
      own = without_paths(source, own, below(excluded, path));
      const git_oid id = to_oid(inline_submodules(upstreams, inner, own, {}, met));
      copy_object(get("open the objects", git_repository_odb, source.handle()).get(), source,
                  get("open the objects", git_repository_odb, clone.handle()).get(), &id);
      result = updated(clone, without_paths(clone, result, {path}),
                       {GIT_TREE_UPDATE_UPSERT, id, GIT_FILEMODE_TREE, path.c_str()});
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
