#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C includes this too

// A program in lockstep prints this line to stderr, and then stops itself. Two numbers follow: the
// steps that it has finished, and the nanoseconds that it has spent in the current step.
#define ABLAB_PAUSE_LINE "ablab: paused at "

// When the program is continued, it reads a LockstepTurn from this file in its working folder.
#define ABLAB_TURN_FILE "turn"

struct LockstepTurn {
  /// The program pauses after a step if the step, or the turn so far, took at least this long.
  int64_t slice_ns;
  /// The program pauses in the middle of a step once the step has run for this long in total.
  int64_t step_ns;
};
