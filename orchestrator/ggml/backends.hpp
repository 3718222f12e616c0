#pragma once

#include "bench/subject.hpp"

// What can be decided about ggml's non-CPU backends before anything is built.

namespace ablab::ggml {

/// Adds the CMake options for the backends that the experiment names, the same in every arm. Throws
/// Refusal if a backend could not be measured.
void add_backends(const Experiment& experiment, const std::vector<TreeReader>& trees,
                  BuildDefaults& defaults);

/// Returns the backend on which to test a change to these files; empty means the CPU. The result
/// may be a backend that cannot run here, if the change touches no code that the CPU runs.
std::string backend_changed_by(const Strings& files);

/// A GPU backend that this machine can build and run; empty if there is none.
std::string backend_of_machine();
bool has_gpu();

/// Returns the backends on which to review a change. The first is backend_changed_by(), or "cpu".
/// The rest are the other edited backends that this machine can build and run.
Strings backends_to_review(const Strings& files);

/// Warns of backends whose sources the change edits, but that no variant runs.
Warnings warn_of_untested_backends(const Experiment& experiment,
                                   const std::vector<Variant>& variants);

}  // namespace ablab::ggml
