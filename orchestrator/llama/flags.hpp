#pragma once

#include "base/text.hpp"

// The command-line flags that llama.cpp's programs share.

namespace ablab::llama {

/// The flag for a key of bench.params: "ub" gives -ub, and "cpu_strict" gives --cpu-strict.
std::string flag_of(const std::string& parameter);
/// The short spelling of one of the common flags; any other word as it is.
std::string short_flag(const std::string& word);

bool is_flag(const std::string& word);
/// The value of the last of the flags that fit the pattern; empty if there is none.
std::string value_of(const Strings& arguments, const std::string& flags);

/// The arguments as the version with this --help spells them.
Strings respelt(const Strings& arguments, const std::string& help);

/// `common`, then `own`. llama-bench crosses a repeated flag instead of overriding it, so a flag
/// in `own` replaces the same in `common`.
Strings merge_arguments(const Strings& common, const Strings& own);

}  // namespace ablab::llama
