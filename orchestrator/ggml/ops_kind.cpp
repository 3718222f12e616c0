#include "ggml/ops_kind.hpp"

#include <fmt/format.h>

#include "exec/preload.hpp"
#include "ggml/devices.hpp"
#include "ggml/operation_check.hpp"
#include "ggml/ops_output.hpp"
#include "ggml/probe.hpp"
#include "planner/timing.hpp"
#include "stats/summary.hpp"

namespace ablab::ggml {
namespace {

constexpr size_t k_max_cases = 1000;
/// The work of one repetition, in GFLOP or GB. It takes most CPUs some tens of milliseconds.
constexpr double k_repetition_work = 1;
/// The same for a GPU, as in test-backend-ops. With less, kernel launch overhead would dominate.
constexpr double k_gpu_repetition_work = 100;
constexpr size_t k_profiled_repetitions = 8;

Strings read_ops(const Node& node) {
  Strings ops;
  for (const std::string& name : read_names(node)) {
    if (search(name, R"(\A\w+\z)").empty()) {
      node.fail(
          fmt::format("cannot hold '{}'. List names such as MUL_MAT, and choose among their "
                      "cases with bench.filter.",
                      name));
    }
    add_unique(ops, replace_pattern(name, ".+", R"(\U$&)"));
  }
  return ops;
}

void check_ops(const Node& root, const Experiment& experiment) {
  if (!experiment.bench.params.empty()) {
    root.at("bench").at("params").fail("has no meaning here. Choose cases with bench.filter.");
  }
}

KindSyntax ops_syntax() {
  Keys<BenchSpec> keys{key("ops", &BenchSpec::tests, codec::texts(read_ops),
                           {"The operations of test-backend-ops", "[MUL_MAT]"})};
  append(keys, keys_of_part(mutable_settings<OpsSettings>,
                            {key("filter", &OpsSettings::filter, codec::name(),
                                 {"A pattern for the cases' parameters, such as type_a=q4_0"})}));
  return {"test-backend-ops",
          {.metrics = {{"GFLOPS", "GFLOPS", Better::higher}}},
          keys,
          check_ops,
          read_ops};
}

std::vector<Cell> cell_for_each_op(const Experiment& experiment) {
  std::vector<Cell> cells;
  for (const std::string& op : experiment.bench.tests) {
    cells.push_back({.test = op});
  }
  return cells;
}

bool is_ops_mark(std::string_view line) {
  return line == "ablab: repetition";
}

class BackendOps : public PreparedBenchmark {
public:
  explicit BackendOps(const BenchmarkSetup& setup) : PreparedBenchmark(setup) {
    m_findings.warnings = warn_if_edited(m_setup);
    for (const Variant& variant : m_setup.variants) {
      probe_arm(variant);
    }
    if (const auto tier = std::ranges::find(m_findings.tiers, "", &Tier::skipped);
        tier != m_findings.tiers.end()) {
      find_common_cases(tier->name);
    }
    Strings units;
    for (const OpCase& one : m_cases) {
      add_unique(units, one.unit);
    }
    m_findings.metrics = {{join(units, " or "), join(units, " or "), Better::higher}};
    set_cells(op_cells(m_cases), m_uses_gpu ? k_gpu_keeps_running : "");
    for (Cell& cell : m_findings.cells) {
      cell.first_repetition = m_uses_gpu ? FirstRepetition::unknown : FirstRepetition::warm;
    }
  }

  Trial make_trial(const TrialRequest& request) override {
    Options params = request.cell.params;
    params.erase(k_matrix_parameter);
    const auto cell = std::ranges::find_if(m_findings.cells, [&](const Cell& listed) {
      return listed.test == request.cell.test && listed.params == params;
    });
    const OpCase& one = m_cases.at(static_cast<size_t>(cell - m_findings.cells.begin()));
    Command command = perf(
        request.arm, request.cell.tier, request.folder,
        {"-o", one.op, "-p", "^" + replace_pattern(one.variables, R"([^\w,=-])", R"(\\$&)") + "$"});
    command.environment["ABLAB_REPETITIONS"] = std::to_string(request.plan.repetitions);
    const double work = m_uses_gpu ? k_gpu_repetition_work : k_repetition_work;
    command.environment["ABLAB_RUNS"] = fmt::format("{:.0f}", work / one.work);
    // CUDA records a graph on its second run. With this warm-up, two runs go untimed.
    command.environment["ABLAB_WARM_UPS"] = m_uses_gpu ? "1" : "0";
    return {
        .command = command,
        .read = [this, request, &one](const TimedLaunch& timed,
                                      Warnings& /*warnings*/) { return read(request, one, timed); },
        .is_mark = is_ops_mark,
        .only_computes = true};
  }

  std::vector<ArmInspection> inspect(const InspectionRequest& request) override {
    std::vector<ArmInspection> arms(m_arms.size());
    for (size_t arm = 1; arm < arms.size(); ++arm) {
      arms[arm] = compare_output(request, arm);
    }
    for (size_t arm = 0; request.wants_profiles && arm < arms.size(); ++arm) {
      if (m_arms[arm].device == "CPU") {
        UntimedLaunch(request, request.cell, arm, k_profiled_repetitions)
            .run_profiled({.is_fine = true, .starts_paused = true}, arms[arm].profile);
      } else {
        arms[arm].profile.failure = "code on a device cannot be profiled";
      }
    }
    return arms;
  }

private:
  struct OpsArm {
    ProbedProgram program;
    /// The device's name, as the -b flag takes it.
    std::string device;
    Strings arguments;
  };

  ArmInspection compare_output(const InspectionRequest& request, size_t arm) const {
    const std::string& rule = m_setup.experiment.bench.output;
    ArmInspection found = check_operations(request, {request.cell, arm, "ops"})
                              .value_or(ArmInspection{.output = {.remark = "the baseline fails"}});
    OutputCheck& output = found.output;
    if (const auto limit = given_limit(rule);
        limit && output.error && output.state != Output::unchecked) {
      found = {.output = judge_error(*output.error, *limit)};
      output.remark = request.cell.test;
    }
    output.must_agree = must_agree(rule, request.cell, arm);
    return found;
  }

  void probe_arm(const Variant& variant) {
    OpsArm& arm = m_arms.emplace_back(
        OpsArm{.program = {m_setup, variant}, .arguments = m_setup.experiment.bench.args});
    append(arm.arguments, variant.arm.args);
    PreparedArm& prepared = m_findings.arms.emplace_back(
        PreparedArm{arm.arguments, declared_settings(arm.arguments, variant.arm)});
    Devices devices;
    const auto list_devices = [&](const StagedProgram& staged,
                                  const Module* /*module*/) -> std::optional<NamedFiles> {
      const ScratchFolder folder(m_setup.scratch);
      const ProcessResult listing =
          ask(staged.set_up(folder.path(), {"perf", "-b", "none"}), variant);
      const Strings listed = parse_op_devices(listing.out);
      if (!contains(listed, "CPU")) {
        return std::nullopt;
      }
      devices = transformed(listed, [](const std::string& id) { return Device{id, id}; });
      put_integrated_last(devices, listing.err);
      return staged.loaded_files(folder.path());
    };
    prepared.loaded_files = arm.program.stage(m_findings.tiers, list_devices);
    const DeviceSpec& wanted = arm.program.wanted_device();
    arm.device = "CPU";
    if (offloads(wanted)) {
      const Devices own = matching_devices(wanted, devices);
      if (own.empty() || !wanted.names.empty()) {
        throw Refusal(fmt::format(
            "the test-backend-ops of '{}' finds {}. Set bench.backend to one of those, and remove "
            "bench.device: a variable in bench.env can hide the other devices.",
            variant.arm.name, join(transformed(devices, &Device::id), ", ")));
      }
      prepared.settings.push_back(prepared.device = arm.device = own[0].id);
      m_uses_gpu = true;
    }
  }

  ProcessResult ask(const Command& command, const Variant& variant) const {
    ProcessResult finished = run_probe(m_setup, command, m_setup.experiment.measure.timeout_s);
    if (!finished.ok()) {
      throw child_error(fmt::format("starting '{}'", variant.arm.name), finished.failure, command,
                        finished, m_setup.log);
    }
    return finished;
  }

  Command perf(size_t arm, const std::string& tier, const fs::path& folder,
               const Strings& selection) const {
    Command command =
        m_arms[arm].program.in_tier(tier).set_up(folder, {"perf", "-b", m_arms[arm].device});
    append(command.argv, m_arms[arm].arguments);
    append(command.argv, selection);
    preload(command, "ops");
    command.cpus = m_setup.cpus.all();
    command.environment["ABLAB_CPUS"] = std::to_string(command.cpus.size());
    // Without binding, two threads often wake on the same CPU after a pause.
    if (m_arms[arm].device == "CPU" && !loads_blas(m_findings.arms)) {
      command.environment.try_emplace("OMP_PROC_BIND", "true");
    }
    return command;
  }

  std::vector<OpCase> list_cases(size_t arm, const std::string& tier) const {
    const std::string filter = settings_of<OpsSettings>(m_setup.experiment.bench).filter;
    const Variant& variant = m_setup.variants[arm];
    std::vector<OpCase> cases;
    for (const std::string& op : m_setup.experiment.bench.tests) {
      m_setup.observer.progress("listing the cases of " + op, std::nullopt);
      const ScratchFolder folder(m_setup.scratch);
      const std::vector<OpCase> own = parse_op_cases(
          ask(perf(arm, tier, folder.path(), {"-o", op, "-p", filter.empty() ? "^" : filter}),
              variant)
              .out);
      if (own.empty()) {
        throw InputError(fmt::format(
            "the test-backend-ops of '{}' times no case of {}{} on {}. Check bench.ops and "
            "bench.filter.",
            variant.arm.name, op, filter.empty() ? "" : fmt::format(" that matches '{}'", filter),
            m_arms[arm].device));
      }
      append(cases, own);
    }
    return cases;
  }

  void find_common_cases(const std::string& tier) {
    const auto name_of_case = [](const OpCase& one) {
      return fmt::format("{}({})", one.op, one.variables);
    };
    std::map<std::string, size_t> counts;
    for (size_t arm = m_arms.size(); arm-- > 0;) {
      m_cases = list_cases(arm, tier);
      for (const OpCase& one : m_cases) {
        ++counts[name_of_case(one)];
      }
    }
    Strings left_out;
    for (const auto& [name, count] : counts) {
      append(left_out, count < m_arms.size() ? Strings{name} : Strings{});
    }
    std::erase_if(m_cases,
                  [&](const OpCase& one) { return counts[name_of_case(one)] < m_arms.size(); });
    if (m_cases.empty() || m_cases.size() > k_max_cases) {
      throw InputError(
          fmt::format("the sides share {}, and a table holds from 1 to {}. Change bench.filter.",
                      count_of(m_cases.size(), "case"), k_max_cases));
    }
    if (!left_out.empty()) {
      m_findings.warnings.push_back(
          {"case-in-one-arm",
           fmt::format("Not every side has {}, so that is left out.", list_some(left_out, 3))});
    }
  }

  Launch read(const TrialRequest& request, const OpCase& one, const TimedLaunch& timed) const {
    m_arms[request.arm]
        .program.in_tier(request.cell.tier)
        .verify(request.folder, timed.finished.err);
    Launch launch;
    for (const Strings& line :
         search_all(timed.finished.err, R"(^ablab: (\d+) runs in (\d+) ns)")) {
      launch.work = line[1] + " runs";
      launch.samples_ns.push_back(std::stod(line[2]));
      launch.repetitions_s.push_back(launch.samples_ns.back() / 1e9);
    }
    if (launch.samples_ns.size() != request.plan.repetitions) {
      throw BadOutput(
          "it timed nothing. It must load ggml as a shared library, and support the case");
    }
    if (request.plan.kind == PairKind::turns) {
      launch.repetitions_s = granted_times(timed.timeline, launch.repetitions_s);
    }
    if (std::ranges::min(launch.repetitions_s) <= 0) {
      throw BadOutput("its samples do not match the clock. Set measure.schedule to launches");
    }
    launch.repetitions_s.erase(
        launch.repetitions_s.begin(),
        launch.repetitions_s.begin() + static_cast<ptrdiff_t>(request.plan.discarded));
    launch.values = {one.work * std::stod(launch.work) / summarise(launch.repetitions_s).mean};
    return launch;
  }

  bool m_uses_gpu = false;
  std::vector<OpsArm> m_arms;
  /// The cases, in the same order as m_findings.cells.
  std::vector<OpCase> m_cases;
};

}  // namespace

BenchmarkKind backend_ops_kind() {
  return {ops_syntax(), cell_for_each_op, prepare_as<BackendOps>};
}

}  // namespace ablab::ggml
