#pragma once

#include "bench/driver.hpp"

namespace ablab {

/// `kind: command`: any program, timed by ablab or read from its output.
class CommandDriver : public Driver {
public:
  explicit CommandDriver(const Bench& bench);

  std::vector<Cell> cells(const std::string& tier) const override;
  std::vector<Metric> metrics() const override { return m_metrics; }
  void prepare(Run& run, const fs::path& scratch, const fs::path& log) override;
  LoadedFiles loaded_files(const std::string& tier, size_t index) const override;
  bool reads_sources() const override { return reads_source(0); }
  Strings arguments(size_t arm) const override;
  Strings settings(size_t arm) const override;
  std::string why_no_turns() const override;
  Command stage(const Cell& cell, size_t arm, const PairPlan& step,
                const fs::path& folder) override;
  Launch read(const Cell& cell, size_t arm, const PairPlan& step, const TimedLaunch& timed,
              const fs::path& folder) override;

protected:
  /// `values` are more placeholders.
  Strings argv(size_t arm, Options values = {}) const;

private:
  bool times_itself() const { return !m_spec.metrics.empty() || m_spec.suite; }
  /// A suite's metrics are the cases that every arm prints in a trial launch.
  void learn_cases(Run& run, const fs::path& scratch, const fs::path& log);
  void expect_no_own_copy(const Arm& arm, const LoadedFiles& own, const std::string& name,
                          const fs::path& loaded) const;
  bool reaches_own_folder() const;
  Strings unfilled_words(size_t arm) const;
  bool reads_source(size_t arm) const;

  Bench m_bench;
  const BenchSpec& m_spec;
  std::vector<Metric> m_metrics;
  /// By arm, for its latest launch.
  std::map<size_t, std::function<void(const ProcessResult&)>> m_verifiers;
};

Options placeholders_of(const Bench& bench, const Arm& arm);

/// Fills in {name} for each of the values, in one pass. Other braces are left alone.
std::string fill_placeholders(const std::string& text, const Options& values);

}  // namespace ablab
