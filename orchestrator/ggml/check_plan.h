#pragma once

#include "ggml/tensor.h"

// Decides where a graph is stopped to compare outputs, and which of them can be compared.
//
// A span is a run of nodes computed without a stop, so that a backend can fuse them. Only outputs
// still needed after the span are compared. In a model, the graph always stops at a sort, and
// between a matrix product and its input. Kernels that fuse across those stops go untested.

#pragma GCC visibility push(hidden)

/// An output that the baseline sends.
typedef struct {
  /// A hash that identifies the same node in the other arm's graph.
  uint64_t label;
  /// A hash of how the output was computed from earlier sent outputs. Equal recipes mean the same
  /// operations on the same bytes, whatever else differs in the graphs.
  uint64_t recipe;
  uint64_t offset;
  uint64_t bytes;
  uint64_t ends_span;
} SentOutput;

typedef struct {
  Tensor* tensor;
  /// For each source, the index of the node that produced its data; -1 for a leaf.
  int makers[k_max_sources];
  int layer;
  uint64_t label;
  uint64_t recipe;
  /// The node's index in CheckPlan::sent, or -1.
  int sent;
  bool stops_graph;
  /// Whether the node contributes to an output that can be compared.
  bool is_covered;
} PlannedNode;

typedef struct {
  void* graph;
  /// The nodes that compute something, in the graph's order.
  PlannedNode* nodes;
  int node_count;
  /// A hash of the nodes, and of the places where the backend changes.
  uint64_t hash;
  SentOutput* sent;
  int sent_count;
} CheckPlan;

/// Lists the graph's nodes. The first call also fills the KV caches with random numbers, which
/// stand in for a long context.
CheckPlan list_nodes(void* scheduler, void* graph);
/// For the baseline: chooses where to stop the graph, and fills in `sent`. A group of nodes that
/// runs as a whole when `turn` is even runs node by node when it is odd, and vice versa.
void plan_sending(CheckPlan* plan, void* scheduler, unsigned turn);
/// For the other arm: matches its nodes with the baseline's outputs, once `sent` holds those.
void plan_receiving(CheckPlan* plan, bool is_same_graph);

/// Hashes a tensor's operation, type and layout.
uint64_t hash_of_form(const Tensor* tensor);
/// Returns zeroed memory. Aborts if there is none.
void* allocate(size_t bytes);
/// Returns a copy of these bytes of the tensor, which the caller frees.
void* read_tensor(const Tensor* tensor, size_t offset, size_t bytes);

#pragma GCC visibility pop
