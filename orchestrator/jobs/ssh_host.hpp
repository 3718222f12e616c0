#pragma once

#include "jobs/workspace.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// The far end of --ssh. Each job has a folder of its own in the workspace, and the observer gets
/// the lines of its log.
ssh::Message answer(const ssh::Message& request, const Workspace& jobs);

}  // namespace ablab
