#pragma once

#include "git/local_repository.hpp"

namespace ablab {

bool is_source(const fs::path& file);

/// The lines that a diff adds, without comments and without documentation files.
std::string code_added_by(const std::string& diff);

/// Returns those `files` that the checkout's build files include as settings, such as config.mk.
Strings included_settings(const git::LocalRepository& checkout, Strings files);

/// The extensions, such as ".cu", of the sources that the checkout's build finds by a wildcard.
Strings endings_found_by_wildcard(const git::LocalRepository& checkout);

/// Selects the untracked files that a build needs: those with one of the `endings`, and those that
/// `naming_text` mentions. Files that a selected source file mentions are selected too. The rest
/// are left out, as they may hold secrets or old build output.
Strings needed_files(const git::LocalRepository& checkout, Strings untracked,
                     std::string naming_text, const Strings& endings);

}  // namespace ablab
