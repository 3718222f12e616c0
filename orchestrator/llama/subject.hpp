#pragma once

#include "bench/subject.hpp"

namespace ablab::llama {

/// Returns a GgmlSubject that also sets llama.cpp's CMake options. Other projects ignore them.
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

/// Lists llama.cpp's large folders that neither the build nor the benchmark's command needs.
/// Returns an empty list if the tree is not llama.cpp.
Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has);

}  // namespace ablab::llama
