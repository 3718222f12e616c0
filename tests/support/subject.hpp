#pragma once

#include "support/sandbox.hpp"

namespace ablab::test {

/// An upstream that compiles nothing, and whose benchmark prints the file `rate`.
/// faster.patch takes that from 100 to 120.
class Subject : public Sandbox {
public:
  Subject();

  /// Gives upstream/ a bare remote with all that it has.
  void publish(const std::string& remote = "origin") const;
  /// Writes and commits a file.
  std::string put(const std::string& file, const std::string& content,
                  const std::string& subject = "Change") const;
  /// Writes e.yaml. `upstream` continues that map, and `more` the file.
  void describe(const std::string& upstream = "", const std::string& more = "") const;
  /// Runs a command on e.yaml, with --format json.
  Reply call(const std::string& command, const Strings& more_words = {}) const;

  std::string first;
};

/// Lines "1" to "40", with some replaced.
std::string forty_lines(const std::map<int, std::string>& replaced = {});

}  // namespace ablab::test
