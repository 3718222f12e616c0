#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "platform/files.hpp"

struct git_repository;

namespace ablab::git {

/// Ids are 40 hex digits throughout.
struct Commit {
  std::string id;
  std::string tree;
  Strings parents;
  std::string subject;
  std::string message;
  int64_t time = 0;
  std::string author;
  std::string email;
};

/// Maps each ref's full name to its commit. Annotated tags are resolved to their commits.
using Refs = std::map<std::string, std::string>;

/// One of ablab's own git repositories, whose objects are read and written through libgit2.
class Repository {
public:
  /// Nothing if `path` is not itself a bare repository.
  static std::optional<Repository> open(const fs::path& path);
  static Repository create_bare(const fs::path& path);
  /// Makes `folder` a repository, and commits all of its files.
  static void create_from(const fs::path& folder, const std::string& message);

  /// Makes `folder` a repository with one empty commit that has these tags (full ref names).
  static void create_placeholder(const fs::path& folder, const Strings& tags);

  git_repository* handle() const { return m_handle.get(); }
  fs::path git_folder() const;
  fs::path objects_folder() const { return git_folder() / "objects"; }

  bool has_commit(const std::string& id) const;
  Commit commit(const std::string& id) const;

  /// Author and date are fixed, so the same content always gets the same id.
  std::string make_commit(const std::string& tree, const Strings& parents,
                          const std::string& message) const;
  void set_ref(const std::string& name, const std::string& id) const;
  /// Lets this handle read the other repository's objects.
  void borrow_objects(const Repository& other) const;

private:
  explicit Repository(git_repository* handle);

  std::shared_ptr<git_repository> m_handle;
};

}  // namespace ablab::git
