#include "ggml/shards.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace ablab::ggml {

std::vector<fs::path> shards_of(const fs::path& file) {
  const Strings parts = search(file.string(), R"(\A(.*)-\d{5}(-of-(\d{5})\.gguf)\z)");
  std::vector<fs::path> shards{file};
  for (int number = 1; !parts.empty() && number <= std::stoi(parts[3]); ++number) {
    if (const fs::path shard = fmt::format("{}-{:05}{}", parts[1], number, parts[2]);
        fs::exists(shard)) {
      add_unique(shards, shard);
    }
  }
  return shards;
}

}  // namespace ablab::ggml
