#include "llama/tiered_command.hpp"

#include <fmt/format.h>

#include "bench/command.hpp"
#include "llama/recipe.hpp"
#include "llama/stage.hpp"

namespace ablab::llama {
namespace {

class TieredCommandDriver : public CommandDriver {
public:
  explicit TieredCommandDriver(const Bench& bench) : CommandDriver(bench), m_bench(bench) {}

  Recipe recipe() const override { return make_recipe(m_bench.experiment, m_bench.arms); }

  std::vector<Tier> select_tiers() override {
    for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
      m_modules.push_back(find_modules(m_bench.arms[arm], argv(arm)[0]));
    }
    return llama::select_tiers(m_modules, m_bench.experiment.tiers, cpu_flags());
  }

  Strings tier_targets(size_t arm, const std::vector<Tier>& tiers) const override {
    return module_targets(m_modules[arm], tiers);
  }

  LoadedFiles loaded_files(const std::string& tier, size_t arm) const override {
    LoadedFiles files = CommandDriver::loaded_files(tier, arm);
    for (const Module& module : m_modules[arm]) {
      if (&module != module_for(m_modules[arm], tier)) {
        std::erase_if(files, [&](const auto& file) {
          return file.second.filename() == module.file.filename();
        });
      }
    }
    return files;
  }

  StagedCommand stage_in_tier(const Arm& arm, const Strings& argv, const std::string& tier,
                              const fs::path& folder) const override {
    return stage_with_module(arm, argv, tier, folder);
  }

private:
  Bench m_bench;
  std::vector<std::vector<Module>> m_modules;
};

}  // namespace

std::unique_ptr<Driver> make_tiered_command_driver(const Bench& bench) {
  return std::make_unique<TieredCommandDriver>(bench);
}

}  // namespace ablab::llama
