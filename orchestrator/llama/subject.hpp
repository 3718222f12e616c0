#pragma once

#include "bench/subject.hpp"

namespace ablab::llama {

/// Returns a ggml subject that also sets llama.cpp's CMake options, which other projects ignore.
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

/// Lists llama.cpp's large folders that no build reads. Omits any that the benchmark's command
/// names, and is empty if the tree is another project's.
Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has);

}  // namespace ablab::llama
