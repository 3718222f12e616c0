#include "git/local_repository.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/program.hpp"

namespace ablab::git {

std::optional<LocalRepository> LocalRepository::open(const fs::path& path) {
  if (std::error_code unreadable; !fs::is_directory(path, unreadable)) {
    return std::nullopt;
  }
  LocalRepository local;
  const fs::path top = fs::canonical(path);
  local.m_work_folder = top.filename() == ".git" ? top.parent_path() : top;
  local.m_git_folder = local.m_work_folder / ".git";
  if (!fs::exists(local.m_git_folder)) {
    local.m_git_folder = std::exchange(local.m_work_folder, {});
  }
  const Strings facts = split(local
                                  .try_git({"rev-parse", "--path-format=absolute", "--git-dir",
                                            "--git-path", "objects", "--is-bare-repository"})
                                  .value_or(""),
                              '\n');
  if (facts.size() != 3) {
    return std::nullopt;
  }
  local.m_git_folder = facts[0];
  local.m_objects_folder = facts[1];
  local.m_work_folder = facts[2] == "true" ? "" : local.m_work_folder;
  local.read_remotes();
  return local;
}

std::optional<std::string> LocalRepository::try_git(const Strings& arguments,
                                                    std::string* errors) const {
  // Reading must fetch nothing, refresh no index and start no monitor.
  Strings argv{"-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "--no-optional-locks"};
  append(argv, arguments);
  const ProcessResult finished =
      run_git(m_git_folder, argv, m_work_folder, inherit({"HOME", "XDG_CONFIG_HOME"}));
  if (errors != nullptr) {
    *errors = finished.err;
  }
  return finished.ok() ? std::optional(finished.out) : std::nullopt;
}

Strings LocalRepository::list(const Strings& arguments) const {
  std::string errors;
  const auto out = try_git(arguments, &errors);
  if (!out) {
    throw OperationError(fmt::format("'git {}' fails in {}:\n{}Mend that repository.", arguments[0],
                                     m_git_folder.string(), indented_tail(errors, 5)));
  }
  return split(*out, '\0');
}

void LocalRepository::read_remotes() {
  const std::string settings = try_git({"config", "--local", "--list"}).value_or("");
  for (const Strings& remote : search_all(settings, R"(^remote\.(.+?)\.url=)")) {
    // Only git knows what url.*.insteadOf makes of it.
    const std::string url = trim(try_git({"ls-remote", "--get-url", "--", remote[1]}).value_or(""));
    const fs::path top = m_work_folder.empty() ? m_git_folder : m_work_folder;
    m_remote_urls[remote[1]] = has_text(url, ":") ? url : (top / url).lexically_normal().string();
    if (has_text(settings, fmt::format("remote.{}.promisor=true", remote[1])) && !m_promisor_url) {
      m_promisor_url = m_remote_urls[remote[1]];
    }
  }
}

std::string LocalRepository::current_branch() const {
  return trim(try_git({"branch", "--show-current"}).value_or(""));
}

Refs LocalRepository::refs(const std::string& folder) const {
  Refs found;
  // A tag's line is followed by one for its commit.
  for (const Strings& ref :
       search_all(try_git({"show-ref", "--dereference"}).value_or(""), R"(^(\w+) ([^\s^]+))")) {
    if (ref[2].starts_with(folder)) {
      found[ref[2]] = ref[1];
    }
  }
  return found;
}

std::optional<std::string> LocalRepository::resolve(const std::string& revision) const {
  std::string errors;
  const auto id =
      try_git({"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"}, &errors);
  if (!id && has_text(errors, "is ambiguous")) {
    throw_ambiguous(revision);
  }
  return id && !id->starts_with('^') ? std::optional(trim(*id)) : std::nullopt;
}

}  // namespace ablab::git
