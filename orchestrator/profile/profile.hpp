#pragma once

#include <set>

#include "binary/elf_file.hpp"
#include "exec/process.hpp"
#include "store/cache.hpp"

namespace ablab {

struct Frame {
  /// The function's display name, or its file's name in brackets if it has no symbol.
  std::string function;
  std::string file_sha256;

  bool operator<(const Frame& other) const {
    return std::tie(function, file_sha256) < std::tie(other.function, other.file_sha256);
  }
};

/// Where the time of one arm's launches went.
struct Profile {
  /// CPU seconds by stack, from the outermost frame in.
  std::map<std::vector<Frame>, double> stacks;
  size_t samples = 0;
  double sampled_s = 0;
  /// The share of time spent waiting, or in code that the sampler did not reach. Load from other
  /// processes inflates this share, so the lowest value of all launches is kept.
  std::optional<double> unsampled;
  /// The digests of the programs and libraries that were loaded.
  std::set<std::string> files;
  /// Why the profile cannot be used; empty if it can.
  std::string failure;
};

struct Sampling {
  /// Whether to sample by the wall clock. That gives about 4,000 samples a second instead of 250,
  /// but interrupts sleeps.
  bool is_fine = false;
  /// Whether sampling stays off until another preloaded library turns it on.
  bool starts_paused = false;
};

/// Makes the command write its samples to the empty `folder`.
void add_sampler(Command& command, const fs::path& folder, Sampling sampling);

/// Reads samples, and remembers the symbols of the files that it has met.
class ProfileReader {
public:
  explicit ProfileReader(const Cache& cache) : m_cache(cache) {}

  /// Adds a launch's samples to `profile`. The programs and libraries that it ran must still exist.
  void read(const fs::path& folder, const ProcessResult& finished, Sampling sampling,
            Profile& profile);

private:
  struct Mapping {
    uint64_t start = 0;
    uint64_t file_offset = 0;
    fs::path file;
    std::string sha256;
  };
  /// Keyed by each mapping's end address, which is exclusive.
  using Mappings = std::map<uint64_t, Mapping>;

  /// Returns the sampler's overhead in seconds.
  double read_process(const fs::path& file, Profile& profile);
  Mappings parse_maps(const std::string& text);
  Frame frame_at(uint64_t address, const Mappings& mappings);

  const Cache& m_cache;
  std::map<fs::path, std::string> m_digests;
  /// By digest.
  std::map<std::string, ElfFile> m_files;
};

/// A line for each stack with its microseconds, as flame graph tools take them.
std::string folded_stacks(const Profile& profile);

}  // namespace ablab
