#pragma once

#include "bench/subject.hpp"

namespace ablab::ggml {

/// A project that is built on ggml, with a tier for each CPU variant module. The program is the
/// first word of bench.run, or else the one that bench.kind is named after.
class GgmlSubject : public Subject {
public:
  explicit GgmlSubject(Experiment experiment) : m_experiment(std::move(experiment)) {}

  /// Builds the backends that the experiment names, and a module for each CPU variant if every tree
  /// supports that.
  BuildDefaults build_defaults(const ArmSpec& arm,
                               const std::vector<TreeReader>& trees) const override;
  std::vector<Tier> tiers(const std::vector<Variant>& variants) const override;
  Strings tier_targets(const Variant& variant, const std::vector<Tier>& tiers) const override;
  std::shared_ptr<const Stager> stager() const override;

protected:
  const Experiment& experiment() const { return m_experiment; }

private:
  Strings own_targets() const;
  fs::path program_of(const Variant& variant) const;

  Experiment m_experiment;
};

}  // namespace ablab::ggml
