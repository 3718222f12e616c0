#pragma once

#include "git/upstream.hpp"

namespace ablab {

/// What a change is compared with.
struct ChosenBase {
  std::string commit;
  /// The branch that the change started from, if that is not the default branch.
  std::string branch;
  /// Whether the base is the user's checkout, which includes its uncommitted files.
  bool is_checkout = false;
};

/// Chooses the base for a review or an experiment file. Unless the user names a base, a change is
/// compared with the commit just before it. Throws OperationError if that commit cannot be found.
ChosenBase choose_base(const Experiment& experiment, git::Upstream& upstream);

/// Whether `ref` is HEAD or the branch that is checked out.
bool names_checkout(const git::Upstream& upstream, const std::string& ref);

}  // namespace ablab
