#pragma once

#include <span>

#include "base/table.hpp"
#include "record/result.hpp"

namespace ablab {

using Results = std::span<const Result>;

/// What GitHub takes in one comment.
constexpr size_t k_max_markdown_bytes = 65536;

struct TextStyle {
  /// A wider table is folded in two.
  size_t width = SIZE_MAX;
  bool is_verbose = false;
};

// Several results come side by side, and then each by itself.

std::string render_text(Results results, TextStyle style = {});
/// Leaves out details until it fits in k_max_markdown_bytes, and says so.
std::string render_markdown(Results results);
/// One page that needs no other file, and runs no script.
std::string render_html(Results results);
/// Only the table, in the columns of llama.cpp's compare-llama-bench.py and with the range.
std::string render_comparison(Results results);
/// A line for each row.
std::string render_csv(Results results);

/// `path` is the result's folder, as the reader should see it.
std::string render_json(const Run& run, const Analysis& analysis, const std::string& path);
/// The same, with the bisection's fields at the top, its `status` among them.
std::string render_bisect_json(const Run& run, const Analysis& analysis, const std::string& path);

std::string markdown_table(const Table& table);
/// Text that Markdown shows as it is, on one line, and that mentions nobody on GitHub.
std::string escape_markdown(const std::string& text);

}  // namespace ablab
