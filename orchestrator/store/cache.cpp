#include "store/cache.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "os/system.hpp"

namespace ablab {
namespace {

fs::path find_root() {
  if (const auto folder = environment_value("XDG_CACHE_HOME")) {
    return fs::weakly_canonical(fs::absolute(*folder) / "ablab");
  }
  if (const auto home = environment_value("HOME")) {
    return fs::weakly_canonical(fs::absolute(*home) / ".cache/ablab");
  }
  throw InputError("there is no place for the cache. Set XDG_CACHE_HOME or HOME.");
}

uint64_t find_limit() {
  const std::string text = environment_value("ABLAB_CACHE_LIMIT").value_or("20G");
  const auto bytes = parse_size(text);
  if (!bytes) {
    throw InputError(
        fmt::format("ABLAB_CACHE_LIMIT cannot be '{}'. Write a size such as 20G.", text));
  }
  return *bytes;
}

}  // namespace

Cache::Cache() : m_root(find_root()), m_limit_bytes(find_limit()) {}

const Strings& Cache::parts() {
  static const Strings k_parts{"builds", "objects", "models", "clones", "notes", "demo", "scratch"};
  return k_parts;
}

void Cache::use(const fs::path& entry) {
  fs::last_write_time(entry, fs::file_time_type::clock::now());
  m_in_use.push_back(entry);
}

void Cache::trim() const {
  // ccache keeps to its own share, and its many files are slow to count.
  uint64_t total = objects_limit_bytes() + disk_usage(clones());
  std::vector<std::tuple<fs::file_time_type, fs::path, uint64_t>> entries;
  for (const fs::path& part : {builds(), models()}) {
    fs::create_directories(part);
    for (const auto& entry : fs::directory_iterator(part)) {
      entries.emplace_back(entry.last_write_time(), entry.path(), disk_usage(entry.path()));
      total += std::get<uint64_t>(entries.back());
    }
  }
  std::ranges::sort(entries);
  for (const auto& [used, path, bytes] : entries) {
    if (total > m_limit_bytes && !contains(m_in_use, path)) {
      fs::remove_all(path);
      total -= bytes;
    }
  }
}

std::string Cache::remember(const Strings& key, const std::function<std::string()>& compute) const {
  const fs::path note = m_root / "notes" / hash_parts(key);
  if (const auto known = try_read_file(note); known && !known->empty()) {
    return *known;
  }
  std::string value = compute();
  write_file(note, value);
  return value;
}

std::string Cache::digest(const fs::path& file) const {
  constexpr uint64_t k_small = uint64_t{1} << 20U;
  // A file that changed this recently could change again within one tick of its clock.
  constexpr double k_settled_s = 2;
  if (fs::file_size(file) < k_small || file_age_s(file) < k_settled_s) {
    return hash_file(file);
  }
  return remember({"sha256", file.string(), file_stamp(file)}, [&] { return hash_file(file); });
}

}  // namespace ablab
