#pragma once

#include "git/upstream.hpp"

namespace ablab {

/// What a change is compared with.
struct ChosenBase {
  std::string commit;
  /// The branch that the change was cut from, if ablab found one besides the default branch.
  std::string branch;
  /// Whether `commit` is the checkout as it stands, and so stands for its uncommitted files too.
  bool is_checkout = false;
};

/// Decides it for every form of `review`, and for an experiment file. Unless the user names a base,
/// a change is compared with the last commit before its own. Throws OperationError if that cannot
/// be told.
ChosenBase choose_base(const Experiment& experiment, git::Upstream& upstream);

/// Whether `ref` is HEAD or the branch that is checked out.
bool names_checkout(const git::Upstream& upstream, const std::string& ref);

}  // namespace ablab
