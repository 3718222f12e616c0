#include "git/lfs.hpp"

#include "git/trees.hpp"

namespace ablab::git {

NamedFiles find_lfs_files(const Upstream& upstream, const std::string& tree) {
  const Repository& clone = upstream.clone();
  const Entries blobs = list_blobs(clone, tree);
  const bool uses_lfs = std::ranges::any_of(blobs, [&](const auto& blob) {
    return blob.first.ends_with(".gitattributes") &&
           has_text(read_blob(clone, blob.second).value_or(""), "filter=lfs");
  });
  NamedFiles files;
  for (const auto& [path, id] : uses_lfs ? blobs : Entries{}) {
    const Strings pointer =
        search(read_blob(clone, id).value_or(""),
               R"(\Aversion https://git-lfs\S+\s+oid sha256:((\w\w)(\w\w)\w{60})\s)");
    if (!pointer.empty()) {
      const fs::path stored = upstream.names().objects_folder().parent_path() / "lfs/objects" /
                              pointer[2] / pointer[3] / pointer[1];
      files[path] = fs::exists(stored) ? stored : "";
    }
  }
  return files;
}

}  // namespace ablab::git
