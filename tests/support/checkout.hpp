#pragma once

#include "support/subject.hpp"

namespace ablab::test {

/// The subject's repository as the user's own checkout, with origin.git as its remote. Ann, a
/// stranger, works in theirs/.
class UsersCheckout : public Subject {
public:
  UsersCheckout() {
    publish();
    git({"clone", "-q", "../origin.git", "../theirs"});
    as_stranger("git config user.name Ann; git config user.email ann@invalid");
  }

  /// Runs shell commands in a folder, and returns their output. Throws if one fails.
  std::string shell(const std::string& commands, const std::string& folder = "upstream") const {
    const Reply reply = run_program({"sh", "-ec", commands}, folder);
    if (reply.code != 0) {
      throw std::runtime_error(commands + "\n" + reply.err);
    }
    return trim(reply.out);
  }
  std::string as_stranger(const std::string& commands) const { return shell(commands, "theirs"); }

  Reply review(const Strings& more = {}, const std::string& folder = "upstream") const {
    Strings words = program;
    append(words, {"review", "--format=json", "--set", "measure.max_pairs=2", "--set",
                   R"(bench.metrics={name: rate, regex: 'rate=(\S+)', better: higher})"});
    append(words, more);
    append(words, {"--", "cat", "{source}/rate"});
    return run_program(words, folder);
  }
};

}  // namespace ablab::test
