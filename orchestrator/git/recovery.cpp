#include "git/recovery.hpp"

#include <zlib.h>

#include <array>

#include "base/hash.hpp"
#include "git/libgit2.hpp"

namespace ablab::git {
namespace {

/// libgit2 can loop for ever on a damaged object, so zlib is asked, which has a checksum of its
/// own.
bool inflates(std::string packed) {
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  std::array<Bytef, 16384> block{};
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = block.data();
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

bool is_sound(const fs::path& file) {
  const fs::path kind = file.extension();
  if (kind == ".pack" || kind == ".idx") {
    return ends_with_own_sha1(file) &&
           fs::exists(fs::path(file).replace_extension(kind == ".pack" ? ".idx" : ".pack"));
  }
  return search(file.string(), R"(/objects/[0-9a-f]{2}/[0-9a-f]{38}\z)").empty() ||
         inflates(read_file(file));
}

bool has_whole_refs(const Repository& clone, const Strings& loose_names) {
  Strings names = loose_names;
  const auto collect = [](const char* name, void* list) {
    static_cast<Strings*>(list)->emplace_back(name);
    return 0;
  };
  const auto objects = try_get(git_repository_odb, clone.handle());
  return objects && git_reference_foreach_name(clone.handle(), collect, &names) == 0 &&
         std::ranges::all_of(names, [&](const std::string& name) {
           git_oid id;
           return git_reference_name_to_id(&id, clone.handle(), name.c_str()) == 0 &&
                  git_odb_exists(objects.get(), &id) != 0;
         });
}

}  // namespace

bool recover_clone(const fs::path& folder) {
  const auto clone = Repository::open(folder);
  if (!clone || !clone->is_bare() || !read_file(folder / "HEAD").starts_with("ref: refs/")) {
    return false;
  }
  fs::remove_all(folder / "scratch");
  // libgit2 passes over a ref whose file it cannot read.
  Strings refs;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::string path = entry.path().lexically_relative(folder).string();
    if (!entry.is_regular_file()) {
      continue;
    }
    if (path.ends_with(".lock") || path.starts_with("objects/pack/pack_git2_")) {
      fs::remove(entry.path());
    } else if (path.starts_with("refs/")) {
      refs.push_back(path);
    } else if (!is_sound(entry.path())) {
      return false;
    }
  }
  return has_whole_refs(*clone, refs);
}

}  // namespace ablab::git
