#pragma once

#include "ggml/tensor.h"

// Decides where a graph is stopped to compare outputs, and which of them can be compared.
//
// A span is a run of nodes that are computed without a stop, so that a backend can fuse them. The
// baseline sends those outputs of a span that are still needed after it.

#pragma GCC visibility push(hidden)

/// An output that the baseline sends.
typedef struct {
  /// Finds the same node in another graph.
  uint64_t label;
  /// Hashes all that went into the output since the last ones that were sent. Equal recipes mean
  /// the same operations on the same bytes, whatever else differs in the graphs.
  uint64_t recipe;
  uint64_t offset;
  uint64_t bytes;
  uint64_t ends_span;
} SentOutput;

typedef struct {
  Tensor* tensor;
  /// For each source, the node whose output it is or views; -1 for a leaf.
  int makers[k_max_sources];
  int layer;
  uint64_t label;
  uint64_t recipe;
  /// Its place among the sent outputs, or -1.
  int sent;
  bool stops_graph;
  /// Whether it goes into an output that can be compared.
  bool is_covered;
} PlannedNode;

typedef struct {
  void* graph;
  /// Those that are computed, in their order.
  PlannedNode* nodes;
  int node_count;
  /// Of the nodes, and of where the backend changes.
  uint64_t hash;
  SentOutput* sent;
  int sent_count;
} CheckPlan;

/// Lists the graph's nodes. Before the first graph, it fills the caches with random numbers, so
/// that a depth need not be computed.
CheckPlan list_nodes(void* scheduler, void* graph);
/// For the baseline: chooses the spans and fills in `sent`. Successive `turn`s keep other spans
/// whole.
void plan_sending(CheckPlan* plan, void* scheduler, unsigned turn);
/// For the other arm, once `sent` holds the baseline's.
void plan_receiving(CheckPlan* plan, bool is_same_graph);

/// Hashes a tensor's operation, type and layout.
uint64_t hash_of_form(const Tensor* tensor);
/// The memory is zeroed. Aborts if there is none.
void* allocate(size_t bytes);
/// The caller frees it.
void* read_tensor(const Tensor* tensor, size_t offset, size_t bytes);

#pragma GCC visibility pop
