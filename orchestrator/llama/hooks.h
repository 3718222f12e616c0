#pragma once

#include <stdint.h>

// What the files of the library that is preloaded into llama-bench share.

#pragma GCC visibility push(hidden)

typedef int (*ComputeGraph)(void* scheduler, void* graph);

/// 0 if the variable is not set.
uint64_t number_in(const char* variable);

/// Saves the logits or embeddings of this step, if ABLAB_LOGITS asks for that.
void save_step(void* context, uint32_t step);

// These do nothing unless ABLAB_LOCKSTEP is set.

/// A part is one prompt or one generation. It has a step for the prompt, or for each token.
void begin_part(void* context);
/// Computes the graph in any case.
int time_graph(void* scheduler, void* graph, ComputeGraph compute);
void end_step(void);
void end_parts(void);

#pragma GCC visibility pop
