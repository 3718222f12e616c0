#pragma once

#include "ggml/tensor.h"

// Compares each operation of two processes on the same inputs. The baseline writes its outputs to
// a stream. The other arm compares its own with them, and then goes on from the baseline's, so that
// no error is carried forward.
//   ABLAB_STREAM        a named pipe, or a file if the two do not run at once
//   ABLAB_STREAM_BYTES  if set, the baseline ends once it has written this much
//   ABLAB_DIFFERENCES   is set for the other arm alone: the file for what it finds

#pragma GCC visibility push(hidden)

/// Tells whether a check is asked for. Ends the process if this ggml cannot be checked.
bool start_checking(void* graph);
/// Gives the other arm the baseline's leaves, for a program that draws them at random.
void share_leaves(void* graph);
/// Tells whether to compute the graph, which the baseline's `is_wanted` decides for both. Without a
/// scheduler, only the graph's results are compared.
bool begin_check(void* scheduler, void* graph, bool is_wanted);
void end_check(void);

#pragma GCC visibility pop
