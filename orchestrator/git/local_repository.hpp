#pragma once

#include <set>

#include "exec/process.hpp"
#include "git/fetch.hpp"

namespace ablab::git {

/// Read-only access to the refs and the checkout of a repository on this machine. It runs the git
/// program, since libgit2 cannot read the newer formats of the index and the refs.
class LocalRepository {
public:
  /// `path` must be a repository or the top of a work tree. Returns nothing for any other folder.
  static std::optional<LocalRepository> open(const fs::path& path);

  const fs::path& git_folder() const { return m_git_folder; }
  const fs::path& objects_folder() const { return m_objects_folder; }
  /// Empty for a bare repository.
  const fs::path& work_folder() const { return m_work_folder; }
  /// Empty if HEAD is detached.
  std::string current_branch() const;
  /// Each remote's URL by the remote's name. Relative paths are made absolute.
  const std::map<std::string, std::string>& remote_urls() const { return m_remote_urls; }
  /// For a partial clone, the remote that supplies the missing objects.
  const std::optional<std::string>& promisor_url() const { return m_promisor_url; }
  bool is_shallow() const { return fs::exists(shallow_file()); }
  /// The settings that this repository would use to fetch from `url`.
  Connection connection_to(const std::string& url) const;

  /// The refs whose full names start with `folder`, such as "refs/tags/".
  Refs refs(const std::string& folder) const;
  /// The local and remote-tracking branches that contain none of `commits`, keyed by short name.
  Refs branches_without(const Strings& commits) const;
  /// The commits that were created here rather than fetched, according to the reflog of `ref`.
  std::set<std::string> commits_made_here(const std::string& ref = "--all") const;
  /// The user's email addresses, in lower case.
  Strings own_addresses() const;
  /// The commit that a ref, an id or an expression such as main~2 names. Throws OperationError
  /// for an abbreviation that fits several ids.
  std::optional<std::string> resolve(const std::string& revision) const;
  /// Runs a read-only git command and splits its output at NULs. Throws OperationError if it fails.
  Strings list(const Strings& arguments) const;
  /// Runs a read-only git command and returns its output. A failure is ignored.
  std::string read(const Strings& arguments) const { return git(arguments).out; }

private:
  fs::path shallow_file() const { return m_objects_folder.parent_path() / "shallow"; }
  void read_remotes();
  ProcessResult git(const Strings& arguments) const;

  fs::path m_git_folder;
  fs::path m_objects_folder;
  fs::path m_work_folder;
  std::map<std::string, std::string> m_remote_urls;
  std::optional<std::string> m_promisor_url;
};

}  // namespace ablab::git
