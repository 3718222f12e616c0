#pragma once

#include "ggml/tensor.h"

// In a trained model, a few activations dwarf the rest, and some products nearly cancel. Only a
// trial tells how much such an operation loses when its activations are rounded.

#pragma GCC visibility push(hidden)

/// Computes a matrix product or an attention again, with its activations rounded to 8 bits as the
/// coarsest kernels do, and tells whether it could. Its inputs must still be in memory, and are
/// left as they were.
bool compute_coarsely(void* backend, Tensor* node);

#pragma GCC visibility pop
