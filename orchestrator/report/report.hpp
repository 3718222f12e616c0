#pragma once

#include <span>

#include "base/table.hpp"
#include "record/result.hpp"

namespace ablab {

using Results = std::span<const Result>;

/// GitHub's limit on the size of one comment.
constexpr size_t k_max_markdown_bytes = 65536;

struct TextStyle {
  /// In characters. A table that is wider is split into two tables.
  size_t width = SIZE_MAX;
  bool is_verbose = false;
};

// Text, Markdown and HTML show several results side by side in one table, and also each in full.

std::string render_text(Results results, TextStyle style = {});
/// Leaves out details until it fits in k_max_markdown_bytes, and says so.
std::string render_markdown(Results results);
/// One page that needs no other file, and runs no script.
std::string render_html(Results results);
/// Only the table, in the columns of llama.cpp's compare-llama-bench.py and with the range.
std::string render_comparison(Results results);
/// A header line, then a line for each row of each result.
std::string render_csv(Results results);

/// `path` is the result's folder, as the reader should see it.
std::string render_json(const Run& run, const Analysis& analysis, const std::string& path);
/// Like render_json(), but with the fields of `bisect`, including its `status`, at the top level.
std::string render_bisect_json(const Run& run, const Analysis& analysis, const std::string& path);

std::string markdown_table(const Table& table);
/// Escapes text so that Markdown shows it literally, on one line, and GitHub notifies no @user.
std::string escape_markdown(const std::string& text);

}  // namespace ablab
