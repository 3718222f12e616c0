#pragma once

#include "platform/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Looks for cuobjdump beside `nvcc`, then on PATH, then in /usr/local/cuda. Empty if not found.
fs::path find_cuobjdump(const fs::path& nvcc);

/// Adds to `change` the CUDA kernels and SPIR-V shaders that differ between two builds of a file.
/// If the GPU code differs but no kernel can be named, adds a remark instead.
void compare_kernels(const fs::path& baseline, const fs::path& file, const fs::path& cuobjdump,
                     const fs::path& scratch, FileChange& change);

}  // namespace ablab
