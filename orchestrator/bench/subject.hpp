#pragma once

#include <memory>

#include "bench/stager.hpp"
#include "record/run.hpp"

namespace ablab {

/// The project's default build settings for one arm. The experiment's settings override them.
struct BuildDefaults {
  Options options;
  /// CMake code to run before the project's.
  std::string prelude;
  /// The targets to build; empty for all.
  Strings targets;
  /// CMake options that may differ between the arms as a side effect of this arm's own options.
  Strings implied_differences;
  /// Whether the project may ask git for its version.
  bool needs_git = true;
};

/// Gives the content of a file in one arm's tree; empty if there is none.
using TreeReader = std::function<std::string(const std::string& path)>;

/// The build options and tiers of the project under test. This base class suits any CMake project.
class Subject {
public:
  virtual ~Subject() = default;

  /// `trees` has the trees of all arms, because all arms must be built alike.
  virtual BuildDefaults build_defaults(const ArmSpec& /*arm*/,
                                       const std::vector<TreeReader>& /*trees*/) const {
    return {};
  }
  /// The tiers that the configured variants offer. A tier that cannot run carries the reason.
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
