#pragma once

#include "bench/subject.hpp"

// ggml's backends besides the CPU's, as far as they can be judged before anything is built.

namespace ablab::ggml {

/// Adds what builds the backends that the experiment names, in every arm alike. Throws Refusal if
/// they could not be measured.
void add_backends(const Experiment& experiment, const std::vector<TreeReader>& trees,
                  BuildDefaults& defaults);

/// The backend on which to judge a change to these files; empty for the CPU. That is the CPU if it
/// is edited, or else an edited backend that this machine has, or else the CPU if shared code is
/// edited. Failing those, it is one that add_backends() refuses.
std::string backend_changed_by(const Strings& files);

/// The GPU's backend that this machine can build and run; empty if there is none.
std::string backend_of_machine();
bool has_gpu();

/// backend_changed_by(), or "cpu", and then each other edited one that this machine can build and
/// run.
Strings backends_to_review(const Strings& files);

/// Names the backends whose sources differ between the variants, and that none of them runs.
Warnings warn_of_untested_backends(const Experiment& experiment,
                                   const std::vector<Variant>& variants);

}  // namespace ablab::ggml
