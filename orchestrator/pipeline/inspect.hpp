#pragma once

#include "pipeline/layouts.hpp"
#include "pipeline/measure.hpp"

namespace ablab {

/// Before any timing: checks each cell's output, profiles its arms, and finds what can be linked
/// again. Cells that have been inspected are left alone, so resuming is no second try.
void inspect(const OpenResult& result, PipelineContext& context, Layouts& layouts);

}  // namespace ablab
