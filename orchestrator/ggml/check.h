#pragma once

#include "ggml/tensor.h"

// Compares each operation of two processes on the same inputs. The baseline writes its outputs to a
// stream. The other arm compares its own with them, and then continues from the baseline's, so that
// no error is carried forward. A fault as small and as evenly spread as rounding can pass.
//   ABLAB_STREAM        a named pipe, or a file if the two do not run at once
//   ABLAB_STREAM_BYTES  if set, the baseline ends once it has written this much
//   ABLAB_DIFFERENCES   the file for the differences found; it is not set for the baseline

#pragma GCC visibility push(hidden)

/// Returns whether a check is asked for. Ends the process if this ggml cannot be checked.
bool start_checking(void* graph);
/// Copies the baseline's input tensors to the other arm, for a program that fills them at random.
void share_leaves(void* graph);
/// Returns whether to compute the graph; the baseline's `is_wanted` decides that for both arms.
/// Without a scheduler, only the graph's final results are compared.
bool begin_check(void* scheduler, void* graph, bool is_wanted);
void end_check(void);

#pragma GCC visibility pop
