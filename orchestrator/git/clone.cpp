#include "git/clone.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>

#include "base/hash.hpp"
#include "git/plumbing.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

/// Whether a loose object passes zlib's checksum. libgit2 can loop for ever on a damaged object.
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

/// Removes the files that a killed ablab process left behind. Returns whether the clone is intact:
/// all checksums match, and every ref points to an existing object.
bool recover_clone(const fs::path& folder) {
  if (!Repository::open(folder)) {
    return false;
  }
  fs::remove_all(folder / "scratch");
  for (const auto& [name, file] : files_below(folder, "")) {
    if (name.ends_with(".lock") || name == "shallow" || name.starts_with("objects/pack/tmp_")) {
      fs::remove(file);
    } else if (name.starts_with("objects/") && !is_sound(file)) {
      return false;
    }
  }
  // For a damaged ref file, git prints a warning but still succeeds.
  const ProcessResult refs = run(git_command(folder, {"for-each-ref"}, folder));
  return refs.ok() && !has_text(refs.err, "broken ref");
}

}  // namespace

Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer) {
  const std::string plain = replace_pattern(without_credentials(url), R"((\.git)?/*\z)", "");
  const std::string identity = local ? local->objects_folder().string() : plain;
  const fs::path folder =
      clones / fmt::format("{}-{}.git", slug(fs::path(plain).filename().string()),
                           short_id(hash_parts({identity})));
  if (!recover_clone(folder)) {
    if (fs::remove_all(folder) > 0) {
      observer.note(
          fmt::format("the cached clone of {} is damaged, and is made again", label_of(url)));
    }
    Repository::create_bare(folder);
  }
  write_file(folder / "HEAD", fmt::format("ref: {}\n", k_remote_head));
  if (local) {
    write_file(folder / "objects/info/alternates", identity + "\n");
  }
  return Repository::open(folder).value();
}

}  // namespace ablab::git
