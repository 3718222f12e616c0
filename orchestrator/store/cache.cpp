#include "store/cache.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "platform/system.hpp"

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

Cache::Cache() : Cache(find_root()) {}

Cache::Cache(fs::path root) : m_root(std::move(root)), m_limit_bytes(find_limit()) {}

fs::path Cache::sandboxed_objects(const std::string& upstream) const {
  return builds() / hash_parts({"objects", upstream}).substr(0, 24);
}

const Strings& Cache::parts() {
  static const Strings k_parts{"builds", "objects", "models",  "releases", "clones",
                               "notes",  "demo",    "scratch", "machines"};
  return k_parts;
}

std::vector<fs::path> Cache::entries(const std::string& part) const {
  const std::map<std::string, std::string> names{
      {"builds", "[0-9a-f]{24}"},
      {"models", R"([\w.]+-[\w-]+-v\d+)"},
      {"releases", R"([0-9a-f]{24}(\.part)?)"},
      {"clones", R"(.*-[0-9a-f]{12}\.git)"},
      {"notes", "[0-9a-f]{64}.*"},
      {"demo", "[0-9a-f]{12}"},
      {"objects", R"([0-9a-f]|tmp|lock|shaders|ccache\.conf|CACHEDIR\.TAG)"},
      {"scratch", R"(\w{6}|plan-logs|worktrees)"},
      {"machines", R"(.*-[0-9a-f]{12})"}};
  std::vector<fs::path> own;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(m_root / part, absent)) {
    if (!search(entry.path().filename().string(), fmt::format(R"(\A({})\z)", names.at(part)))
             .empty()) {
      own.push_back(entry.path());
    }
  }
  return own;
}

void Cache::provide(const fs::path& folder, const std::function<void()>& make) {
  const fs::path seal = folder / "seal";
  const auto files = [&] {
    std::map<fs::path, std::string> stamps;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file() && entry.path() != seal) {
        stamps[entry.path()] = file_stamp(entry.path());
      }
    }
    return stamps;
  };
  const auto summary = [&] {
    Strings parts;
    for (const auto& [file, stamp] : files()) {
      append(parts, {file.string(), stamp});
    }
    return hash_parts(parts);
  };
  if (const auto sealed = try_read_file(seal); sealed && sealed == summary()) {
    return;
  }
  fs::remove_all(folder);
  fs::create_directories(folder);
  make();
  for (const auto& file : files()) {
    flush_to_disk(file.first);
  }
  write_file(seal, summary());
}

void Cache::use(const fs::path& entry) {
  fs::last_write_time(entry, fs::file_time_type::clock::now());
  m_in_use.push_back(entry);
}

void Cache::trim() {
  // Assume that ccache has filled its size limit, since measuring its many files is slow.
  uint64_t total = objects_limit_bytes() + disk_usage(clones());
  std::vector<std::tuple<fs::file_time_type, fs::path, uint64_t>> by_age;
  for (const char* part : {"builds", "models", "releases"}) {
    for (const fs::path& entry : entries(part)) {
      total += std::get<uint64_t>(
          by_age.emplace_back(fs::last_write_time(entry), entry, disk_usage(entry)));
    }
  }
  if (const fs::path shaders = objects() / "shaders"; fs::exists(shaders)) {
    total += std::get<uint64_t>(
        by_age.emplace_back(fs::last_write_time(shaders), shaders, disk_usage(shaders)));
  }
  std::ranges::sort(by_age);
  for (const auto& [used, path, bytes] : by_age) {
    if (total > m_limit_bytes && !contains(m_in_use, path)) {
      fs::remove_all(path);
      total -= bytes;
    }
  }
  m_in_use.clear();
}

std::string Cache::remember(const Strings& key, const std::function<std::string()>& compute) const {
  const fs::path note = m_root / "notes" / hash_parts(key);
  // The file starts with a digest of the value, so that a damaged value is computed again.
  const auto sealed = [](const std::string& value) { return hash_parts({value}) + value; };
  const std::string known = try_read_file(note).value_or("");
  std::string value = known.substr(std::min(known.size(), sealed("").size()));
  if (known != sealed(value)) {
    value = compute();
    write_file(note, sealed(value));
  }
  return value;
}

std::string Cache::digest(const fs::path& file) const {
  constexpr uint64_t k_small = uint64_t{1} << 20U;
  // Do not cache the digest of a just-written file. Another write could follow with the same date.
  constexpr double k_settled_s = 2;
  if (fs::file_size(file) < k_small || file_age_s(file) < k_settled_s) {
    return hash_file(file);
  }
  return remember({"sha256", file.string(), file_stamp(file)}, [&] { return hash_file(file); });
}

}  // namespace ablab
