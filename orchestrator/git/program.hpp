#pragma once

#include "exec/process.hpp"
#include "git/repository.hpp"

namespace ablab::git {

/// The git program, for what libgit2 lacks: loose patches, the missing objects of a partial clone,
/// and users' own repositories. It sees none of the system's settings.
ProcessResult run_git(const fs::path& git_folder, const Strings& arguments, const fs::path& folder,
                      Environment environment);

}  // namespace ablab::git
