#pragma once

#include "base/observer.hpp"
#include "git/repository.hpp"

// All network access goes through the git program. It runs with the user's settings and variables,
// so it reaches any remote that the user can. It never prompts for a password or passphrase.

namespace ablab::git {

/// How a remote is reached.
struct Connection {
  std::string url;
  /// The local repository's git settings, each as a key, a line break and a value.
  Strings settings;
  /// If the local repository is shallow, its "shallow" file, which lists where the history ends.
  fs::path shallow_file;
  /// Whether the local repository is a partial clone of this remote. If so, fetching a ref skips
  /// file contents (blobs), which can be fetched later by id.
  bool is_promisor = false;
  /// The timeout: how long git may go without printing anything.
  double patience_s = 120;
};

/// All of the remote's refs, and HEAD. Throws OperationError.
Refs list_refs(const Repository& clone, const Connection& connection);

/// Downloads the `wanted` refspecs or object ids into the clone. `options` go to `git fetch`.
/// Throws OperationError.
void fetch(const Repository& clone, const Connection& connection, const Strings& wanted,
           Observer& observer, const Strings& options = {});

}  // namespace ablab::git
