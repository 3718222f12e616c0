#pragma once

#include "base/error.hpp"
#include "base/observer.hpp"
#include "store/cache.hpp"

namespace ablab {

/// No release exists with the tag, or the release has no build for this platform.
class MissingRelease : public InputError {
public:
  using InputError::InputError;
};

struct ReleaseRequest {
  /// The URL or path of an archive or a folder, with {tag} in it.
  std::string pattern;
  std::string tag;
  /// The program to find in the release. If empty, provide_release() returns the top folder.
  std::string program;
};

/// Returns the folder that holds the release's program. Downloads and unpacks the release unless it
/// is cached. Throws MissingRelease, NetworkError, or OperationError for a damaged archive.
fs::path provide_release(const ReleaseRequest& request, Cache& cache, Observer& observer);

/// All tags from `one` to `other` in rising order, as in b100, b101, b102. Empty if the two tags
/// are not of that form: a shared prefix followed by a number.
Strings numbered_tags(const std::string& one, const std::string& other);

}  // namespace ablab
