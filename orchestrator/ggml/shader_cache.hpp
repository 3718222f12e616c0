#pragma once

#include <string>

namespace ablab::ggml {

/// Returns CMake code that wraps glslc in a cache, since ccache does not support glslc. Building
/// ggml's Vulkan backend runs glslc over a thousand times.
std::string shader_cache_prelude();

}  // namespace ablab::ggml
