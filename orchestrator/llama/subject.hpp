#pragma once

#include "bench/subject.hpp"

namespace ablab::llama {

/// llama.cpp or another ggml project, with a tier for each CPU variant module. The program is the
/// first word of bench.run, or else the one that bench.kind is named after.
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

/// llama.cpp's large folders that no build reads, unless a command names them or the tree is
/// another project's.
Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has);

}  // namespace ablab::llama
