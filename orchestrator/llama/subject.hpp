#pragma once

#include "bench/subject.hpp"

namespace ablab::llama {

/// llama.cpp or another ggml project, with a tier for each CPU variant module. The program is the
/// first word of bench.run, or else the one that bench.kind is named after.
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

}  // namespace ablab::llama
