#include "git/repository.hpp"

#include <fmt/format.h>

#include "git/plumbing.hpp"
#include "platform/signals.hpp"

namespace ablab::git {
namespace {

constexpr const char* k_signature = "ablab <ablab@invalid> 946684800 +0000";

std::string write_object(const Repository& repository, git_object_t type, const std::string& text) {
  const auto database = get("open the objects", git_repository_odb, repository.handle());
  git_oid id;
  check(git_odb_write(&id, database.get(), text.data(), text.size(), type), "write an object");
  return to_id(&id);
}

git_repository* create(const fs::path& path, uint32_t flags) {
  start_library();
  git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;
  options.flags = flags | GIT_REPOSITORY_INIT_MKPATH;
  options.initial_head = "main";
  git_repository* handle = nullptr;
  check(git_repository_init_ext(&handle, path.c_str(), &options), "create " + path.string());
  return handle;
}

}  // namespace

void start_library() {
  [[maybe_unused]] static const bool k_started = [] {
    git_libgit2_init();
    // Allow trees that refer to missing blobs, since the clone may lack excluded files.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    // Allow repositories that other users own. libgit2 runs no hooks or commands from their config.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // With libgit2's default limits, reading a long history can take gigabytes of memory.
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, size_t{8} << 20U);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, size_t{32} << 20U);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, ssize_t{16} << 20U);
    return true;
  }();
}

std::string last_error() {
  const git_error* error = git_error_last();
  return error != nullptr ? trim(error->message) : "unknown error";
}

void check(int code, const std::string& action) {
  if (code < 0) {
    throw_if_interrupted();
    throw OperationError(fmt::format("cannot {}: {}", action, last_error()),
                         cause_in(last_error()));
  }
}

git_oid to_oid(const std::string& id) {
  git_oid oid;
  check(git_oid_fromstr(&oid, id.c_str()), "read the id " + id);
  return oid;
}

std::string to_id(const git_oid* oid) {
  return git_oid_tostr_s(oid);
}

std::string take_text(git_buf& buffer) {
  std::string text = buffer.size > 0 ? std::string(buffer.ptr, buffer.size) : "";
  git_buf_dispose(&buffer);
  return text;
}

Handle<git_tree> load_tree(const Repository& repository, const std::string& id) {
  const git_oid oid = to_oid(id);
  return get("read a tree", git_tree_lookup, repository.handle(), &oid);
}

Command git_command(const fs::path& git_folder, Strings arguments, const fs::path& folder,
                    Environment environment) {
  environment.merge(inherit({"PATH"}));
  environment.insert({{"GIT_DIR", git_folder.string()},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_TERMINAL_PROMPT", "0"}});
  arguments.insert(arguments.begin(), "git");
  return {
      .argv = arguments, .environment = environment, .folder = folder, .keeps_all_output = true};
}

Repository::Repository(git_repository* handle) : m_handle(handle, git_repository_free) {}

std::optional<Repository> Repository::open(const fs::path& path) {
  start_library();
  git_repository* handle = nullptr;
  if (git_repository_open_bare(&handle, path.c_str()) < 0) {
    return std::nullopt;
  }
  return Repository(handle);
}

Repository Repository::create_bare(const fs::path& path) {
  return Repository(create(path, GIT_REPOSITORY_INIT_BARE));
}

void Repository::create_from(const fs::path& folder, const std::string& message) {
  const Repository repository(create(folder, 0));
  const auto index = get("open the index", git_repository_index, repository.handle());
  check(git_index_add_all(index.get(), nullptr, GIT_INDEX_ADD_FORCE, nullptr, nullptr),
        "add files");
  check(git_index_write(index.get()), "write the index");
  git_oid tree;
  check(git_index_write_tree(&tree, index.get()), "write a tree");
  repository.set_ref("refs/heads/main", repository.make_commit(to_id(&tree), {}, message));
}

void Repository::create_placeholder(const fs::path& folder, const Strings& tags) {
  const Repository repository(create(folder, 0));
  const std::string commit =
      repository.make_commit(write_object(repository, GIT_OBJECT_TREE, ""), {}, "Placeholder");
  repository.set_ref("refs/heads/main", commit);
  for (const std::string& tag : tags) {
    // The tags are annotated, since `git describe` ignores other tags by default.
    const std::string text = fmt::format("object {}\ntype commit\ntag {}\ntagger {}\n\n", commit,
                                         replace_pattern(tag, R"(\Arefs/tags/)", ""), k_signature);
    repository.set_ref(tag, write_object(repository, GIT_OBJECT_TAG, text));
  }
}

fs::path Repository::git_folder() const {
  return git_repository_path(handle());
}

bool Repository::has_commit(const std::string& id) const {
  git_oid oid;
  return git_oid_fromstr(&oid, id.c_str()) == 0 && try_get(git_commit_lookup, handle(), &oid);
}

Commit Repository::commit(const std::string& id) const {
  const git_oid oid = to_oid(id);
  const auto commit = get(fmt::format("read commit {} (if the clone is shallow, deepen it)", id),
                          git_commit_lookup, handle(), &oid);
  const char* subject = git_commit_summary(commit.get());
  Commit result{.id = id,
                .tree = to_id(git_commit_tree_id(commit.get())),
                .subject = subject != nullptr ? subject : "",
                .message = git_commit_message(commit.get()),
                .time = git_commit_time(commit.get()),
                .author = git_commit_author(commit.get())->name,
                .email = git_commit_author(commit.get())->email};
  for (unsigned parent = 0; parent < git_commit_parentcount(commit.get()); ++parent) {
    result.parents.push_back(to_id(git_commit_parent_id(commit.get(), parent)));
  }
  return result;
}

std::string Repository::make_commit(const std::string& tree, const Strings& parents,
                                    const std::string& message) const {
  std::string text = fmt::format("tree {}\n", tree);
  for (const std::string& parent : parents) {
    text += fmt::format("parent {}\n", parent);
  }
  text += fmt::format("author {0}\ncommitter {0}\n\n{1}\n", k_signature, message);
  return write_object(*this, GIT_OBJECT_COMMIT, text);
}

void Repository::set_ref(const std::string& name, const std::string& id) const {
  const git_oid oid = to_oid(id);
  get("set " + name, git_reference_create, handle(), name.c_str(), &oid, 1, nullptr);
}

void Repository::borrow_objects(const Repository& other) const {
  const auto database = get("open the objects", git_repository_odb, handle());
  check(git_odb_add_disk_alternate(database.get(), other.objects_folder().c_str()),
        "read another clone's objects");
}

}  // namespace ablab::git
