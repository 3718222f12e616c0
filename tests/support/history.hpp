#pragma once

#include <fmt/format.h>
#include <deque>
#include "pipeline/kinds.hpp"
#include "source/sources.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {

inline std::string numbered_lines(int first, int last) {
  std::string text;
  for (int line = first; line <= last; ++line) {
    text += fmt::format("line {}\n", line);
  }
  return text;
}

/// An upstream with files of numbered lines, and the pinning of experiments on it.
class History : public Sandbox {
public:
  History() {
    write("upstream/src/a.txt", numbered_lines(1, 40));
    write("upstream/a.txt", numbered_lines(1, 40));
    write("upstream/docs/guide.txt", "guide\n");
    first = commit("Start");
  }

  std::string change_line(int line, const std::string& message = "Change") const {
    edit("upstream/src/a.txt", fmt::format("line {}\n", line), fmt::format("changed {}\n", line));
    return commit(message);
  }

  std::string tree(const std::string& commit) const {
    return git({"rev-parse", commit + "^{tree}"});
  }

  /// `more` continues the upstream's map.
  std::unique_ptr<Sources> pin(const std::string& rest, const std::string& more = "") {
    const std::string yaml = fmt::format("upstream: {{url: '{}', {}}}\n{}", url, more, rest);
    git::Upstreams& upstreams = m_upstreams.emplace_back(path("clones"), m_observer);
    return std::make_unique<Sources>(
        experiment_format().parse({yaml, "e.yaml", {path(), path()}, {}}),
        [](const auto& /*tree_has*/) { return Strings{"docs"}; }, upstreams);
  }

  Strings trees(const std::string& rest, const std::string& more = "") {
    const auto sources = pin(rest, more);
    Strings ids;
    for (const PinnedArm& arm : sources->arms()) {
      ids.push_back(arm.record.tree);
    }
    return ids;
  }

  Warnings warnings(const std::string& rest, const std::string& more = "") {
    Run run;
    pin(rest, more)->describe(run);
    return run.warnings;
  }

  std::string failure(const std::string& rest, const std::string& more = "") {
    return error_of<OperationError>([&] { pin(rest, more); });
  }

  /// The output of a shell command in upstream/.
  std::string shell(const std::string& command) const {
    return run_program({"sh", "-c", command}, "upstream").out;
  }

  std::string first;
  std::string url = "upstream";

private:
  Observer m_observer;
  std::deque<git::Upstreams> m_upstreams;
};

}  // namespace ablab::test
