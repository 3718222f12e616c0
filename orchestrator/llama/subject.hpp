#pragma once

#include "bench/subject.hpp"

namespace ablab::llama {

/// A ggml project with llama.cpp's options, which other such projects ignore.
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

/// llama.cpp's large folders that no build reads, unless a command names them or the tree is
/// another project's.
Strings unneeded_paths(const Experiment& experiment,
                       const std::function<bool(const std::string&)>& tree_has);

}  // namespace ablab::llama
