#include "llama/llama_driver.hpp"

#include <fmt/format.h>

#include <utility>

#include "bench/command.hpp"
#include "llama/bench_io.hpp"
#include "llama/models.hpp"
#include "llama/recipe.hpp"
#include "record/names.hpp"
#include "record/synthetic.hpp"

namespace ablab::llama {
namespace {

/// Whether the experiment says anything about threads' places. ablab then stays out of it: binding
/// threads in every arm would erase the very difference that is asked about.
bool places_threads(const Experiment& experiment) {
  Strings argv = experiment.bench.args;
  for (const Axis& axis : experiment.bench.params) {
    argv.push_back(flag_of(axis.name));
  }
  for (const ArmSpec& arm : experiment.arms) {
    append(argv, arm.args);
    for (const Options* options : {&arm.env, &arm.cmake}) {
      for (const auto& option : *options) {
        argv.push_back(option.first);
      }
    }
  }
  return !search(join(argv, "\n"), R"(^(-C$|--cpu-|--numa|G?OMP_|KMP_|GGML_OPENMP))").empty();
}

bool is_chosen(const Module& backend, const DeviceSpec& spec) {
  return spec.is_set() && (spec.backend.empty() || spec.backend == backend.tier);
}

}  // namespace

LlamaDriver::LlamaDriver(const Bench& bench)
    : m_bench(bench),
      m_spec(bench.experiment.bench),
      m_program(name_of(m_spec.kind)),
      m_binds_threads(!places_threads(bench.experiment)) {}

Recipe LlamaDriver::recipe() const {
  return make_recipe(m_bench.experiment, m_bench.arms);
}

DeviceSpec LlamaDriver::device_spec(size_t arm) const {
  return device_spec_of(m_spec, m_bench.arms[arm].spec);
}

std::vector<Tier> LlamaDriver::select_tiers() {
  for (const Arm& arm : m_bench.arms) {
    const fs::path program = find_own_program(arm, m_program);
    m_modules.push_back(find_modules(arm, program));
    m_backends.push_back(other_backends(arm, program));
  }
  // A bad model should show before the builds, not after them.
  for (const std::string& model : m_spec.models) {
    if (!is_synthetic(model)) {
      provide_model(model, m_bench.cache, m_bench.observer);
    }
  }
  std::vector<Tier> tiers = llama::select_tiers(m_modules, m_bench.experiment.tiers, cpu_flags());
  const bool all_offload = std::ranges::all_of(
      m_bench.arms, [&](const Arm& arm) { return offloads(device_spec_of(m_spec, arm.spec)); });
  if (all_offload && m_bench.experiment.tiers.empty()) {
    // The CPU has little left to do, so its richest tier stands for all.
    std::erase_if(tiers, [](const Tier& tier) { return !tier.skipped.empty(); });
    if (!tiers.empty() && tiers.back().features_known) {
      tiers = {tiers.back()};
    }
  }
  return tiers;
}

Strings LlamaDriver::tier_targets(size_t arm, const std::vector<Tier>& tiers) const {
  Strings targets{m_program};
  append(targets, module_targets(m_modules[arm], tiers));
  for (const Module& backend : m_backends[arm]) {
    if (is_chosen(backend, device_spec(arm))) {
      targets.push_back(backend.target);
    }
  }
  return targets;
}

std::vector<Cell> LlamaDriver::cross(const std::string& tier, const Strings& tests) const {
  const std::vector<int> all_cores{static_cast<int>(m_bench.cpus.physical_cores())};
  std::vector<Cell> cells;
  for (size_t model = 0; model < m_spec.models.size(); ++model) {
    for (const int threads : m_spec.threads.empty() ? all_cores : m_spec.threads) {
      for (const Options& params : combinations(m_spec.params)) {
        for (const std::string& test : tests) {
          cells.push_back({.tier = tier,
                           .model = model_name(m_spec.models, model),
                           .test = test,
                           .threads = threads,
                           .repeats = m_spec.kind == BenchKind::llama_bench,
                           .params = params});
        }
      }
    }
  }
  return cells;
}

void LlamaDriver::prepare(Run& run, const fs::path& scratch, const fs::path& log) {
  for (size_t index = 0; index < m_spec.models.size(); ++index) {
    const std::string name = model_name(m_spec.models, index);
    const fs::path file = provide_model(m_spec.models[index], m_bench.cache, m_bench.observer);
    m_model_files[name] = file;
    run.models.push_back({name, is_synthetic(m_spec.models[index]), fs::file_size(file),
                          m_bench.cache.digest(file)});
  }
  m_help.resize(m_bench.arms.size());
  for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
    for (const std::string& word : arguments(arm)) {
      if (contains(synthetic_model_names(), word)) {
        m_model_files[word] = provide_model(word, m_bench.cache, m_bench.observer);
      }
    }
    probe_arm(arm, Prober(m_bench.arms[arm], m_program, arguments(arm), scratch, log), run);
  }
  std::vector<Module> measured;
  for (const Tier& tier : run.tiers) {
    if (const Module* module = module_for(m_modules[0], tier.name);
        module != nullptr && tier.skipped.empty()) {
      measured.push_back(*module);
    }
  }
  if (measured.size() > 1 && m_modules[0].size() > 1) {
    run.picked_tier = Prober(m_bench.arms[0], m_program, {}, scratch, log).picked_tier(measured);
  }
  review_setup(run.warnings);
}

std::vector<fs::path> LlamaDriver::modules_to_stage(size_t arm, const std::string& tier) const {
  const Module* cpu = module_for(m_modules[arm], tier);
  if (cpu == nullptr) {
    return {};
  }
  std::vector<fs::path> files{cpu->file};
  for (const Module& backend : m_backends[arm]) {
    if (is_chosen(backend, device_spec(arm))) {
      files.push_back(backend.file);
    }
  }
  return files;
}

void LlamaDriver::probe_arm(size_t arm, const Prober& prober, Run& run) {
  const Arm& own = m_bench.arms[arm];
  const Stage* working = nullptr;
  for (Tier& tier : run.tiers) {
    if (!tier.skipped.empty()) {
      continue;
    }
    const Stage& stage = m_stages
                             .try_emplace({tier.name, arm}, own, find_own_program(own, m_program),
                                          modules_to_stage(arm, tier.name))
                             .first->second;
    if (const auto files = prober.try_stage(stage, module_for(m_modules[arm], tier.name))) {
      m_loaded[{tier.name, arm}] = *files;
      working = &stage;
    } else {
      tier.skipped = "not supported here, as its module declines this CPU";
    }
  }
  if (working == nullptr) {
    return;
  }
  m_help[arm] = prober.ask(*working, "--help");
  const DeviceSpec wanted = device_spec(arm);
  if (wanted.is_set() && wanted.backend != "cpu") {
    if (!has_text(m_help[arm], "--list-devices")) {
      throw Refusal(
          fmt::format("the {} of '{}' has no --list-devices, so no device can be chosen "
                      "or verified. Use a newer one.",
                      m_program, own.spec.name));
    }
    const Device device =
        choose_device(wanted, prober.ask(*working, "--list-devices"), own.spec.name);
    run.arms[arm].device = device.description;
    if (offloads(wanted)) {
      m_devices[arm] = device;
    }
  }
}

LoadedFiles LlamaDriver::loaded_files(const std::string& tier, size_t arm) const {
  return m_loaded.at({tier, arm});
}

Strings LlamaDriver::arguments(size_t arm) const {
  Strings argv = merge_arguments(m_spec.args, m_bench.arms[arm].spec.args);
  for (std::string& word : argv) {
    word = is_synthetic(word) && m_model_files.contains(word)
               ? m_model_files.at(word).string()
               : fill_placeholders(word, {{"experiment", m_bench.experiment.folder.string()}});
  }
  return argv;
}

Options LlamaDriver::placeholders() const {
  return {{"model", m_model_files.at(model_name(m_spec.models, 0)).string()}};
}

StagedCommand LlamaDriver::stage_in_tier(const Arm& arm, const Strings& argv,
                                         const std::string& tier, const fs::path& folder) const {
  return stage_with_module(arm, argv, tier, folder);
}

Strings LlamaDriver::settings(size_t arm) const {
  Strings all = declared_settings(arguments(arm), m_bench.arms[arm].spec);
  if (const DeviceSpec spec = device_spec(arm); spec.is_set()) {
    all.push_back(has_device(arm) ? m_devices.at(arm).id : spec.backend);
  }
  return all;
}

Strings LlamaDriver::cell_arguments(const Cell& cell, size_t arm) const {
  Strings argv;
  for (const Axis& axis : m_spec.params) {
    append(argv, {flag_of(axis.name), cell.params.at(axis.name)});
  }
  argv = merge_arguments(arguments(arm), argv);
  if (!device_spec(arm).is_set()) {
    return argv;
  }
  Strings device;
  if (has_text(help(arm), "--device") && device_spec(arm).backend != "blas") {
    device = {"-dev", has_device(arm) ? m_devices.at(arm).id : "none"};
  }
  if (search(join(argv, "\n"), "^(-ngl|--(n-)?gpu-layers)$").empty()) {
    append(device, {"-ngl", has_device(arm) ? "999" : "0"});
  }
  append(device, argv);
  return device;
}

Command LlamaDriver::command_for(const Cell& cell, size_t arm, const Strings& own,
                                 const fs::path& folder) const {
  Command command = m_stages.at({cell.tier, arm}).set_up(folder);
  fs::path model = m_model_files.at(cell.model);
  if (has_text(model.string(), ",")) {
    // llama-bench would split the path there.
    fs::create_symlink(std::exchange(model, "model.gguf"), folder / "model.gguf");
  }
  append(command.argv, {"-m", model.string(), "-t", std::to_string(cell.threads)});
  append(command.argv, own);
  append(command.argv, cell_arguments(cell, arm));
  // A device's driver and a server have threads of their own.
  const bool binds = m_binds_threads && m_devices.empty() && m_spec.kind == BenchKind::llama_bench;
  const auto threads = static_cast<size_t>(cell.threads);
  command.cpus = binds ? m_bench.cpus.pick(threads) : m_bench.cpus.all();
  if (binds && threads > 1 && threads == command.cpus.size()) {
    // Unbound, two threads often wake on one CPU after a pause.
    command.environment["OMP_PROC_BIND"] = "true";
  }
  return command;
}

void LlamaDriver::verify(const Cell& cell, size_t arm, const fs::path& folder,
                         const ProcessResult& finished) const {
  m_stages.at({cell.tier, arm}).verify(folder, finished.err);
  if (has_device(arm)) {
    verify_offload(m_devices.at(arm), cell_arguments(cell, arm), finished.out + finished.err,
                   m_bench.arms[arm].spec.name);
  }
}

void LlamaDriver::review_setup(Warnings& warnings) const {
  for (size_t index = 0; index < m_bench.arms.size(); ++index) {
    const Arm& arm = m_bench.arms[index];
    for (const Module& backend :
         m_modules[index].empty() ? std::vector<Module>{} : m_backends[index]) {
      if (!is_chosen(backend, device_spec(index)) && device_spec(index).backend != "cpu") {
        add_unique(warnings, {"module-not-staged",
                              fmt::format("{} is built but never staged. To measure it, set "
                                          "bench.backend to {}.",
                                          backend.file.filename().string(), backend.tier)});
      }
    }
    const auto edited = std::ranges::find_if(arm.changed_files, [](const std::string& file) {
      return !search(file, R"(llama-bench[^/]*(/.*)?\.(c|cpp|h|hpp)\z)").empty();
    });
    if (edited != arm.changed_files.end() && m_spec.kind == BenchKind::llama_bench) {
      warnings.push_back({"benchmark-changed",
                          fmt::format("'{}' changes the benchmark's own source ({}), so the arms "
                                      "may not measure the same thing. Read the diff.",
                                      arm.spec.name, *edited)});
    }
  }
  const size_t cpus = m_bench.cpus.all().size();
  if (!m_spec.threads.empty() && std::cmp_greater(std::ranges::max(m_spec.threads), cpus)) {
    warnings.push_back({"too-many-threads",
                        fmt::format("bench.threads asks for more threads than the {} here, which "
                                    "measures the scheduler. Lower it.",
                                    count_of(cpus, "CPU"))});
  }
}

}  // namespace ablab::llama
