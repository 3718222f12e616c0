#pragma once

#include "ggml/tensor.h"

// Compares two processes operation by operation. The baseline writes each output to a stream. The
// other arm compares its own output, then replaces it with the baseline's, so errors do not add up.
// A fault that looks like rounding noise can go unnoticed.
//   ABLAB_STREAM        a named pipe, or a file if the two do not run at once
//   ABLAB_STREAM_BYTES  if set, the baseline ends once it has written this much
//   ABLAB_DIFFERENCES   the file for the differences found; it is not set for the baseline

#pragma GCC visibility push(hidden)

/// Returns whether a check is asked for. Ends the process if this ggml cannot be checked.
bool start_checking(void* graph);
/// Copies the baseline's input tensors to the other arm, for a program that fills them at random.
void share_leaves(void* graph);
/// Returns whether the caller should compute the graph. Both arms follow the baseline's
/// `is_wanted`. If `scheduler` is null, only the graph's final results are compared.
bool begin_check(void* scheduler, void* graph, bool is_wanted);
void end_check(void);

#pragma GCC visibility pop
