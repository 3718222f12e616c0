#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"

// These functions run curl, which knows the user's proxies and certificates. They throw
// NetworkError if the server does not answer.

namespace ablab {

/// Resumes the download if `file` holds a part. Returns false if the server has no such file.
bool download(const std::string& url, const fs::path& file, uint64_t max_bytes, Observer& observer);

/// Returns the page's text; empty if the server answers with an error.
std::string download_page(const std::string& url);

}  // namespace ablab
