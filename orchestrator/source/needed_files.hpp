#pragma once

#include "git/local_repository.hpp"

namespace ablab {

bool is_source(const fs::path& file);

/// The lines that a diff adds, without documents and comments.
std::string code_added_by(const std::string& diff);

/// Those of `files` that the checkout's build includes as local settings, such as config.mk.
Strings included_settings(const git::LocalRepository& checkout, Strings files);

/// The endings, such as ".cu", of the sources that the checkout's build finds without their names.
Strings endings_found_by_wildcard(const git::LocalRepository& checkout);

/// Those of a checkout's untracked files that a build needs: the ones that `naming_text` names, or
/// that have one of the `endings`, and whatever those name in turn. The others may be anything,
/// such as secrets, profiles and the products of the user's own builds.
Strings needed_files(const git::LocalRepository& checkout, Strings untracked,
                     std::string naming_text, const Strings& endings);

}  // namespace ablab
