#pragma once

#include "bench/subject.hpp"

// ggml's backends besides the CPU's, as far as they can be judged before anything is built.

namespace ablab::ggml {

/// Adds what builds the backends that the experiment names, in every arm alike. Throws Refusal if
/// they could not be measured.
void add_backends(const Experiment& experiment, const std::vector<TreeReader>& trees,
                  BuildDefaults& defaults);

/// The backend that a change to these files is for; empty if it is the CPU. Of several, one that
/// this machine has comes first.
std::string backend_changed_by(const Strings& files);

}  // namespace ablab::ggml
