#pragma once

#include "ggml/tensor.h"

// In a trained model, a few activations dwarf the rest, and some products nearly cancel. How much
// precision such an operation loses to rounded activations can only be found by trying it.

#pragma GCC visibility push(hidden)

/// Recomputes a matrix product or an attention node with its activations as coarse as 8 bits, as in
/// the least precise kernels. Returns whether it could. The node's inputs must still be in memory,
/// and are left as they were.
bool compute_coarsely(void* backend, Tensor* node);

#pragma GCC visibility pop
