#pragma once

#include <stdint.h>

// Declarations shared by the source files of the library that is preloaded into llama-bench.

#pragma GCC visibility push(hidden)

typedef int (*ComputeGraph)(void* scheduler, void* graph);

/// Reads a number from an environment variable; 0 if the variable is not set.
uint64_t number_in(const char* variable);

/// Saves the logits or embeddings of this step, if ABLAB_LOGITS asks for that.
void save_step(void* context, uint32_t step);

// The functions below time and pause nothing unless ABLAB_LOCKSTEP is set.

/// A part is one prompt or one generation. A prompt is one step, and so is each generated token.
void begin_part(void* context);
/// Computes the graph, and in lockstep also times its nodes.
int time_graph(void* scheduler, void* graph, ComputeGraph compute);
void end_step(void);
void end_parts(void);

#pragma GCC visibility pop
