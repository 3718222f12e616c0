#pragma once

#include <vector>

#include "platform/files.hpp"

namespace ablab::ggml {

/// All files of a model that is split as llama-gguf-split does; otherwise just `file`.
std::vector<fs::path> shards_of(const fs::path& file);

}  // namespace ablab::ggml
