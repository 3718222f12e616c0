#pragma once

#include "exec/command.hpp"
#include "llama/bench_io.hpp"
#include "record/operations.hpp"
#include "record/timeline.hpp"

// What a launch of llama-bench in lockstep has recorded of its time.

namespace ablab::llama {

/// Has llama-bench record them in its folder, and stop after each turn.
void follow_lockstep(Command& command, bool has_device);

/// Tells the hooks which of the launch's steps are not timed. With `skips_depth`, the KV cache gets
/// its cells and no values, which takes almost no time and gives the same work afterwards.
void mark_untimed_steps(Command& command, const TestShape& test, bool skips_depth);

/// One prompt or one generation.
struct Part {
  /// The time that llama-bench's clock counts and that was ablab's, or that of other work.
  double paused_s = 0;
  double stolen_s = 0;
  std::vector<Trace::Span> spans;
  bool is_traced = true;
};

struct RecordedParts {
  std::vector<Operation> operations;
  /// Empty if the launch did not follow the lockstep.
  std::vector<Part> parts;
};

/// Throws BadOutput if the files in the launch's folder do not fit its turns.
RecordedParts read_parts(const fs::path& folder, const Timeline& timeline);

/// Joins the parts of each repetition that llama-bench timed, and leaves out those of its warm-up
/// and its depth. Empty if there are too few.
std::vector<Part> timed_repetitions(const std::vector<Part>& parts, const TestShape& test,
                                    size_t repetitions, bool has_warm_up);

}  // namespace ablab::llama
