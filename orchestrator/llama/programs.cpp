#include "llama/programs.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "ggml/backends.hpp"
#include "ggml/shards.hpp"
#include "ggml/threads.hpp"
#include "llama/flags.hpp"
#include "llama/synthetic.hpp"
#include "record/kinds.hpp"

namespace ablab::llama {
namespace {

Strings arguments_of(const BenchmarkSetup& setup, const ModelGenerator& models,
                     const ArmSpec& arm) {
  const BenchSpec& bench = setup.experiment.bench;
  Strings arguments = traits_of(bench).serves_requests && !bench.line.empty() && arm.args.empty()
                          ? bench.args
                          : merge_arguments(bench.args, arm.args);
  for (std::string& word : arguments) {
    word = parse_synthetic(word)
               ? models.provide(word).string()
               : fill_placeholders(word, {{"experiment", setup.experiment.folder.string()}});
  }
  return arguments;
}

}  // namespace

std::vector<Cell> cells_for(const Experiment& experiment, const CellSpec& spec) {
  const BenchSpec& bench = experiment.bench;
  const auto index =
      static_cast<size_t>(std::ranges::find(bench.models, spec.model) - bench.models.begin());
  const std::vector own{static_cast<int>(
      spec.threads > 0 ? spec.threads : CpuPool(experiment.measure.cpus).default_threads())};
  std::vector<Cell> cells;
  for (const int threads : bench.threads.empty() || spec.threads > 0 ? own : bench.threads) {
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

Programs::Programs(const BenchmarkSetup& setup, ProgramHabits habits)
    : PreparedBenchmark(setup), m_habits(std::move(habits)) {
  provide_models();
  for (const Variant& variant : m_setup.variants) {
    probe_arm(variant);
  }
  expect_gpu_for_line();
  m_findings.picked_tier = m_arms[0].program.picked_tier(m_findings.tiers, m_habits.idle_arguments);

  const std::vector<int>& threads = m_setup.experiment.bench.threads;
  append(m_findings.warnings,
         ggml::review_threads(threads.empty() ? m_setup.cpus.default_threads()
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
    for (const fs::path& shard : ggml::shards_of(file)) {
      model.bytes += fs::file_size(shard);
      digests.push_back(m_setup.cache.digest(shard));
      m_findings.model_files.push_back(shard);
    }
    model.sha256 = digests.size() == 1 ? digests[0] : hash_parts(digests);
  }
}

void Programs::probe_arm(const Variant& variant) {
  ProbedArm& arm = m_arms.emplace_back(
      ProbedArm{{m_setup, variant}, arguments_of(m_setup, m_models, variant.arm)});
  PreparedArm& prepared = m_findings.arms.emplace_back(
      PreparedArm{arm.arguments, declared_settings(arm.arguments, variant.arm)});
  prepared.loaded_files = arm.program.stage(
      m_findings.tiers, [&](const ggml::StagedProgram& staged, const ggml::Module* module) {
        arm.help = arm.help.empty() ? arm.program.launch(staged, {"--help"}).out : arm.help;
        // An old server lacks --list-devices. Its backends are linked in, so --version loads them.
        const bool is_too_old = contains(m_habits.idle_arguments, "--list-devices") &&
                                module == nullptr && !has_text(arm.help, "--list-devices");
        if (has_line()) {
          respell(arm, variant.arm.name);
        }
        // Pass the experiment's arguments too, so that a bad one fails at once.
        Strings arguments = arm.arguments;
        append(arguments, is_too_old ? Strings{"--version"} : m_habits.idle_arguments);
        return arm.program.loaded_files(staged, module, arguments);
      });
  append(m_findings.warnings, arm.program.warn_of_unstaged_backends());
  if (prepared.loaded_files.empty()) {
    return;
  }

  const DeviceSpec& wanted = arm.program.wanted_device();
  const ggml::StagedProgram& staged = arm.program.in_tier(prepared.loaded_files.begin()->first);
  if (has_line()) {
    // The user's line decides where the layers go, and Launch::placement reports the outcome.
    if (has_text(arm.help, "--list-devices") && !rules_out_gpus(arm.arguments)) {
      arm.devices = listed_devices(arm.program.launch(staged, {"--list-devices"}).out);
      std::erase_if(arm.devices, [](const Device& one) { return one.id == "BLAS"; });
    }
    prepared.device = join(transformed(arm.devices, &Device::description), " and ");
  } else if (wanted.is_set() && wanted.backend != "cpu") {
    Devices found = find_devices(arm, staged);
    if (const Devices own = ggml::matching_devices(wanted, found);
        wanted.names.empty() && own.size() > 1) {
      found = {own[0]};
      m_setup.observer.note(
          fmt::format("'{}' has {} devices and takes {}; bench.device names another",
                      variant.arm.name, own.size(), ggml::shown_device(own[0])));
    }
    const Devices chosen = ggml::choose_devices(wanted, found, variant.arm.name);
    arm.devices = ggml::offloads(wanted) ? chosen : Devices{};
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

void Programs::expect_gpu_for_line() {
  const Strings& flags = m_setup.experiment.bench.args;
  // A single arm may lack a GPU: a bisection may be looking for the commit that broke GPU support.
  if (!has_line() || !asks_for_gpus(flags) || has_device() || m_arms.size() < 2 ||
      !has_text(m_arms[0].help, "--list-devices")) {
    return;
  }
  if (ggml::has_gpu()) {
    throw Refusal(
        "your line puts layers on a GPU, but no side finds one. Check the driver, or choose other "
        "builds with --releases or --set bench.backend. To measure the CPU, give -ngl 0.");
  }
  m_findings.warnings.push_back(
      {"device-not-verified",
       "Your line puts layers on a GPU, but this machine has none, so the CPU is measured."});
}

void Programs::respell(ProbedArm& arm, const std::string& name) const {
  for (const auto& variable :
       has_text(arm.help, "(env: ") ? m_setup.experiment.bench.env : Options{}) {
    // Refuse an LLAMA_ARG_* variable that this version does not know, as it would be ignored.
    const Strings known_as = search(variable.first, R"(\ALLAMA_ARG_(?:NO_)?(\w+))");
    if (!known_as.empty() &&
        search(arm.help, fmt::format(R"(LLAMA_ARG_(NO_)?{}\b)", known_as[1])).empty()) {
      throw OperationError(
          fmt::format("'{}' does not read {}. Unset that variable, and put its flag on the line.",
                      name, variable.first));
    }
  }
  const Strings typed = std::exchange(arm.arguments, respelt(arm.arguments, arm.help));
  if (typed != arm.arguments) {
    m_setup.observer.warn(fmt::format("'{}' spells a flag in another way, so it gets: {}", name,
                                      shell_words(arm.arguments)));
  }
}

Devices Programs::find_devices(ProbedArm& arm, const ggml::StagedProgram& staged) const {
  const DeviceSpec& wanted = arm.program.wanted_device();
  const bool can_list = has_text(arm.help, "--list-devices");
  const ProcessResult listing =
      can_list ? arm.program.launch(staged, {"--list-devices"}) : ProcessResult{};
  Devices devices = listed_devices(listing.out);
  ggml::put_integrated_last(devices, listing.err);
  const Devices candidates = ggml::matching_devices({wanted.backend}, devices);
  if (!ggml::offloads(wanted) || (can_list && candidates.empty())) {
    // Without --list-devices, assume that BLAS is present. A later check verifies that it loaded.
    if (!can_list) {
      devices = {{wanted.backend, wanted.backend}};
    }
    return devices;
  }
  // Load a tiny model, because the PCI ids and the preferred device are logged only during loading.
  // Try each set of logging flags until one works in this version.
  const bool leaves_choice = candidates.empty() || (wanted.names.empty() && candidates.size() > 1);
  for (const Strings& logging : m_habits.logging) {
    const ScratchFolder folder(m_setup.scratch);
    Command command =
        staged.set_up(folder.path(), {"-m", m_models.provide("synthetic/tiny-q4_0").string()});
    append(command.argv, logging);
    append(command.argv, leaves_choice ? Strings{} : device_arguments(candidates, {}, arm.help));
    command.timeout_s = m_setup.experiment.measure.timeout_s;
    const ProcessResult finished = m_habits.load_model(command);
    append_file(m_setup.log, transcript(command, finished));
    arm.logging = logging;
    const Devices used = used_devices(finished.out + finished.err);
    for (const Device& device : used) {
      const auto known = std::ranges::find(devices, device.id, &Device::id);
      (known == devices.end() ? devices.emplace_back() : *known) = device;
    }
    std::ranges::stable_sort(devices, {}, [&](const Device& one) {
      return std::ranges::count(used, one.id, &Device::id) == 0;
    });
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
  arguments =
      has_line() && arguments.empty() ? arm.arguments : merge_arguments(arm.arguments, arguments);
  const DeviceSpec& wanted = arm.program.wanted_device();
  if (!wanted.is_set() || has_line()) {
    return arguments;
  }
  // For BLAS, pass no help text so that "-dev none" is not added. That flag would disable BLAS.
  Strings all = device_arguments(arm.devices, arguments, wanted.backend == "blas" ? "" : arm.help);
  append(all, arm.logging);
  append(all, arguments);
  return all;
}

fs::path Programs::model_file(const Cell& cell) const {
  return m_model_files.contains(cell.model) ? m_model_files.at(cell.model)
                                            : m_models.provide(cell.model);
}

Command Programs::command_for(const TrialRequest& request, const Strings& own_arguments) const {
  const ProbedArm& arm = m_arms[request.arm];
  fs::path model = model_file(request.cell);
  if (has_text(model.string(), ",")) {
    // llama-bench would split the path at the comma, so use links without one.
    const auto link_name = [](const fs::path& file) {
      return replace_all(file.filename().string(), ",", "_");
    };
    for (const fs::path& shard : ggml::shards_of(model)) {
      fs::create_symlink(shard, request.folder / link_name(shard));
    }
    model = link_name(model);
  }
  Command command = arm.program.in_tier(request.cell.tier).set_up(request.folder, {});
  // With the user's own command line, the model and the thread count may be unset.
  append(command.argv, model.empty() ? Strings{} : Strings{"-m", model.string()});
  if (request.cell.threads > 0) {
    append(command.argv, {"-t", std::to_string(request.cell.threads)});
  }
  append(command.argv, own_arguments);
  append(command.argv, cell_arguments(request.cell, arm));
  command.cpus = m_setup.cpus.all();
  return command;
}

std::string Programs::why_devices_are_too_small(const PairPlan& plan,
                                                const ProcessResult& finished) const {
  return plan.kind == PairKind::lockstep || fits_devices(finished.out + finished.err, m_arms.size())
             ? ""
             : "the sides do not fit in the device's memory together";
}

void Programs::verify(const TrialRequest& request, const ProcessResult& finished) const {
  const ProbedArm& arm = m_arms[request.arm];
  arm.program.in_tier(request.cell.tier).verify(request.folder, finished.err);
  if (!arm.devices.empty() && !has_line()) {
    verify_offload(arm.devices, cell_arguments(request.cell, arm), finished.out + finished.err,
                   m_setup.variants[request.arm].arm.name);
  }
}

}  // namespace ablab::llama
