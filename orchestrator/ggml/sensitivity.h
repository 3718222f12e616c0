#pragma once

#include "ggml/tensor.h"

// Measures how much error 8-bit activations cause in one operation. No fixed limit would do: in a
// trained model, huge activations and cancelling sums make that error vary widely.

#pragma GCC visibility push(hidden)

/// Recomputes a matrix product or attention node with its activations at 8-bit precision. Returns
/// false if it cannot. The node's inputs must still be in memory, and are left unchanged.
bool compute_coarsely(void* backend, Tensor* node);

#pragma GCC visibility pop
