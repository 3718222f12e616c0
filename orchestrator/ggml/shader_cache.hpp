#pragma once

#include <string>

namespace ablab::ggml {

/// CMake code that puts a cache before glslc, which ccache does not know. ggml's Vulkan backend
/// calls it over a thousand times.
std::string shader_cache_prelude();

}  // namespace ablab::ggml
