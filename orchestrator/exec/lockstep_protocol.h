#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C includes this too

// A program in lockstep stops itself, after this line on its stderr. The numbers are the steps that
// it has finished, and the nanoseconds that it has had of the next.
#define ABLAB_PAUSE_LINE "ablab: paused at "

// When it is continued, it reads its turn from the file of this name in its folder.
#define ABLAB_TURN_FILE "turn"

struct LockstepTurn {
  /// It stops at the end of a step once the turn, or that step, has had this long.
  int64_t slice_ns;
  /// Or inside one, once the step has had this long.
  int64_t step_ns;
};
