#pragma once

#include <functional>

#include "platform/descendants.hpp"

namespace ablab {

/// After this call, Ctrl-C, SIGTERM and SIGHUP set a flag, so that destructors can tidy up. If
/// ablab is still running 10 s later, it exits at once.
void catch_signals();
bool was_interrupted();
void throw_if_interrupted();
/// Runs `tidy_up` with the interrupt flag cleared, so that it can run commands even after Ctrl-C.
void despite_interrupt(const std::function<void()>& tidy_up);

/// How often ablab was suspended, as by Ctrl-Z. A timing that spans a suspension is invalid.
int suspensions();

/// Starts a process that ends the watched process groups when ablab dies, even by SIGKILL.
/// Call it before opening files: the watchdog keeps a copy of what is open.
void start_watchdog();
void watch_group(int group, Lineage lineage);
void forget_group(int group);

/// Ends a process group, stopped or not, and every process of the lineage. The group gets SIGTERM
/// first, so that it can tidy up.
void end_group(int group, Lineage lineage);

}  // namespace ablab
