#include "git/local_repository.hpp"

#include <fmt/format.h>

#include "git/plumbing.hpp"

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
  const ProcessResult asked = local.git(split_words(
      "rev-parse --path-format=absolute --git-dir --git-path objects --is-bare-repository"));
  const Strings facts = split(asked.out, '\n');
  if (!facts.empty() && facts[0].starts_with("--path-format")) {
    throw OperationError("ablab needs git 2.31 or later. Upgrade git, or use scripts/install.");
  }
  if (facts.size() != 3) {
    return std::nullopt;
  }
  local.m_git_folder = facts[0];
  local.m_objects_folder = facts[1];
  local.m_work_folder = facts[2] == "true" ? "" : local.m_work_folder;
  local.read_remotes();
  return local;
}

ProcessResult LocalRepository::git(const Strings& arguments) const {
  // These options keep git from fetching, rewriting the index or starting a file system monitor.
  Strings argv{"-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "--no-optional-locks"};
  append(argv, arguments);
  return run(git_command(m_git_folder, argv, m_work_folder, inherit({"HOME", "XDG_CONFIG_HOME"})));
}

Strings LocalRepository::list(const Strings& arguments) const {
  const ProcessResult listed = git(arguments);
  if (!listed.ok()) {
    throw OperationError(fmt::format("'git {}' fails in {}:\n{}Mend that repository.", arguments[0],
                                     m_git_folder.string(), indented_tail(listed.err, 5)));
  }
  return split(listed.out, '\0');
}

void LocalRepository::read_remotes() {
  const std::string settings = git({"config", "--local", "--list"}).out;
  for (const Strings& remote : search_all(settings, R"(^remote\.(.+?)\.url=)")) {
    // Ask git for the URL, so that the user's url.*.insteadOf rules are applied.
    const std::string url = trim(git({"ls-remote", "--get-url", "--", remote[1]}).out);
    const fs::path top = m_work_folder.empty() ? m_git_folder : m_work_folder;
    m_remote_urls[remote[1]] = has_text(url, ":") ? url : (top / url).lexically_normal().string();
    if (has_text(settings, fmt::format("remote.{}.promisor=true", remote[1])) && !m_promisor_url) {
      m_promisor_url = m_remote_urls[remote[1]];
    }
  }
}

Connection LocalRepository::connection_to(const std::string& url) const {
  const Strings settings = split(read({"config", "--local", "--includes", "-z", "--get-regexp",
                                       R"(^(core\.sshcommand$|credential\.|http\.))"}),
                                 '\0');
  return {url, settings, is_shallow() ? shallow_file() : fs::path(), url == m_promisor_url};
}

std::string LocalRepository::current_branch() const {
  return trim(git({"branch", "--show-current"}).out);
}

Refs LocalRepository::refs(const std::string& folder) const {
  Refs found;
  // An annotated tag is listed twice. Its second line has the commit id, and overwrites the first.
  for (const Strings& ref :
       search_all(git({"show-ref", "--dereference"}).out, R"(^(\w+) ([^\s^]+))")) {
    if (ref[2].starts_with(folder)) {
      found[ref[2]] = ref[1];
    }
  }
  return found;
}

Refs LocalRepository::branches_without(const Strings& commits) const {
  Strings arguments{"for-each-ref", "--format=%(objectname) %(refname:lstrip=2) %(symref)"};
  for (const std::string& commit : commits) {
    arguments.push_back("--no-contains=" + commit);
  }
  append(arguments, {"refs/heads", "refs/remotes"});
  Refs found;
  for (const Strings& ref : search_all(read(arguments), R"(^(\w+) (\S+) $)")) {
    found[ref[2]] = ref[1];
  }
  return found;
}

std::set<std::string> LocalRepository::commits_made_here(const std::string& ref) const {
  std::set<std::string> commits;
  for (const Strings& entry : search_all(
           read({"log", "--walk-reflogs", "--no-show-signature", "--format=%H:%gs", ref, "--"}),
           R"(^(\w+):(?:commit|cherry-pick|revert|am:|(?:merge|pull)[^:\n]*: Merge made|)"
           R"((?:rebase|pull)[^:\n]*\((?:pick|reword|edit|squash|fixup|continue)\):))")) {
    commits.insert(entry[1]);
  }
  return commits;
}

Strings LocalRepository::own_addresses() const {
  const Strings configured = split_words(lower(read({"config", "--get-all", "user.email"}) +
                                               environment_value("GIT_AUTHOR_EMAIL").value_or("")));
  // If no address is configured, git invents one. Read that address from the reflog.
  return configured.empty()
             ? split_words(lower(read(split_words("log -1 --walk-reflogs --format=%ge"))))
             : configured;
}

std::optional<std::string> LocalRepository::resolve(const std::string& revision) const {
  const ProcessResult id =
      git({"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!id.ok() && has_text(id.err, "is ambiguous")) {
    throw OperationError(fmt::format(
        "'{}' is ambiguous: more than one id starts that way. Give more of its digits.", revision));
  }
  return id.ok() && !id.out.starts_with('^') ? std::optional(trim(id.out)) : std::nullopt;
}

}  // namespace ablab::git
