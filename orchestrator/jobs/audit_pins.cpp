#include "jobs/audit_pins.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "experiment/document.hpp"
#include "git/fixes.hpp"
#include "git/trees.hpp"
#include "record/names.hpp"
#include "source/pins.hpp"

namespace ablab {
namespace {

/// The commits that the run pinned, except in submodules. Falls back to the arms' base commits.
std::vector<Pin> pins_of(const Run& run) {
  std::vector<Pin> pins = run.pins;
  std::erase_if(pins, [](const Pin& pin) { return !pin.submodule.empty(); });
  for (size_t arm = 0; run.pins.empty() && arm < run.arms.size(); ++arm) {
    if (!run.arms[arm].base.empty()) {
      pins.push_back(
          {.commit = run.arms[arm].base, .arm = arm, .standing = PublicationStatus::other_ref});
    }
  }
  return pins;
}

}  // namespace

PinAuditor::PinAuditor(const AuditRequest& request, const Workspace& workspace)
    : m_request(request), m_upstreams(workspace.cache.clones(), workspace.observer) {}

/// Avoids parsing the whole experiment, since the models and programs that it names may be gone.
PinAuditor::Origins PinAuditor::read_origins(const Result& result) {
  const fs::path file = result.folder / "experiment.yaml";
  const Node root = parse_document(read_file(file), file.string());
  const auto url_in = [](const Node* map, const std::string& otherwise) {
    const Node* url = map != nullptr ? map->find("url") : nullptr;
    return url != nullptr ? url->text() : otherwise;
  };
  const Node* upstream = root.find("upstream");
  const Node* excluded = upstream != nullptr ? upstream->find("exclude") : nullptr;
  Origins origins{{}, excluded != nullptr ? excluded->texts() : Strings{}};
  for (const Node& arm : root.require("arms", "[]").items) {
    origins.urls.push_back(arm.find("prebuilt") != nullptr ? ""
                                                           : url_in(&arm, url_in(upstream, "")));
  }
  return origins;
}

void PinAuditor::recheck(const std::string& url, const Pin& stored, Warnings& problems) {
  git::Upstream& upstream = m_upstreams.at(url);
  const Strings key{url, stored.commit};
  if (!m_located.contains(key)) {
    upstream.remotes();
    m_located[key] = locate_pin(upstream, "", stored.commit);
  }
  const Pin& now = m_located[key];
  const bool is_gone =
      now.standing == PublicationStatus::local && !upstream.is_on_a_local_ref(stored.commit);
  if (is_gone ||
      (now.standing == PublicationStatus::unpublished && stored.standing != now.standing)) {
    add_unique(problems, {"commit-unreachable",
                          fmt::format("{} is on no {} of {}", pin_name(stored),
                                      is_gone ? "branch or tag" : "remote", upstream.label())});
  }
  if (stored.tag.empty()) {
    return;
  }
  std::string conflict = tag_conflict(upstream, stored);
  if (is_private_tag(upstream, stored) ||
      (upstream.remotes().empty() &&
       upstream.names().resolve("refs/tags/" + stored.tag) != stored.tag_commit)) {
    conflict =
        fmt::format("the tag {} no longer names {}", stored.tag, short_id(stored.tag_commit));
  }
  if (!conflict.empty()) {
    add_unique(problems, {"tag-moved", conflict});
  }
}

void PinAuditor::look_for(const std::string& fix, bool wanted, const Run& run,
                          const Origins& origins, Warnings& problems) {
  std::vector<ArmRecord> built = run.arms;
  if (run.bisection) {
    append(built, {{.name = "good end", .base = run.bisection->history.front().commit},
                   {.name = "bad end", .base = run.bisection->history.back().commit}});
  }
  Strings arms;
  for (size_t index = 0; index < built.size(); ++index) {
    const ArmRecord& arm = built[index];
    const std::string& url = origins.urls.at(index < run.arms.size() ? index : 0);
    if (url.empty()) {
      add_unique(m_limits,
                 std::string("Prebuilt sides have no known sources to look for a fix in."));
      continue;
    }
    git::Upstream& upstream = m_upstreams.at(url);
    const auto [range, is_new] = m_fixes.try_emplace({fix, url});
    try {
      range->second = is_new ? upstream.resolve_change(fix) : range->second;
    } catch (const OperationError& error) {
      m_limits.push_back(
          fmt::format("{} was not looked for in one upstream: {}", fix, error.what()));
    }
    if (!range->second) {
      continue;
    }
    const git::Repository& clone = upstream.clone();
    const bool has_tree = !arm.tree.empty() && git::has_tree(clone, arm.tree);
    if (!has_tree && !arm.tree.empty()) {
      add_unique(m_limits, std::string("Where a side's tree has left the cache, only its base was "
                                       "examined, and not its own changes."));
    }
    const Strings key{fix, url, arm.base, arm.tree};
    if (!m_contained.contains(key)) {
      const std::string tree = has_tree ? arm.tree : clone.commit(upstream.resolve(arm.base)).tree;
      m_contained[key] =
          git::find_fix(clone, *range->second, arm.base, tree, origins.excluded).contained;
    }
    if (m_contained[key] != wanted) {
      arms.push_back(fmt::format("'{}'", arm.name));
    }
  }
  if (!arms.empty()) {
    problems.push_back(
        {wanted ? "lacks-fix" : "contains-commit",
         fmt::format("{} {} built {} {}", join(arms, " and "), arms.size() > 1 ? "were" : "was",
                     wanted ? "without" : "with", with_short_ids(fix))});
  }
}

Warnings PinAuditor::audit(const Result& result) {
  Warnings problems;
  try {
    const Origins origins = read_origins(result);
    for (const Pin& pin : pins_of(result.run)) {
      recheck(origins.urls.at(pin.arm), pin, problems);
    }
    for (const bool wanted : {true, false}) {
      for (const std::string& fix : wanted ? m_request.lacks : m_request.contains) {
        look_for(fix, wanted, result.run, origins, problems);
      }
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    problems.push_back(
        {"not-checked", fmt::format("its commits cannot be checked: {}", error.what())});
  }
  return problems;
}

Strings PinAuditor::limits() const {
  std::map<std::string, bool> known;
  for (const auto& [key, range] : m_fixes) {
    known[key[0]] |= range.has_value();
  }
  for (const auto& [fix, is_known] : known) {
    if (!is_known) {
      throw InputError(
          fmt::format("no result's upstream has '{}'. Give a commit, A..B or pr/N.\n{}", fix,
                      join(m_limits, "\n")));
    }
  }
  Strings all = m_limits;
  for (const Warning& warning : m_upstreams.warnings()) {
    all.push_back(warning.message);
  }
  return all;
}

}  // namespace ablab
