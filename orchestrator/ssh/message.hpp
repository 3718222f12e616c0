#pragma once

#include "platform/files.hpp"

// What ablab says to the ablab on another host. It travels on the standard streams of ssh, so no
// name or path ever reaches a shell.

namespace ablab::ssh {

struct File {
  std::string bytes;
  bool is_executable = false;
};

enum class Action {
  /// Says where on the host the `places` are.
  locate,
  /// Takes the job's files, and checks that it can run.
  prepare,
  /// Starts the job unless this attempt has, relays its log, and answers when it has ended.
  follow,
  cancel
};

/// A request, or its reply.
struct Message {
  Action action = Action::prepare;
  std::string job;
  /// Tells one command of the user's from the next, which may start a job that has failed again.
  std::string attempt;
  /// By relative path. One that ends in a slash is a folder.
  std::map<std::string, File> files;
  /// By each path on the user's machine: in a request the path from the home folder, if there is
  /// one, and in a reply the whole path on the host.
  std::map<std::string, std::string> places;
  /// Why the host cannot run the job; empty if it can.
  std::string problem;

  /// Adds those below `folder`, with `prefix` before their paths.
  void add_files(const fs::path& folder, const std::string& prefix);
  void add_file(const fs::path& file, const std::string& name);
};

std::string encode(const Message& message);
/// Skips what a login script has printed. Nothing unless a whole message of this version of ablab
/// follows, whose paths all stay inside their folder.
std::optional<Message> decode(std::string_view bytes);

void save(const File& file, const fs::path& path);

}  // namespace ablab::ssh
