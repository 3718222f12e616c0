#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C includes this too

// The files that lockstep.c writes in a launch's folder. A span is a stretch of time, usually that
// of one node or of several fused nodes.

// This file has a line for each kind of span. Types and shapes are those of the span's first node:
//   ID SRC0_TYPE,SRC1_TYPE,TYPE SHAPE SRC0_SHAPE OP,OP,...
#define ABLAB_KINDS_FILE "kinds"
// This file has SpanRecords that cover all the time from the first prompt or generation on.
#define ABLAB_SPANS_FILE "spans"

enum SpecialSpan {
  /// The untimed stretch that comes before a prompt, a generation or the end.
  k_before_part,
  /// The time for which the process was stopped. It ends a turn.
  k_pause,
  k_bookkeeping,
  k_between_graphs,
  /// A graph whose nodes cannot be told apart.
  k_untraced_graph,
  k_special_spans,
};

struct SpanRecord {
  uint64_t kind;
  int64_t ns;
};
