#pragma once

#include "base/text.hpp"

// The command-line flags that llama.cpp's programs share.

namespace ablab::llama {

/// The flag for a key of bench.params: "ub" gives -ub, and "cpu_strict" gives --cpu-strict.
std::string flag_of(const std::string& parameter);
/// Returns the short spelling of a common flag, and any other word unchanged.
std::string short_flag(const std::string& word);

bool is_flag(const std::string& word);
/// Returns the value of the last flag that matches the regex `flags`; empty if none does.
std::string value_of(const Strings& arguments, const std::string& flags);

/// Rewrites the arguments in the spelling of the version that printed this --help text.
Strings respelt(const Strings& arguments, const std::string& help);

/// Returns `common` followed by `own`. A flag in `own` replaces the same flag in `common`, because
/// llama-bench would run a test for each value of a repeated flag.
Strings merge_arguments(const Strings& common, const Strings& own);

}  // namespace ablab::llama
