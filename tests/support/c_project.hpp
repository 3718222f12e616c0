#pragma once

#include "record/experiment.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {

/// An upstream of one C file, main.c, which becomes {build}/bench.
class CProject : public Sandbox {
public:
  /// `cmake` continues CMakeLists.txt.
  explicit CProject(const std::string& source, const std::string& cmake = "") {
    write(
        "upstream/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(subject C)\nadd_executable(bench main.c)\n" +
            cmake);
    write("upstream/main.c",
          "#include <stdint.h>\n#include <stdio.h>\n"
          "#define KEEP __attribute__((noipa, used))\n" +
              source);
    m_first = commit("Start");
  }

  /// Measures the first commit with these replacements in main.c. `yaml` continues `bench`.
  Reply measure(const Options& replacements, const std::string& yaml = "",
                const Strings& more = {}) const {
    git({"reset", "-q", "--hard", m_first});
    for (const auto& [from, to] : replacements) {
      edit("upstream/main.c", from, to);
    }
    commit("Change");
    return run_yaml(
        "upstream: {url: upstream}\nchange: {revert: HEAD}\n"
        "bench:\n  kind: command\n  run: ['{build}/bench']\n" +
            std::string(has_text(yaml, "metrics") ? "" : "  metrics: time\n") + yaml,
        more);
  }

private:
  std::string m_first;
};

}  // namespace ablab::test
