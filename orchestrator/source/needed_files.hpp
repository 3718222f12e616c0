#pragma once

#include "git/local_repository.hpp"

namespace ablab {

bool is_source(const fs::path& file);

/// The lines that a diff adds, without comments and without documentation files.
std::string code_added_by(const std::string& diff);

/// Returns the `files` that the checkout's build includes as local settings, such as config.mk.
Strings included_settings(const git::LocalRepository& checkout, Strings files);

/// The extensions, such as ".cu", of the sources that the checkout's build finds by a wildcard.
Strings endings_found_by_wildcard(const git::LocalRepository& checkout);

/// Selects the untracked files that a build needs. A file is needed if it has one of the `endings`,
/// or if `naming_text` or a needed source file mentions it. The other files are left out, as they
/// may hold secrets or the output of the user's own builds.
Strings needed_files(const git::LocalRepository& checkout, Strings untracked,
                     std::string naming_text, const Strings& endings);

}  // namespace ablab
