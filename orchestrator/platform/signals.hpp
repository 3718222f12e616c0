#pragma once

#include <functional>

#include "platform/descendants.hpp"

namespace ablab {

/// From here on, Ctrl-C, SIGTERM and SIGHUP raise a flag, so that destructors can tidy up.
void catch_signals();
bool was_interrupted();
void throw_if_interrupted();
/// Runs `tidy_up` as if there had been no interrupt, so that it can start children.
void despite_interrupt(const std::function<void()>& tidy_up);

/// How often ablab has been continued after a stop, as by Ctrl-Z. Timings across one are void.
int suspensions();

/// Starts a process that ends the watched process groups when ablab dies, even by SIGKILL.
/// Call it before opening files: the watchdog keeps a copy of what is open.
void start_watchdog();
void watch_group(int group, Lineage lineage);
void forget_group(int group);

/// Ends a process group, stopped or not, and all of its lineage. SIGTERM comes first, so that it
/// can tidy up.
void end_group(int group, Lineage lineage);

}  // namespace ablab
