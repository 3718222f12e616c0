#pragma once

#include "jobs/workspace.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// The far end of --ssh. Each job has a folder of its own in the workspace, and the observer gets
/// the lines of its log.
ssh::Message answer(const ssh::Message& request, const Workspace& jobs);

/// What a job's results are named after. Reports are shared, so it is not the host's name.
std::string machine_label(const std::string& job);

}  // namespace ablab
