#pragma once

#include "platform/files.hpp"

// The messages between ablab and the ablab on a remote host. They travel on ssh's stdin and stdout,
// so no name or path ever reaches a shell.

namespace ablab::ssh {

struct File {
  std::string bytes;
  bool is_executable = false;
};

enum class Action {
  /// The host reports where it has the files in `places`.
  locate,
  /// The host stores the job's files, and checks that the job can run.
  prepare,
  /// The host starts the job (once for each attempt), relays its log, and replies when it ends.
  follow,
  cancel
};

/// A request, or its reply.
struct Message {
  Action action = Action::prepare;
  std::string job;
  /// Identifies one invocation of ablab. A new value (from --resume) makes the host restart a
  /// failed job. A reconnection sends the same value, so it restarts nothing.
  std::string attempt;
  /// Keyed by relative path. A path that ends in a slash is a folder.
  std::map<std::string, File> files;
  /// The files that the host must locate, keyed by path on the user's machine. In a request, the
  /// value is that path relative to the home folder, or empty if the file is outside that folder.
  /// In a reply, the value is the full path on the host.
  std::map<std::string, std::string> places;
  /// Why the host cannot run the job; empty if it can.
  std::string problem;

  /// Adds the files below `folder`, with `prefix` before their paths.
  void add_files(const fs::path& folder, const std::string& prefix);
  void add_file(const fs::path& file, const std::string& name);
};

std::string encode(const Message& message);
/// Skips any text that a login script printed first. Returns nothing if the message is incomplete,
/// comes from another version of ablab, or has a file path that leaves its folder.
std::optional<Message> decode(std::string_view bytes);

void save(const File& file, const fs::path& path);

}  // namespace ablab::ssh
