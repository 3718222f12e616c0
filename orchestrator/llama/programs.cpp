#include "llama/programs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "llama/flags.hpp"
#include "llama/models.hpp"
#include "llama/synthetic.hpp"
#include "llama/threads.hpp"

namespace ablab::llama {
namespace {

Strings arguments_of(const BenchmarkSetup& setup, const ModelGenerator& models,
                     const ArmSpec& arm) {
  Strings arguments = merge_arguments(setup.experiment.bench.args, arm.args);
  for (std::string& word : arguments) {
    word = parse_synthetic(word)
               ? models.provide(word).string()
               : fill_placeholders(word, {{"experiment", setup.experiment.folder.string()}});
  }
  return arguments;
}

void warn_of_unstaged_backends(const ProbedArm& arm, Warnings& warnings) {
  if (arm.cpu_modules.empty() || arm.wanted_device.backend == "cpu") {
    return;
  }
  for (const Module& backend : arm.other_backends) {
    if (!is_chosen(backend, arm.wanted_device)) {
      add_unique(warnings, {"module-not-staged",
                            fmt::format("{} is built but never staged. To measure it, set "
                                        "bench.backend to {}.",
                                        backend.file.filename().string(), backend.tier)});
    }
  }
}

}  // namespace

std::vector<Cell> cells_for(const Experiment& experiment, const CellSpec& spec) {
  const BenchSpec& bench = experiment.bench;
  const auto index =
      static_cast<size_t>(std::ranges::find(bench.models, spec.model) - bench.models.begin());
  const std::vector all_cores{static_cast<int>(CpuPool(experiment.measure.cpus).default_threads())};
  std::vector<Cell> cells;
  for (const int threads : bench.threads.empty() ? all_cores : bench.threads) {
    cells.push_back(
        {.tier = spec.tier,
         .model = index < bench.models.size() ? model_name(bench.models, index) : spec.model,
         .test = spec.test,
         .threads = threads,
         .params = spec.params,
         .is_quick = spec.is_quick});
  }
  return cells;
}

std::vector<Cell> model_cells(const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  std::vector<Cell> cells;
  for (const CellSpec& spec : bench.cells) {
    append(cells, cells_for(experiment, spec));
  }
  for (const std::string& model : bench.cells.empty() ? bench.models : Strings{}) {
    for (Cell cell : cells_for(experiment, {.model = model})) {
      for (const Options& params : combinations(bench.params)) {
        for (const std::string& test : bench.tests) {
          cell.test = test;
          cell.params = params;
          cells.push_back(cell);
        }
      }
    }
  }
  return cells;
}

Warnings warn_if_edited(const BenchmarkSetup& setup) {
  const std::string pattern = setup.experiment.bench.kind + R"([^/]*(/.*)?\.(c|cpp|h|hpp)\z)";
  Warnings warnings;
  for (const Variant& variant : setup.variants) {
    const auto edited = std::ranges::find_if(variant.changed_files, [&](const std::string& file) {
      return !search(file, pattern).empty();
    });
    if (edited != variant.changed_files.end()) {
      warnings.push_back({"benchmark-changed",
                          fmt::format("'{}' changes the benchmark's own source ({}), so the sides "
                                      "may not measure the same thing. Read the diff.",
                                      variant.arm.name, *edited)});
    }
  }
  return warnings;
}

bool loads_blas(const PreparedBenchmark& benchmark) {
  return loads_file(benchmark.arms, "^lib(ggml-blas|openblas)");
}

std::vector<fs::path> modules_to_stage(const ProbedArm& arm, const std::string& tier) {
  const Module* cpu = module_for(arm.cpu_modules, tier);
  if (cpu == nullptr) {
    return {};
  }
  std::vector<fs::path> files{cpu->file};
  for (const Module& backend : arm.other_backends) {
    if (is_chosen(backend, arm.wanted_device)) {
      files.push_back(backend.file);
    }
  }
  return files;
}

Programs::Programs(BenchmarkSetup setup, ProgramHabits habits)
    : m_setup(std::move(setup)),
      m_habits(std::move(habits)),
      m_findings{.tiers = m_setup.tiers, .metrics = m_setup.experiment.bench.metrics} {
  provide_models();
  for (const Variant& variant : m_setup.variants) {
    probe_arm(variant, Prober(m_setup, variant, m_habits.idle_arguments));
    warn_of_unstaged_backends(m_arms.back(), m_findings.warnings);
  }

  std::vector<Module> measured;
  for (const Tier& tier : m_findings.tiers) {
    if (const Module* module = module_for(m_arms[0].cpu_modules, tier.name);
        module != nullptr && tier.skipped.empty()) {
      measured.push_back(*module);
    }
  }
  if (measured.size() > 1 && m_arms[0].cpu_modules.size() > 1) {
    m_findings.picked_tier = Prober(m_setup, m_setup.variants[0], m_habits.idle_arguments)
                                 .picked_tier(m_arms[0].program, measured);
  }

  const std::vector<int>& threads = m_setup.experiment.bench.threads;
  append(m_findings.warnings,
         review_threads(threads.empty() ? m_setup.cpus.default_threads()
                                        : static_cast<size_t>(std::ranges::max(threads)),
                        m_setup.cpus, describe_machine()));
}

void Programs::provide_models() {
  const Strings& models = m_setup.experiment.bench.models;
  for (size_t index = 0; index < models.size(); ++index) {
    const std::string name = model_name(models, index);
    const fs::path file = m_models.provide(models[index]);
    m_model_files[name] = file;
    Model& model = m_findings.models.emplace_back(Model{name, is_synthetic(models[index])});
    Strings digests;
    for (const fs::path& shard : shards_of(file)) {
      model.bytes += fs::file_size(shard);
      digests.push_back(m_setup.cache.digest(shard));
      m_findings.input_files.push_back(shard);
    }
    model.sha256 = digests.size() == 1 ? digests[0] : hash_parts(digests);
    m_findings.placeholders.try_emplace("model", file.string());
  }
}

void Programs::probe_arm(const Variant& variant, const Prober& prober) {
  const BenchSpec& bench = m_setup.experiment.bench;
  const fs::path program = find_own_program(variant, bench.kind);
  ProbedArm& arm = m_arms.emplace_back(
      ProbedArm{program, find_modules(variant, program), other_backends(variant, program),
                arguments_of(m_setup, m_models, variant.arm), device_spec_of(bench, variant.arm)});
  PreparedArm& prepared = m_findings.arms.emplace_back(
      PreparedArm{arm.arguments, declared_settings(arm.arguments, variant.arm)});

  const StagedProgram* working = nullptr;
  for (Tier& tier : m_findings.tiers) {
    if (!tier.skipped.empty()) {
      continue;
    }
    const StagedProgram& staged =
        arm.by_tier.try_emplace(tier.name, variant, program, modules_to_stage(arm, tier.name))
            .first->second;
    arm.help = arm.help.empty() ? prober.ask(staged, "--help") : arm.help;
    if (const auto files = prober.loaded_files(staged, module_for(arm.cpu_modules, tier.name),
                                               arm.arguments, arm.help)) {
      prepared.loaded_files[tier.name] = *files;
      working = &staged;
    } else {
      tier.skipped = "not supported here, as its module declines this CPU";
    }
  }
  if (working == nullptr) {
    return;
  }

  const DeviceSpec& wanted = arm.wanted_device;
  if (wanted.is_set() && wanted.backend != "cpu") {
    const Devices chosen =
        choose_devices(wanted, find_devices(arm, *working, prober), variant.arm.name);
    arm.devices = offloads(wanted) ? chosen : Devices{};
    Strings descriptions;
    std::ranges::transform(chosen, std::back_inserter(descriptions), &Device::description);
    prepared.device = join(descriptions, " and ");
  }
  for (const Device& device : arm.devices) {
    prepared.settings.push_back(device.id);
    prepared.gpus.push_back(device.pci.empty() ? device.description : device.pci);
  }
  if (wanted.is_set() && arm.devices.empty()) {
    prepared.settings.push_back(wanted.backend);
  }
}

Devices Programs::find_devices(ProbedArm& arm, const StagedProgram& staged,
                               const Prober& prober) const {
  const bool can_list = has_text(arm.help, "--list-devices");
  Devices devices = can_list ? listed_devices(prober.ask(staged, "--list-devices")) : Devices{};
  const Devices candidates = matching_devices({arm.wanted_device.backend}, devices);
  if (!offloads(arm.wanted_device) || (can_list && candidates.empty())) {
    // An older program cannot say whether it has BLAS, but its staged module is verified.
    return can_list ? devices : Devices{{arm.wanted_device.backend, arm.wanted_device.backend}};
  }
  // Only loading a model shows PCI ids, and which flag makes this version log them.
  for (const Strings& logging : m_habits.logging) {
    const ScratchFolder folder(m_setup.scratch);
    Command command = staged.set_up(folder.path());
    append(command.argv, {"-m", m_models.provide("synthetic/tiny-q4_0").string()});
    append(command.argv, logging);
    append(command.argv,
           candidates.empty() ? Strings{} : device_arguments(candidates, {}, arm.help));
    command.timeout_s = m_setup.experiment.measure.timeout_s;
    const ProcessResult finished = m_habits.load_model(command);
    append_file(m_setup.log, transcript(command, finished));
    arm.logging = logging;
    const Devices used = used_devices(finished.out + finished.err);
    for (const Device& device : used) {
      const auto known = std::ranges::find(devices, device.id, &Device::id);
      (known == devices.end() ? devices.emplace_back() : *known) = device;
    }
    if (!used.empty()) {
      break;
    }
  }
  return devices;
}

Strings Programs::cell_arguments(const Cell& cell, const ProbedArm& arm) const {
  Strings arguments;
  for (const auto& [name, value] : cell.params) {
    append(arguments, name == k_matrix_parameter ? Strings{} : Strings{flag_of(name), value});
  }
  arguments = merge_arguments(arm.arguments, arguments);
  if (!arm.wanted_device.is_set()) {
    return arguments;
  }
  // Without a device, BLAS would get no work.
  Strings all =
      device_arguments(arm.devices, arguments, arm.wanted_device.backend == "blas" ? "" : arm.help);
  append(all, arm.logging);
  append(all, arguments);
  return all;
}

Command Programs::command(const TrialRequest& request, const Strings& own_arguments) const {
  const ProbedArm& arm = m_arms[request.arm];
  Command command = arm.by_tier.at(request.cell.tier).set_up(request.folder);
  fs::path model = m_model_files.contains(request.cell.model)
                       ? m_model_files.at(request.cell.model)
                       : m_models.provide(request.cell.model);
  if (has_text(model.string(), ",")) {
    // llama-bench would split the path there.
    const auto link_name = [](const fs::path& file) {
      return replace_all(file.filename().string(), ",", "_");
    };
    for (const fs::path& shard : shards_of(model)) {
      fs::create_symlink(shard, request.folder / link_name(shard));
    }
    model = link_name(model);
  }
  append(command.argv, {"-m", model.string(), "-t", std::to_string(request.cell.threads)});
  append(command.argv, own_arguments);
  append(command.argv, cell_arguments(request.cell, arm));
  command.cpus = m_setup.cpus.all();
  return command;
}

void Programs::verify(const TrialRequest& request, const ProcessResult& finished) const {
  const ProbedArm& arm = m_arms[request.arm];
  arm.by_tier.at(request.cell.tier).verify(request.folder, finished.err);
  if (!arm.devices.empty()) {
    verify_offload(arm.devices, cell_arguments(request.cell, arm), finished.out + finished.err,
                   m_setup.variants[request.arm].arm.name);
  }
}

}  // namespace ablab::llama
