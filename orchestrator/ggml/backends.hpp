#pragma once

#include "bench/subject.hpp"

// What can be decided about ggml's non-CPU backends before anything is built.

namespace ablab::ggml {

/// Adds the CMake options for the backends that the experiment names, the same in every arm. Throws
/// Refusal if a backend could not be measured.
void add_backends(const Experiment& experiment, const std::vector<TreeReader>& trees,
                  BuildDefaults& defaults);

/// Returns the backend on which to test a change to these files; empty means the CPU.
/// Prefers a changed GPU backend that may run here, unless the CPU backend changed too. Returns a
/// backend that cannot run here only if the change touches no code that the CPU runs.
std::string backend_changed_by(const Strings& files);

/// A GPU backend that this machine can build and run; empty if there is none.
std::string backend_of_machine();
bool has_gpu();

/// Returns backend_changed_by(), or "cpu" if that is empty, and then each other edited backend that
/// this machine can build and run.
Strings backends_to_review(const Strings& files);

/// Warns of backends whose sources the change edits, but that no variant runs.
Warnings warn_of_untested_backends(const Experiment& experiment,
                                   const std::vector<Variant>& variants);

}  // namespace ablab::ggml
