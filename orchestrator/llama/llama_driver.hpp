#pragma once

#include "llama/devices.hpp"
#include "llama/probe.hpp"

namespace ablab::llama {

/// What llama-bench and llama-server share: models, tiers, devices, and one of them staged with
/// just those.
class LlamaDriver : public Driver {
public:
  explicit LlamaDriver(const Bench& bench);

  Strings excluded_paths() const override { return {"models", "docs"}; }
  Recipe recipe() const override;
  std::vector<Tier> select_tiers() override;
  Strings tier_targets(size_t arm, const std::vector<Tier>& tiers) const override;
  void prepare(Run& run, const fs::path& scratch, const fs::path& log) override;
  LoadedFiles loaded_files(const std::string& tier, size_t arm) const override;
  Strings arguments(size_t arm) const override;
  Options placeholders() const override;
  StagedCommand stage_in_tier(const Arm& arm, const Strings& argv, const std::string& tier,
                              const fs::path& folder) const override;
  Strings settings(size_t arm) const override;

protected:
  /// A cell for each model, thread count, combination of parameters and test.
  std::vector<Cell> cross(const std::string& tier, const Strings& tests) const;
  /// The staged program with the cell's model and threads, then `own`, then all that the
  /// experiment asks for.
  Command command_for(const Cell& cell, size_t arm, const Strings& own,
                      const fs::path& folder) const;
  /// Throws Refusal if the launch ran other code, or on another device, than was asked for.
  void verify(const Cell& cell, size_t arm, const fs::path& folder,
              const ProcessResult& finished) const;

  const Bench& bench() const { return m_bench; }
  const std::string& help(size_t arm) const { return m_help[arm]; }
  bool has_device(size_t arm) const { return m_devices.contains(arm); }
  DeviceSpec device_spec(size_t arm) const;

private:
  using Slot = std::pair<std::string, size_t>;

  std::vector<fs::path> modules_to_stage(size_t arm, const std::string& tier) const;
  Strings cell_arguments(const Cell& cell, size_t arm) const;
  void probe_arm(size_t arm, const Prober& prober, Run& run);
  void review_setup(Warnings& warnings) const;

  Bench m_bench;
  const BenchSpec& m_spec;
  std::string m_program;
  bool m_binds_threads;
  // By arm.
  std::vector<std::vector<Module>> m_modules;
  std::vector<std::vector<Module>> m_backends;
  Strings m_help;
  std::map<size_t, Device> m_devices;
  /// By the name that reports use, and for an argument by the synthetic name.
  std::map<std::string, fs::path> m_model_files;
  std::map<Slot, Stage> m_stages;
  std::map<Slot, LoadedFiles> m_loaded;
};

}  // namespace ablab::llama
