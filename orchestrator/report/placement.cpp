#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

/// Smaller differences are not reported. Rates such as draft acceptance vary from run to run, and
/// buffers grow a little with every version.
constexpr double k_noticeable_share = 0.1;
constexpr double k_noticeable_mib = 16;

/// Placement entries and their labels. Those most likely to explain a loss come first.
const std::vector<std::pair<std::string, std::string>> k_labels{
    {"layers_offloaded", "layers on the GPU"}, {"backends", "backends"},
    {"graph_splits", "graph splits"},          {"follow_up_cached", "cache hits in the follow-up"},
    {"draft_acceptance", "drafts accepted"},   {"context_size", "context size"}};

std::string share_difference(const std::string& before, const std::string& after) {
  const auto share = [](const std::string& text) {
    return parse_number(text) ? fmt::format("{:.0f}%", 100 * parse_number(text).value_or(0)) : text;
  };
  const double gap = parse_number(before).value_or(-1) - parse_number(after).value_or(-1);
  return std::abs(gap) < k_noticeable_share ? ""
                                            : fmt::format("{} → {}", share(before), share(after));
}

Strings buffer_differences(const Options& before, const Options& after) {
  std::map<std::string, std::pair<double, double>> sizes;
  std::pair<bool, bool> has_buffers;
  for (const bool is_after : {false, true}) {
    for (const auto& [name, mib] : is_after ? after : before) {
      if (name.starts_with("buffers/")) {
        auto& [old_mib, new_mib] = sizes[name.substr(name.find('/') + 1)];
        (is_after ? new_mib : old_mib) = parse_number(mib).value_or(0);
        (is_after ? has_buffers.second : has_buffers.first) = true;
      }
    }
  }
  Strings parts;
  for (const auto& [name, mib] : sizes) {
    if (has_buffers.first && has_buffers.second &&
        std::abs(mib.second - mib.first) > k_noticeable_mib) {
      parts.push_back(fmt::format("{} buffer {:.0f} → {:.0f} MiB", name, mib.first, mib.second));
    }
  }
  return parts;
}

Strings differences(const Options& before, const Options& after) {
  auto labels = k_labels;
  for (const auto& entry : before) {
    if (entry.first.starts_with("defaults/")) {
      labels.emplace_back(entry.first,
                          replace_all(entry.first.substr(entry.first.find('/') + 1), "_", " "));
    }
  }
  Strings parts;
  for (const auto& [name, label] : labels) {
    if (!before.contains(name) || !after.contains(name) || before.at(name) == after.at(name)) {
      continue;
    }
    const std::string change = name == "follow_up_cached" || name == "draft_acceptance"
                                   ? share_difference(before.at(name), after.at(name))
                                   : fmt::format("{} → {}", before.at(name), after.at(name));
    append(parts, change.empty() ? Strings{} : Strings{fmt::format("{} {}", label, change)});
  }
  append(parts, buffer_differences(before, after));
  return parts;
}

}  // namespace

std::string placement_differences(const Run& run) {
  Strings arms;
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    const Strings parts = differences(run.arms[0].placement, run.arms[arm].placement);
    if (!parts.empty()) {
      arms.push_back((run.arms.size() > 2 ? fmt::format("in '{}', ", run.arms[arm].name) : "") +
                     join(parts, "; "));
    }
  }
  return join(arms, ". ");
}

}  // namespace ablab
