#pragma once

#include "git/local_repository.hpp"

namespace ablab {

bool is_source(const fs::path& file);

/// The lines that a diff adds, without documents and comments.
std::string code_added_by(const std::string& diff);

/// Returns the `files` that the checkout's build includes as local settings, such as config.mk.
Strings included_settings(const git::LocalRepository& checkout, Strings files);

/// The extensions, such as ".cu", of the sources that the checkout's build finds by a wildcard.
Strings endings_found_by_wildcard(const git::LocalRepository& checkout);

/// Selects the untracked files that a build needs: those that `naming_text` mentions or that have
/// one of the `endings`, and any that these mention in turn. Other untracked files are left out, as
/// they may be secrets, profiles or the output of the user's own builds.
Strings needed_files(const git::LocalRepository& checkout, Strings untracked,
                     std::string naming_text, const Strings& endings);

}  // namespace ablab
