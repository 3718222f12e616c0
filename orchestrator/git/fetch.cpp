#include "git/fetch.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "git/plumbing.hpp"
#include "git/upstream.hpp"

namespace ablab::git {
namespace {

/// Settings are passed in environment variables, since other users can read a command's arguments.
Command network_command(const Repository& clone, const Connection& connection,
                        const Strings& arguments) {
  Strings settings = connection.settings;
  append(settings, {"remote.ablab.url\n" + connection.url, "core.hooksPath\n/dev/null",
                    fmt::format("remote.ablab.promisor\n{}", connection.is_promisor)});
  // Keep objects in packs, whose checksums reveal damage. A lost loose object would go unnoticed.
  settings.emplace_back("fetch.unpackLimit\n1");
  Environment environment = inherit({"GIT_CONFIG_COUNT", "GIT_CONFIG_NOSYSTEM", "SSH_ASKPASS"});
  // Make ssh's prompts fail at once. Otherwise ssh would wait for a terminal that it cannot read.
  environment.insert(
      {{"GIT_CONFIG_NOSYSTEM", "0"}, {"SSH_ASKPASS", "false"}, {"SSH_ASKPASS_REQUIRE", "force"}});
  auto count = std::strtoul(environment["GIT_CONFIG_COUNT"].c_str(), nullptr, 10);
  for (const std::string& setting : settings) {
    const size_t end = setting.find('\n');
    environment[fmt::format("GIT_CONFIG_KEY_{}", count)] = setting.substr(0, end);
    environment[fmt::format("GIT_CONFIG_VALUE_{}", count++)] =
        end == std::string::npos ? "true" : setting.substr(end + 1);
  }
  environment["GIT_CONFIG_COUNT"] = std::to_string(count);
  Command command = git_command(clone.git_folder(), arguments, clone.git_folder(), environment);
  command.inherits_environment = true;
  return command;
}

/// Runs the command, and gives up if it prints nothing for `connection.patience_s` seconds.
ProcessResult run_while_heard(const Command& command, const Connection& connection,
                              const std::function<void()>& meanwhile) {
  Child child(command, {});
  const auto deadline_s = [&] { return child.heard_s() + connection.patience_s; };
  while (child.poll(deadline_s()) && now_s() < deadline_s()) {
    meanwhile();
  }
  return child.finish();
}

void expect_answer(const ProcessResult& finished, const Connection& connection) {
  if (finished.ok()) {
    return;
  }
  const std::string url = without_credentials(connection.url);
  const std::string complaint = replace_all(
      replace_pattern(finished.err, R"([^\r\n]*\r(?!\n)|^\s*\n)", ""), connection.url, url);
  throw OperationError(
      fmt::format("cannot fetch {}:\n{}Check that 'git ls-remote' reaches it without asking a "
                  "question, or give the path of a local clone.",
                  url,
                  indented_tail(finished.timed_out
                                    ? "no answer for " + format_duration(connection.patience_s)
                                    : printable_lines(complaint),
                                5)),
      cause_in(finished.err));
}

}  // namespace

Refs list_refs(const Repository& clone, const Connection& connection) {
  const ProcessResult listed = run_while_heard(
      network_command(clone, connection, {"ls-remote", "ablab"}), connection, [] {});
  expect_answer(listed, connection);
  Refs refs;
  // An annotated tag is listed twice. Its second line has the commit id, and overwrites the first.
  for (const Strings& ref : search_all(listed.out, R"(^(\w+)\t([^\s^]+))")) {
    refs[ref[2]] = ref[1];
  }
  return refs;
}

void fetch(const Repository& clone, const Connection& connection, const Strings& wanted,
           Observer& observer, const Strings& options) {
  Strings arguments = split_words(
      "fetch ablab --stdin --progress --prune --no-tags --no-auto-gc --no-write-fetch-head "
      "--no-recurse-submodules");
  append(arguments, connection.is_promisor ? Strings{"--filter=blob:none"} : Strings{});
  append(arguments, options);
  Command command = network_command(clone, connection, arguments);
  const ScratchFolder scratch(clone.git_folder() / "scratch");
  command.input = scratch.path() / "wanted";
  write_file(command.input, join(wanted, "\n"));

  // The "shallow" file lists where a shallow history ends. git needs that file during the fetch.
  // Remove it afterwards, or libgit2 would ignore older commits that the clone does have.
  const fs::path shallow = clone.git_folder() / "shallow";
  if (!connection.shallow_file.empty()) {
    write_file(shallow, read_file(connection.shallow_file));
  }
  const fs::path packs = clone.objects_folder() / "pack";
  const uint64_t known_bytes = disk_usage(packs);
  bool is_announced = false;
  const ProcessResult fetched = run_while_heard(command, connection, [&] {
    if (const uint64_t bytes = disk_usage(packs); bytes > known_bytes) {
      if (!std::exchange(is_announced, true)) {
        observer.note("fetching " + without_credentials(connection.url));
      }
      observer.progress("fetching: " + format_size(bytes - known_bytes), std::nullopt);
    }
  });
  fs::remove(shallow);
  expect_answer(fetched, connection);
}

}  // namespace ablab::git
