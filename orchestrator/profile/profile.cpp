#include "profile/profile.hpp"

#include <fmt/format.h>

#include <cstring>
#include <span>

#include "exec/preload.hpp"
#include "profile/sample_file.h"

namespace ablab {
namespace {

/// Reads only the used part of a sample file, which is large and sparse.
std::vector<uint64_t> read_sample_words(const fs::path& file) {
  const auto words_of = [&](size_t count) {
    const std::string bytes = try_read_file(file, count * sizeof(uint64_t)).value_or("");
    std::vector<uint64_t> words(
        std::max<size_t>(std::min(count, bytes.size() / sizeof(uint64_t)), k_header_words));
    std::memcpy(words.data(), bytes.data(),
                std::min(bytes.size(), words.size() * sizeof(uint64_t)));
    return words;
  };
  return words_of(words_of(k_header_words)[k_used_words]);
}

}  // namespace

void add_sampler(Command& command, const fs::path& folder, Sampling sampling) {
  preload(command, "sampler");
  command.allow_writing(folder);
  command.environment["ABLAB_SAMPLES"] = folder.string();
  if (sampling.is_fine) {
    command.environment["ABLAB_SAMPLES_FINE"] = "1";
  }
  if (sampling.starts_paused) {
    command.environment["ABLAB_SAMPLES_PAUSED"] = "1";
  }
}

void ProfileReader::read(const fs::path& folder, const ProcessResult& finished, Sampling sampling,
                         Profile& profile) {
  if (!finished.ok()) {
    profile.failure = fmt::format("its profiled launch failed ({})", finished.failure);
    return;
  }
  const double before_s = profile.sampled_s;
  double overhead_s = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    overhead_s += read_process(entry.path(), profile);
  }
  if (!sampling.starts_paused) {
    const double waited_s = finished.wall_s - std::max(finished.cpu_s, finished.runnable_s);
    const double sampled_s = profile.sampled_s - before_s;
    const double missed_s = finished.cpu_s - overhead_s - sampled_s;
    const double unsampled_s = std::max(waited_s, 0.0) + std::max(missed_s, 0.0);
    profile.unsampled = std::min(profile.unsampled.value_or(1),
                                 sampled_s > 0 ? unsampled_s / (sampled_s + unsampled_s) : 1);
  }
}

double ProfileReader::read_process(const fs::path& file, Profile& profile) {
  const std::vector<uint64_t> words = read_sample_words(file);
  std::string maps;
  std::map<std::vector<uint64_t>, double> by_addresses;
  for (size_t at = k_header_words; at < words.size() && words[at] != 0;) {
    const size_t count = std::min<size_t>(static_cast<uint32_t>(words[at]), words.size() - at - 1);
    const auto record = std::span(words).subspan(at + 1, count);
    if (words[at] >> 32U == k_maps_record) {
      maps.append(reinterpret_cast<const char*>(record.data()), record.size_bytes());
    } else if (count >= 2) {
      by_addresses[{record.rbegin(), record.rend() - 1}] += static_cast<double>(record[0]) / 1e9;
      ++profile.samples;
    }
    at += count + 1;
  }
  std::erase(maps, '\0');
  const Mappings mappings = parse_maps(maps);
  for (const auto& mapping : mappings) {
    profile.files.insert(mapping.second.sha256);
  }
  std::map<uint64_t, Frame> frames;
  for (const auto& [addresses, seconds] : by_addresses) {
    std::vector<Frame> stack;
    for (const uint64_t address : addresses) {
      if (!frames.contains(address)) {
        frames[address] = frame_at(address, mappings);
      }
      stack.push_back(frames[address]);
    }
    profile.stacks[stack] += seconds;
    profile.sampled_s += seconds;
  }
  return static_cast<double>(words[k_overhead_ns]) / 1e9;
}

ProfileReader::Mappings ProfileReader::parse_maps(const std::string& text) {
  Mappings mappings;
  for (const Strings& line : search_all(
           text, R"(^([0-9a-f]{1,16})-([0-9a-f]{1,16}) r-x. ([0-9a-f]{1,16}) \S+ \d+ +(/.*))")) {
    const fs::path file = line[4];
    if (std::error_code gone; !fs::is_regular_file(file, gone)) {
      continue;
    }
    if (!m_digests.contains(file)) {
      m_digests[file] = m_cache.digest(file);
    }
    const auto number = [&](size_t field) { return std::stoull(line[field], nullptr, 16); };
    // A later mapping replaces those that it overlaps.
    auto overlapped = mappings.upper_bound(number(1));
    while (overlapped != mappings.end() && overlapped->second.start < number(2)) {
      overlapped = mappings.erase(overlapped);
    }
    mappings[number(2)] = {number(1), number(3), file, m_digests[file]};
  }
  return mappings;
}

Frame ProfileReader::frame_at(uint64_t address, const Mappings& mappings) {
  const auto found = mappings.upper_bound(address);
  if (found == mappings.end() || found->second.start > address) {
    return {"[unknown]", ""};
  }
  const Mapping& mapping = found->second;
  const ElfFile& elf = m_files.try_emplace(mapping.sha256, mapping.file).first->second;
  const Symbol* function =
      elf.function_at(elf.address_of(address - mapping.start + mapping.file_offset));
  return {function != nullptr ? shown_name(function->name)
                              : fmt::format("[{}]", mapping.file.filename().string()),
          mapping.sha256};
}

std::string folded_stacks(const Profile& profile) {
  std::string text;
  for (const auto& [stack, seconds] : profile.stacks) {
    Strings names;
    std::ranges::transform(stack, std::back_inserter(names), &Frame::function);
    text += fmt::format("{} {:.0f}\n", join(names, ";"), seconds * 1e6);
  }
  return text;
}

}  // namespace ablab
