#include "source/releases.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "exec/download.hpp"
#include "store/unpack.hpp"

namespace ablab {
namespace {

constexpr const char* k_archive_suffix = R"(\.(tar\.gz|zip)\z)";
constexpr size_t k_max_numbered_tags = 100000;

bool is_url(const std::string& place) {
  return has_text(place, "://");
}

/// An archive's name without the tag, extension and toolkit version, which vary between releases.
std::string lasting_name(const std::string& place, const std::string& tag) {
  const std::string name = replace_all(fs::path(place).filename().string(), "-" + tag, "");
  return replace_pattern(replace_pattern(name, k_archive_suffix, ""), R"(-(cu)?\d+(\.\d+)+(?=-))",
                         "");
}

/// The archives in the same folder as `place`. Empty if the folder cannot be listed.
Strings neighbours_of(const std::string& place) {
  const std::string folder = place.substr(0, place.rfind('/') + 1);
  Strings names;
  if (is_url(place)) {
    // Unlike GitHub's API, this page is not limited to 60 requests an hour.
    const std::string assets =
        replace_pattern(folder, R"(/releases/download/([^/]+)/\z)", "/releases/expanded_assets/$1");
    const bool has_folders = !place.starts_with("https://github.com/") && assets != folder;
    const std::string page = download_page(assets) + (has_folders ? download_page(folder) : "");
    for (const Strings& link : search_all(page, R"re(href="(?:[^"]*/)?([\w.+-]+)")re")) {
      names.push_back(link[1]);
    }
  } else {
    for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
      names.push_back(entry.path().filename().string());
    }
  }
  std::erase_if(names,
                [](const std::string& name) { return search(name, k_archive_suffix).empty(); });
  // Sorted, so that the same archive is chosen each time if several toolkit versions match.
  std::ranges::sort(names);
  return transformed(names, [&](const std::string& name) { return folder + name; });
}

/// Calls `take` with `place`, the archive's path or URL. While `take` returns false, retries with
/// similar names, such as x.zip instead of x.tar.gz. Throws MissingRelease if all of them fail.
void try_names(const std::string& place, const std::string& tag,
               const std::function<bool(const std::string&)>& take) {
  const bool is_archive = !search(place, k_archive_suffix).empty();
  const std::string stem = replace_pattern(place, k_archive_suffix, "");
  if (take(place) || (is_archive && take(stem + (place.ends_with(".zip") ? ".tar.gz" : ".zip")))) {
    return;
  }
  const auto own = [&](const std::string& name) {
    // The folder or the file name must contain the tag, or the file may be from another release.
    return has_text(place.substr(0, place.rfind('/')), tag) ||
           has_word(fs::path(name).filename().string(), tag);
  };
  for (const std::string& other : is_archive ? neighbours_of(place) : Strings{}) {
    if (own(other) && lasting_name(other, tag) == lasting_name(place, tag) && take(other)) {
      return;
    }
  }
  throw MissingRelease(
      fmt::format("there is no release {} at {}. Check the tag, or take the next one: not every "
                  "build is released for every target.",
                  tag, place));
}

class ReleaseCache {
public:
  ReleaseCache(Cache& cache, Observer& observer) : m_cache(cache), m_observer(observer) {}

  fs::path from_server(const std::string& url, const std::string& tag) {
    return provide({url}, [&](const fs::path& files) {
      try_names(url, tag, [&](const std::string& name) {
        const fs::path part = entry_for({name}).concat(".part");
        if (!download(name, part, m_cache.limit_bytes(), m_observer)) {
          return false;
        }
        // Move the download out of `part` before unpacking. If the archive is damaged, the next run
        // then downloads it afresh instead of resuming.
        const ScratchFolder complete(m_cache.scratch());
        fs::rename(part, complete.path() / "archive");
        unpack_release(name, complete.path() / "archive", files);
        return true;
      });
    });
  }

  fs::path from_disk(const std::string& path, const std::string& tag) {
    fs::path found;
    try_names(path, tag, [&](const std::string& name) { return fs::exists(found = name); });
    return fs::is_directory(found)
               ? found
               : provide({found.string(), file_stamp(found)}, [&](const fs::path& files) {
                   unpack_release(found.string(), found, files);
                 });
  }

private:
  fs::path entry_for(const Strings& key) const {
    return m_cache.releases() / hash_parts(key).substr(0, 24);
  }

  fs::path provide(const Strings& key, const std::function<void(const fs::path&)>& fill) {
    const fs::path entry = entry_for(key);
    try {
      Cache::provide(entry, [&] { fill(entry / "files"); });
    } catch (const std::exception&) {
      fs::remove_all(entry);
      throw;
    }
    m_cache.use(entry);
    return entry / "files";
  }

  void unpack_release(const std::string& name, const fs::path& archive,
                      const fs::path& files) const {
    try {
      unpack(archive, files, m_cache.limit_bytes());
    } catch (const OperationError& error) {
      throw OperationError(fmt::format("cannot unpack {}: {}. The next try downloads it again. If "
                                       "it stays damaged, take another release.",
                                       name, error.what()),
                           error.cause);
    }
  }

  Cache& m_cache;
  Observer& m_observer;
};

/// Searches the whole release, since the program's folder differs between llama.cpp's releases.
fs::path folder_of_program(const fs::path& release, const ReleaseRequest& request) {
  for (const auto& entry : fs::recursive_directory_iterator(release)) {
    if (entry.path().filename() == request.program && entry.is_regular_file()) {
      return entry.path().parent_path();
    }
  }
  throw MissingRelease(
      fmt::format("the release {} has no {}. Take another one.", request.tag, request.program));
}

fs::path top_folder(const fs::path& unpacked) {
  const std::vector<fs::path> entries(fs::directory_iterator(unpacked), {});
  return entries.size() == 1 && fs::is_directory(entries[0]) && entries[0].filename() != "bin"
             ? entries[0]
             : unpacked;
}

}  // namespace

fs::path provide_release(const ReleaseRequest& request, Cache& cache, Observer& observer) {
  if (search(request.tag, R"(\A\w[\w.+-]*\z)").empty()) {
    throw InputError(printable(
        fmt::format("'{}' cannot be the tag of a release. Give one such as b9180.", request.tag)));
  }
  const std::string place = replace_all(request.pattern, "{tag}", request.tag);
  ReleaseCache releases(cache, observer);
  const fs::path release = is_url(place) ? releases.from_server(place, request.tag)
                                         : releases.from_disk(place, request.tag);
  if (!request.program.empty()) {
    return folder_of_program(release, request);
  }
  return release == place ? release : top_folder(release);
}

Strings numbered_tags(const std::string& one, const std::string& other) {
  const Strings ends = search(one + "\n" + other, R"(\A(\D*)(\d{1,9})\n\1(\d{1,9})\z)");
  if (ends.empty()) {
    return {};
  }
  const auto [first, last] = std::minmax({std::stoul(ends[2]), std::stoul(ends[3])});
  if (last - first > k_max_numbered_tags) {
    throw InputError(fmt::format("{} and {} are more than {} builds apart. Check the tags.", one,
                                 other, k_max_numbered_tags));
  }
  Strings tags;
  for (size_t number = first; number <= last; ++number) {
    tags.push_back(
        fmt::format("{}{:0{}}", ends[1], number, std::min(ends[2].size(), ends[3].size())));
  }
  return tags;
}

}  // namespace ablab
