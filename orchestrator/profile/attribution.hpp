#pragma once

#include "profile/profile.hpp"
#include "record/run.hpp"

namespace ablab {

/// Whether either arm loaded the file.
bool was_loaded(const FileChange& change, const Profile& baseline, const Profile& profile);

/// Compares an arm's profile with the baseline's. `changes` are the files in which the arms differ.
/// Also sets `share` on each of their changed functions that was sampled.
ProfileSummary summarise_profiles(const Profile& baseline, const Profile& profile,
                                  const std::vector<FileChange*>& changes);

}  // namespace ablab
