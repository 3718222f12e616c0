#include "git/lfs.hpp"

#include "git/trees.hpp"

namespace ablab::git {

NamedFiles find_lfs_files(const Upstream& upstream, const std::string& tree) {
  const Repository& clone = upstream.clone();
  const auto content = [&](const std::string& path) {
    return read_blob(clone, id_at(clone, tree, path)).value_or("");
  };
  const Strings paths = list_files(clone, tree);
  const bool uses_lfs = std::ranges::any_of(paths, [&](const std::string& path) {
    return path.ends_with(".gitattributes") && has_text(content(path), "filter=lfs");
  });
  NamedFiles files;
  for (const std::string& path : uses_lfs ? paths : Strings{}) {
    const Strings pointer = search(
        content(path), R"(\Aversion https://git-lfs\S+\s+oid sha256:((\w\w)(\w\w)\w{60})\s)");
    if (pointer.empty()) {
      continue;
    }
    files[path] = "";
    if (const auto& local = upstream.local()) {
      const fs::path stored = local->objects_folder().parent_path() / "lfs/objects" / pointer[2] /
                              pointer[3] / pointer[1];
      files[path] = fs::exists(stored) ? stored : "";
    }
  }
  return files;
}

}  // namespace ablab::git
