#pragma once

#include <string>

#include "record/analysis.hpp"

namespace ablab {

/// A table wider than `width` is folded in two.
std::string render_text(const Run& run, const Analysis& analysis, size_t width = SIZE_MAX);
std::string render_markdown(const Run& run, const Analysis& analysis);
/// `path` is the result's folder, as the reader should see it.
std::string render_json(const Run& run, const Analysis& analysis, const std::string& path);

/// The same, with the bisection's fields at the top, its `status` among them.
std::string render_bisect_json(const Run& run, const Analysis& analysis, const std::string& path);

/// Text that Markdown shows as it is, on one line, and that mentions nobody on GitHub.
std::string escape_markdown(const std::string& text);

}  // namespace ablab
