#pragma once

#include "exec/command.hpp"
#include "llama/bench_io.hpp"
#include "record/operations.hpp"
#include "record/timeline.hpp"

// Reads the timings that a launch of llama-bench recorded in lockstep.

namespace ablab::llama {

/// Makes llama-bench record its spans in the launch's folder, and stop itself after each turn.
void follow_lockstep(Command& command, bool has_device);

/// Tells the hooks which of the launch's steps are not timed. With `skips_depth`, llama-bench skips
/// computing the tokens that fill the context. The timed steps still do the same work.
void mark_untimed_steps(Command& command, const TestShape& test, bool skips_depth);

/// One prompt or one generation.
struct Part {
  /// Time that llama-bench's clock counted, but that went to ablab's pauses or to other processes.
  double paused_s = 0;
  double stolen_s = 0;
  std::vector<Trace::Span> spans;
  bool is_traced = true;
};

struct RecordedParts {
  std::vector<Operation> operations;
  /// Empty if the launch recorded no timings.
  std::vector<Part> parts;
};

/// Throws BadOutput if the files in the launch's folder do not match the turns in `timeline`.
RecordedParts read_parts(const fs::path& folder, const Timeline& timeline);

/// Returns one merged Part for each repetition that llama-bench timed, without the warm-up and the
/// filling of the context. Empty if there are too few parts.
std::vector<Part> timed_repetitions(const std::vector<Part>& parts, const TestShape& test,
                                    size_t repetitions, bool has_warm_up);

}  // namespace ablab::llama
