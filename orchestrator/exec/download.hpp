#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"

// These start curl, which knows the user's proxies and certificates. They throw NetworkError if
// the server gives no answer.

namespace ablab {

/// Goes on from what `file` holds already. False if the server has no such file.
bool download(const std::string& url, const fs::path& file, uint64_t max_bytes, Observer& observer);

/// Empty if the server does not give it.
std::string download_page(const std::string& url);

}  // namespace ablab
