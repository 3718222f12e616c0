// Saves and loads resolved sources, for jobs on machines that cannot reach the upstream.
#include <fmt/format.h>

#include "git/trees.hpp"
#include "record/json.hpp"
#include "source/sources.hpp"

namespace ablab {

ABLAB_JSON(RunSources, pins, commits, base_branch, uncommitted, fixes, subject)

namespace {

constexpr const char* k_objects = "sources/objects.git";
constexpr const char* k_pins = "sources/pins.json";

}  // namespace

void Sources::freeze(const fs::path& folder) const {
  Run described;
  describe(described);
  Json json = static_cast<const RunSources&>(described);
  json.update(
      {{"untracked", m_untracked}, {"excluded", m_excluded}, {"warnings", described.warnings}});
  const git::Repository objects = git::Repository::create_bare(folder / k_objects);
  Strings exported;
  for (const PinnedArm& arm : m_arms) {
    json["arms"].push_back(arm.record);
    if (arm.clone != nullptr && !contains(exported, arm.record.commit)) {
      exported.push_back(arm.record.commit);
      git::copy_commit(*arm.clone, arm.record.commit, arm.visible_tree, objects);
    }
  }
  // Diffs get their own files, since JSON requires UTF-8 and a diff may hold other bytes.
  for (const auto& [arm, diff] : unpublished_diffs()) {
    write_file(folder / fmt::format("sources/{}.patch", arm), diff);
  }
  write_file(folder / k_pins, dump(json), Durable::yes);
}

std::vector<ArmRecord> frozen_arms(const fs::path& folder) {
  const Json json = Json::parse(try_read_file(folder / k_pins).value_or(""), nullptr, false);
  return json.contains("arms") ? json["arms"].get<std::vector<ArmRecord>>()
                               : std::vector<ArmRecord>{};
}

void Sources::thaw(const fs::path& folder) {
  const Json json = Json::parse(read_file(folder / k_pins));
  json.get_to(m_described);
  json.at("untracked").get_to(m_untracked);
  // Jobs that ablab's first release submitted have no "excluded" key, and keep the defaults.
  m_excluded = json.value("excluded", m_excluded);
  json.at("warnings").get_to(m_warnings);
  for_each_url(m_resolved,
               [](std::string& url) { url = replace_pattern(url, R"(\Afile://)", ""); });
  for (const Json& record : json.at("arms")) {
    if (const auto diff = try_read_file(folder / fmt::format("sources/{}.patch", m_arms.size()))) {
      m_thawed_diffs[m_arms.size()] = *diff;
    }
    PinnedArm& arm = m_arms.emplace_back(PinnedArm{.record = record});
    if (!arm.record.commit.empty()) {
      arm.upstream = &m_upstreams.at((folder / k_objects).string());
      arm.clone = &arm.upstream->clone();
      arm.visible_tree = git::without_paths(*arm.clone, arm.record.tree, m_excluded);
    }
    compare_with_baseline(arm);
  }
}

}  // namespace ablab
