#pragma once

#include "base/observer.hpp"
#include "git/repository.hpp"

// The git program does all that needs the network. It has the user's settings and variables, so a
// remote that they can reach by hand can be reached here. It never asks a question.

namespace ablab::git {

/// How a remote is reached.
struct Connection {
  std::string url;
  /// Those of a local repository, each as a key, a line break and a value.
  Strings settings;
  /// If that repository is shallow, the file that lists where its history is cut.
  fs::path shallow_file;
  /// Whether that repository is a partial clone of this remote. No file's content comes unasked.
  bool is_promisor = false;
  /// How long the remote may be silent.
  double patience_s = 120;
};

/// All of the remote's refs, and HEAD. Throws OperationError.
Refs list_refs(const Repository& clone, const Connection& connection);

/// Downloads what the refspecs or object ids need and the clone lacks. `options` are git's own.
/// Throws OperationError.
void fetch(const Repository& clone, const Connection& connection, const Strings& wanted,
           Observer& observer, const Strings& options = {});

}  // namespace ablab::git
