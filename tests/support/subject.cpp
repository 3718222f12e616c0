#include "support/subject.hpp"

#include <fmt/format.h>

namespace ablab::test {

Subject::Subject() {
  write("upstream/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(subject NONE)\n");
  write("upstream/rate", "rate=100\n");
  first = put("code", forty_lines(), "Start");
  write("faster.patch", "--- a/rate\n+++ b/rate\n@@ -1 +1 @@\n-rate=100\n+rate=120\n");
  describe();
}

void Subject::publish(const std::string& remote) const {
  git({"clone", "-q", "--bare", ".", path(remote + ".git").string()});
  git({"remote", "add", remote, fmt::format("../{}.git", remote)});
  git({"fetch", "-q", remote});
}

std::string Subject::put(const std::string& file, const std::string& content,
                         const std::string& subject) const {
  write("upstream/" + file, content);
  return commit(subject);
}

void Subject::describe(const std::string& upstream, const std::string& more) const {
  write("e.yaml", fmt::format(R"(
upstream: {{url: upstream, {}}}
change: {{apply: faster.patch}}
bench:
  kind: command
  run: [cat, "{{source}}/rate"]
  metrics: {{name: rate, regex: 'rate=(\S+)', better: higher, unit: ops/s}}
{}
)",
                              upstream, more));
}

Reply Subject::call(const std::string& command, const Strings& more_words) const {
  Strings words{command, "e.yaml", "--format=json"};
  append(words, more_words);
  return ablab(words);
}

std::string forty_lines(const std::map<int, std::string>& replaced) {
  std::string text;
  for (int line = 1; line <= 40; ++line) {
    text += (replaced.contains(line) ? replaced.at(line) : std::to_string(line)) + "\n";
  }
  return text;
}

}  // namespace ablab::test
