#pragma once

#include <memory>

#include "bench/stager.hpp"
#include "record/run.hpp"

namespace ablab {

/// How a subject wants one arm built. The experiment's own settings win.
struct BuildDefaults {
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// Empty for all.
  Strings targets;
  /// The options in which this arm differs from the others as a result of its own.
  Strings implied_differences;
  /// Whether the project may ask git for its version.
  bool needs_git = true;
};

/// Gives the content of a file in one arm's tree; empty if there is none.
using TreeReader = std::function<std::string(const std::string& path)>;

/// The project that is built: its options and its tiers. This one is any CMake project.
class Subject {
public:
  virtual ~Subject() = default;

  /// `trees` are those of all arms, which must be built alike.
  virtual BuildDefaults build_defaults(const ArmSpec& /*arm*/,
                                       const std::vector<TreeReader>& /*trees*/) const {
    return {};
  }
  /// The tiers of configured variants. Those that cannot run say why.
  virtual std::vector<Tier> tiers(const std::vector<Variant>& /*variants*/) const {
    return {{k_only_tier}};
  }
  /// What a variant must build for these tiers, beyond its default targets.
  virtual Strings tier_targets(const Variant& /*variant*/,
                               const std::vector<Tier>& /*tiers*/) const {
    return {};
  }
  virtual std::shared_ptr<const Stager> stager() const { return std::make_shared<Stager>(); }
};

}  // namespace ablab
