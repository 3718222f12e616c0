#pragma once

#include "experiment/kind.hpp"

namespace ablab::llama {

/// The keys of `kind: llama-bench`.
KindSyntax bench_syntax();

}  // namespace ablab::llama
