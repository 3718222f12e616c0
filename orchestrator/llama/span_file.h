#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C includes this too

// What lockstep.c writes in a launch's folder.

// Has a line for each kind of span: its number, the types, shape and first input's shape of its
// first node, and the operations of all its nodes. Commas part the items of a list.
#define ABLAB_KINDS_FILE "kinds"
// Has a SpanRecord for all the time from the first part on.
#define ABLAB_SPANS_FILE "spans"

enum SpecialSpan {
  /// The untimed stretch that comes before a prompt, a generation or the end.
  k_before_part,
  /// Ends a turn.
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
