#pragma once

#include "jobs/workspace.hpp"
#include "pipeline/resume.hpp"

namespace ablab {

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start);

}  // namespace ablab
