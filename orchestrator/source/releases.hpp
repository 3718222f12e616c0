#pragma once

#include "base/error.hpp"
#include "base/observer.hpp"
#include "store/cache.hpp"

namespace ablab {

/// Nothing was published under that tag, or not for this target.
class MissingRelease : public InputError {
public:
  using InputError::InputError;
};

struct ReleaseRequest {
  /// The URL or path of an archive or a folder, with {tag} in it.
  std::string pattern;
  std::string tag;
  /// Empty for a command, whose path starts at the top of the release.
  std::string program;
};

/// The folder that holds the release's program. It is downloaded and unpacked unless the cache has
/// it. Throws MissingRelease, NetworkError, or OperationError for a damaged archive.
fs::path provide_release(const ReleaseRequest& request, Cache& cache, Observer& observer);

/// All tags from one to the other in rising order, if both are the same prefix and a number.
Strings numbered_tags(const std::string& one, const std::string& other);

}  // namespace ablab
