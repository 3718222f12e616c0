#include "git/upstream.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/clone.hpp"
#include "git/history.hpp"

namespace ablab::git {
namespace {

const Strings k_default_branches{"HEAD", "master", "main", "trunk"};
const Strings k_branches_and_tags{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"};

/// Opens `url` if it is a local checkout that has remotes of its own. Such a checkout may hold
/// commits that were never pushed, so only its remotes can show that a commit is published.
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
      remotes.push_back({name, url, holder});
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

}  // namespace

std::string without_credentials(const std::string& url) {
  return replace_pattern(url, R"(\A(https?://)[^/]*@)", "$1");
}

Upstream::Upstream(std::string url, const fs::path& clones, Observer& observer)
    : m_url(std::move(url)),
      m_observer(observer),
      m_local(open_local(m_url)),
      m_clone(open_clone(m_url, clones, m_local, observer)),
      m_fetched(LocalRepository::open(m_clone.git_folder()).value()) {}

std::string label_of(const std::string& url) {
  const Strings name = search(url, R"(\A(?:file://)?/(?:.*/)??([^/]+)(?:/\.git)?/*\z)");
  return name.empty() ? without_credentials(url) : "the local repository " + name[1];
}

Warnings Upstreams::warnings() const {
  Warnings warnings;
  for (const auto& upstream : m_upstreams) {
    append(warnings, upstream.second.warnings());
  }
  return warnings;
}

bool Upstream::is_on_a_local_ref(const std::string& commit) const {
  Strings tips = transformed(names().refs("refs/"), &Refs::value_type::second);
  tips.push_back(find("").value_or(""));
  return is_reachable(m_clone, commit, tips);
}

void Upstream::fall_back_on_known_refs(Remote& remote, const std::exception& error) {
  remote.rechecked = false;
  remote.refs.merge(m_fetched.refs("refs/pull/"));
  remote.refs.merge(m_local ? Refs{} : tags());
  const std::string branches =
      m_local ? fmt::format("refs/remotes/{}/", remote.name) : "refs/heads/";
  for (const auto& [name, id] : remote.holder.refs(branches)) {
    remote.refs["known " + name] = id;
  }
  if (const auto head = remote.holder.resolve(m_local ? branches + "HEAD" : "HEAD")) {
    remote.refs["HEAD"] = *head;
  }
  add_unique(
      m_warnings,
      {"not-rechecked",
       fmt::format("Commits, tags and branches were not rechecked, and are as last fetched: {}",
                   error.what())});
}

void Upstream::ask(Remote& remote) {
  try {
    const Connection connection = remote.holder.connection_to(remote.url);
    remote.refs = list_refs(m_clone, connection);
    if (!m_local) {
      fetch(m_clone, connection, k_branches_and_tags, m_observer);
    }
  } catch (const OperationError& error) {
    if (!m_local && !find("")) {
      throw;
    }
    fall_back_on_known_refs(remote, error);
  }
  if (!m_local && remote.refs.contains("HEAD") && m_clone.has_commit(remote.refs["HEAD"])) {
    m_clone.set_ref(k_remote_head, remote.refs["HEAD"]);
  }
}

std::vector<Remote>& Upstream::remotes() {
  if (m_remotes) {
    return *m_remotes;
  }
  std::vector<Remote> all;
  if (std::vector<fs::path> visited; m_local) {
    add_remotes_of(*m_local, visited, all);
  } else {
    all.push_back({"origin", m_url, m_fetched});
  }
  for (Remote& remote : all) {
    ask(remote);
  }
  std::ranges::stable_sort(all, {}, [](const Remote& remote) {
    return std::pair(remote.name != "upstream", remote.name != "origin");
  });
  return m_remotes.emplace(std::move(all));
}

std::vector<Remote*> Upstream::home_remotes() {
  std::vector<Remote*> home;
  for (Remote& remote : remotes()) {
    if (home.empty() || remote.name == "origin") {
      home.push_back(&remote);
    }
  }
  return home;
}

std::optional<std::string> Upstream::default_branch_of(Remote& remote) {
  for (const std::string& name : k_default_branches) {
    if (const std::string ref = name == "HEAD" ? name : "refs/heads/" + name;
        remote.refs.contains(ref)) {
      complete_history(remote, ref);
      if (m_clone.has_commit(remote.refs[ref])) {
        return remote.refs[ref];
      }
    }
    if (auto known = remote.holder.resolve(fmt::format("refs/remotes/{}/{}", remote.name, name))) {
      return known;
    }
  }
  return std::nullopt;
}

Strings Upstream::default_branches() {
  Strings tips;
  for (Remote* remote : home_remotes()) {
    if (const auto tip = default_branch_of(*remote)) {
      tips.push_back(*tip);
    }
  }
  for (const std::string& name : k_default_branches) {
    // Fall back on a local master, main or trunk. HEAD is the last resort, as it can be anywhere.
    if (const auto tip = tips.empty() ? find("refs/heads/" + name) : std::nullopt) {
      tips.push_back(*tip);
    }
  }
  return tips.empty() && remotes().empty() ? Strings{resolve("")} : tips;
}

std::optional<std::string> Upstream::find_parting(const std::string& tip, const Strings& others) {
  auto parting = merge_base(m_clone, tip, others);
  if (parting || !names().is_shallow()) {
    return parting;
  }
  for (Remote* remote : home_remotes()) {
    download(*remote, "+HEAD:refs/ablab/unshallow", {"--unshallow"});
  }
  return merge_base(m_clone, tip, others);
}

void Upstream::complete_history(Remote& remote, const std::string& glob) {
  const bool lacks_some = std::ranges::any_of(remote.refs, [&](const auto& ref) {
    return ref.first.starts_with(glob.substr(0, glob.find('*'))) && !m_clone.has_commit(ref.second);
  });
  if (m_local && lacks_some) {
    download(remote,
             fmt::format("+{}:refs/ablab/remotes/{}/{}", glob, slug(remote.name), lower(glob)));
  }
}

void Upstream::download_objects(const Strings& ids) {
  if (!ids.empty()) {
    Connection connection = names().connection_to(names().promisor_url().value_or(m_url));
    // Turn negotiation off, or the remote would skip objects that it assumes the clone has.
    connection.settings.emplace_back("fetch.negotiationAlgorithm\nnoop");
    fetch(m_clone, connection, ids, m_observer);
  }
}

void Upstream::download(Remote& remote, const std::string& refspec, const Strings& options) {
  if (!remote.rechecked || !remote.downloaded.insert(refspec + join(options, " ")).second) {
    return;
  }
  try {
    if (m_local) {
      // git reports the clone's refs to the remote. Add one, so that local commits are not resent.
      m_clone.set_ref("refs/ablab/local", resolve(""));
    }
    fetch(m_clone, remote.holder.connection_to(remote.url), {refspec}, m_observer, options);
  } catch (const OperationError& error) {
    fall_back_on_known_refs(remote, error);
  }
}

std::optional<std::string> Upstream::find(const std::string& ref) const {
  const std::string name = ref.empty() ? "HEAD" : ref;
  // Try both "x" and "origin/x". A user's repository may have the branch only as "origin/x", while
  // ablab's clone always calls it "x".
  const auto id = names().resolve(name);
  return id ? id
            : names().resolve(m_local ? "origin/" + name
                                      : replace_pattern(name, R"(\Aorigin/)", ""));
}

std::string Upstream::resolve(const std::string& ref) {
  if (!m_local) {
    remotes();
  }
  auto id = find(ref);
  if (!id && !search(ref, R"(\A[0-9a-f]{40}\z)").empty()) {
    // The commits of a pull request are on no branch, but most servers give them out by id.
    if (!m_local) {
      download(remotes()[0], fmt::format("{0}:refs/ablab/commits/{0}", ref));
    }
    id = m_fetched.resolve(ref);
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
         (names().resolve("refs/heads/" + replace_pattern(name, R"(\Aorigin/)", "")) ||
          names().resolve("refs/remotes/" + name) ||
          names().resolve("refs/remotes/origin/" + name));
}

CommitRange Upstream::resolve_change(const std::string& target) {
  if (const Strings pull = search(target, R"(\Apr/(\d+)\z)"); !pull.empty()) {
    return resolve_pull(pull[1]);
  }
  if (const Strings range = search(target, R"(\A(.*?)\.\.\.?(.*)\z)"); !range.empty()) {
    const std::string to = resolve(range[2]);
    const auto from = find_parting(to, {resolve(range[1])});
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
  return {find_parting(commit.parents[0], {commit.id}).value_or(commit.parents[0]), commit.id};
}

}  // namespace ablab::git
