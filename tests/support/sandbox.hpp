#pragma once

#include <nlohmann/json.hpp>

#include "exec/process.hpp"

namespace ablab::test {

using Json = nlohmann::json;

struct Reply {
  int code = 0;
  std::string out;
  std::string err;

  /// Throws with the whole reply if stdout is not JSON.
  Json json() const;
  /// The JSON's rows that are not side metrics.
  std::vector<Json> rows() const;
  Json row(const std::string& tier) const;
  /// The messages of the JSON's warnings with this code, one to a line.
  std::string warning(const std::string& warning_code) const;
};

/// A folder with a home, a cache and a lock of its own, in which real programs run.
class Sandbox {
public:
  Sandbox();

  fs::path path(const std::string& relative = "") const;
  void write(const std::string& relative, const std::string& content) const;
  void write_script(const std::string& relative, const std::string& body) const;
  std::string read(const std::string& relative) const;
  /// Replaces text that must be in the file.
  void edit(const std::string& relative, const std::string& from, const std::string& to) const;

  Command command(const Strings& words, const std::string& folder = "") const;
  Reply run_program(const Strings& words, const std::string& folder = "") const;
  Reply ablab(Strings words) const;
  /// Writes e.yaml and runs it with --format json.
  Reply run_yaml(const std::string& yaml, const Strings& more_words = {}) const;
  /// The only or the newest result's folder, relative to the sandbox.
  std::string last_result() const;

  /// Runs git in upstream/, and returns its output trimmed. Throws if it fails.
  std::string git(Strings words) const;
  /// Commits all of upstream/, which becomes a repository if it is none, and returns the id.
  std::string commit(const std::string& message) const;
  /// Commits the demo project as upstream/, with its patch beside it as f16c.patch.
  void use_demo() const;

  /// Makes `folder`/llama-bench a script that answers like the real one. `body` runs for each real
  /// launch, and may change $ns (of every repetition), $first_ns, $tokens and $extra (more
  /// fields). $count is the number of earlier launches of all such scripts.
  void fake_bench(const std::string& folder, const std::string& body) const;

  /// From here on, ablab() runs a copy of the program. If this process is root's, it runs as a user
  /// who owns the folder and nothing else.
  void become_ordinary_user();

  Environment environment;
  /// The words that start ablab.
  Strings program{ABLAB_PROGRAM};

private:
  ScratchFolder m_folder;
};

/// The demo's tier names on this architecture.
struct DemoTiers {
  std::string plain;
  std::string best;
};
DemoTiers demo_tiers();

/// What goes before a command to run it with this user id, to which it gives the folder. Nothing
/// unless this process is root's.
Strings as_owner_of(const fs::path& folder, int user);

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);
/// The ids of live processes whose command line holds `text`.
std::vector<int> processes_with(const std::string& text);

}  // namespace ablab::test
