#include "git/upstream.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "git/fetch.hpp"
#include "git/history.hpp"
#include "git/recovery.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

/// Where a clone keeps the commit of the remote's default branch.
constexpr const char* k_remote_head = "refs/ablab/default";
const Strings k_branches_and_tags{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"};

/// A checkout that has remotes of its own is somebody's working clone, and publishes nothing.
std::optional<LocalRepository> open_working_clone(const std::string& url) {
  const std::string path = replace_pattern(url, R"(\Afile://|/\.git/*\z)", "");
  auto repository = path.starts_with('/') ? LocalRepository::open(path) : std::nullopt;
  const bool is_one =
      repository && !repository->work_folder().empty() && !repository->remote_urls().empty();
  return is_one ? repository : std::nullopt;
}

void add_remotes_of(const LocalRepository& holder, std::vector<fs::path>& visited,
                    std::vector<Remote>& remotes) {
  visited.push_back(holder.git_folder());
  for (const auto& [name, url] : holder.remote_urls()) {
    if (const auto clone = open_working_clone(url); !clone) {
      remotes.push_back({name, url, {}, true, holder});
    } else if (!contains(visited, clone->git_folder())) {
      add_remotes_of(*clone, visited, remotes);
    }
  }
}

std::optional<LocalRepository> open_local(const std::string& url) {
  if (!url.starts_with('/')) {
    return open_working_clone(url);
  }
  auto repository = LocalRepository::open(url);
  if (!repository) {
    throw InputError(fmt::format(
        "{} is not a git repository. Give the top folder of a clone as the upstream's url.", url));
  }
  return repository;
}

Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer) {
  const std::string plain = replace_pattern(without_credentials(url), R"((\.git)?/*\z)", "");
  const std::string identity = local ? local->objects_folder().string() : plain;
  const fs::path folder =
      clones / fmt::format("{}-{}.git", slug(fs::path(plain).filename().string()),
                           short_id(hash_parts({identity})));
  if (!recover_clone(folder)) {
    if (fs::remove_all(folder) > 0) {
      observer.note(
          fmt::format("the cached clone of {} is damaged, and is made again", label_of(url)));
    }
    Repository::create_bare(folder);
  }
  if (local) {
    write_file(folder / "objects/info/alternates", identity + "\n");
  }
  return Repository::open(folder).value();
}

}  // namespace

std::string without_credentials(const std::string& url) {
  return replace_pattern(url, R"(\A(https?://)[^/]*@)", "$1");
}

Upstream::Upstream(std::string url, const fs::path& clones, Observer& observer)
    : m_url(std::move(url)),
      m_observer(observer),
      m_local(open_local(m_url)),
      m_clone(open_clone(m_url, clones, m_local, observer)) {}

std::string label_of(const std::string& url) {
  const Strings name = search(url, R"(\A(?:file://)?/(?:.*/)??([^/]+)(?:/\.git)?/*\z)");
  return name.empty() ? without_credentials(url) : "the local repository " + name[1];
}

std::string Upstream::label() const {
  return label_of(m_url);
}

Warnings Upstreams::warnings() const {
  Warnings warnings;
  for (const auto& upstream : m_upstreams) {
    append(warnings, upstream.second.warnings());
  }
  return warnings;
}

bool Upstream::is_on_a_local_ref(const std::string& commit) const {
  Strings tips{find("").value_or("")};
  for (const auto& ref : m_local.value().refs("refs/")) {
    tips.push_back(ref.second);
  }
  return is_reachable(m_clone, commit, tips);
}

std::optional<std::string> Upstream::find_tag(const std::string& name) const {
  return find_exactly("refs/tags/" + name);
}

Refs Upstream::tags() const {
  return m_local ? m_local->refs("refs/tags/") : m_clone.refs("refs/tags/*");
}

std::optional<std::string> Upstream::find_exactly(const std::string& name) const {
  return m_local ? m_local->resolve(name) : m_clone.resolve(name);
}

void Upstream::fall_back_on_known_refs(Remote& remote, const std::exception& error) {
  remote.rechecked = false;
  remote.refs.merge(m_clone.refs("refs/pull/*"));
  const std::string branches =
      m_local ? fmt::format("refs/remotes/{}/", remote.name) : "refs/heads/";
  for (const auto& [name, id] :
       remote.holder ? remote.holder->refs(branches) : m_clone.refs(branches + "*")) {
    remote.refs["known " + name] = id;
  }
  remote.refs.merge(m_local ? Refs{} : m_clone.refs("refs/tags/*"));
  if (const auto head = remote.holder ? remote.holder->resolve(branches + "HEAD")
                                      : m_clone.resolve(k_remote_head)) {
    remote.refs["HEAD"] = *head;
  }
  add_unique(
      m_warnings,
      {"not-rechecked",
       fmt::format("Commits, tags and branches were not rechecked, and are as last fetched: {}",
                   error.what())});
}

std::vector<Remote>& Upstream::remotes() {
  if (m_remotes) {
    return *m_remotes;
  }
  std::vector<Remote> all;
  if (std::vector<fs::path> visited; m_local) {
    add_remotes_of(*m_local, visited, all);
  } else {
    all.push_back({"origin", m_url, {}, true});
  }
  for (Remote& remote : all) {
    try {
      remote.refs =
          fetch(m_clone, remote.url, m_local ? Strings{} : k_branches_and_tags, m_observer);
    } catch (const OperationError& error) {
      if (!m_local && !find("")) {
        throw;
      }
      fall_back_on_known_refs(remote, error);
    }
    if (!m_local && remote.refs.contains("HEAD") && m_clone.resolve(remote.refs["HEAD"])) {
      m_clone.set_ref(k_remote_head, remote.refs["HEAD"]);
    }
  }
  std::ranges::stable_sort(all, {}, [](const Remote& remote) {
    return std::pair(remote.name != "upstream", remote.name != "origin");
  });
  return m_remotes.emplace(std::move(all));
}

void Upstream::download(Remote& remote, const std::string& refs) {
  const std::string start = refs.substr(0, refs.find('*'));
  const bool lacks_some = std::ranges::any_of(remote.refs, [&](const auto& ref) {
    return ref.first.starts_with(start) && !m_clone.resolve(ref.second);
  });
  if (!m_local || !remote.rechecked || !lacks_some) {
    return;
  }
  try {
    // Tells the remote what need not be sent.
    m_clone.set_ref("refs/ablab/local", resolve(""));
    fetch(m_clone, remote.url,
          {fmt::format("+{}:refs/ablab/remotes/{}/{}", refs, slug(remote.name), lower(refs))},
          m_observer);
  } catch (const OperationError& error) {
    fall_back_on_known_refs(remote, error);
  }
}

std::optional<std::string> Upstream::find(const std::string& ref) const {
  const std::string name = ref.empty() ? "HEAD" : ref;
  if (m_local) {
    const auto id = m_local->resolve(name);
    return id ? id : m_local->resolve("origin/" + name);
  }
  return m_clone.resolve(replace_pattern(replace_pattern(name, R"(\Aorigin/)", ""),
                                         R"(\AHEAD(?=[~^]|\z))", k_remote_head));
}

void Upstream::refresh(const Strings& refspecs) {
  if (remotes().empty() || !remotes()[0].rechecked || contains(m_refreshed, refspecs)) {
    return;
  }
  m_refreshed.push_back(refspecs);
  try {
    fetch(m_clone, remotes()[0].url, refspecs, m_observer);
  } catch (const OperationError& error) {
    fall_back_on_known_refs(remotes()[0], error);
  }
}

std::string Upstream::resolve(const std::string& ref) {
  if (!m_local) {
    remotes();
    // The commits of a pull request are on no branch, but most servers give them out by id.
    if (!find(ref) && !search(ref, R"(\A[0-9a-f]{40}\z)").empty()) {
      refresh({fmt::format("{0}:refs/ablab/commits/{0}", ref)});
    }
  }
  auto id = find(ref);
  if (!id && m_local && ref.size() == 40) {
    id = m_clone.resolve(ref);
  }
  if (!id && !m_local && !remotes()[0].rechecked) {
    throw OperationError(fmt::format("'{}' is not known here. {}", ref, m_warnings.at(0).message));
  }
  if (!id) {
    throw OperationError(fmt::format("{} has no tag, branch or commit '{}'. Check the spelling{}.",
                                     label(), ref.empty() ? "HEAD" : ref,
                                     m_local ? ", or fetch it there" : ""));
  }
  return *id;
}

bool Upstream::is_branch(const std::string& name) const {
  return name.find_first_of("~^@") == std::string::npos && !name.ends_with("HEAD") &&
         (find_exactly("refs/heads/" + replace_pattern(name, R"(\Aorigin/)", "")) ||
          find_exactly("refs/remotes/" + name) || find_exactly("refs/remotes/origin/" + name));
}

CommitRange Upstream::resolve_change(const std::string& target) {
  if (const Strings pull = search(target, R"(\Apr/(\d+)\z)"); !pull.empty()) {
    return resolve_pull(pull[1]);
  }
  if (const Strings range = search(target, R"(\A(.*?)\.\.\.?(.*)\z)"); !range.empty()) {
    const std::string to = resolve(range[2]);
    const auto from = merge_base(m_clone, resolve(range[1]), {to});
    if (!from) {
      throw OperationError(fmt::format("the ends of {} share no history. Check both.", target));
    }
    return {*from, to};
  }
  const Commit commit = m_clone.commit(resolve(target));
  if (commit.parents.empty()) {
    throw OperationError(
        fmt::format("{} is the first commit, so it is no change. Name a later one.", target));
  }
  return {commit.parents[0], commit.id};
}

}  // namespace ablab::git
