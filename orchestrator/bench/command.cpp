#include "bench/command.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "bench/json_output.hpp"
#include "bench/numbers.hpp"
#include "bench/suites.hpp"
#include "exec/libraries.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cases = 1000;

double read_json_number(const Metric& metric, const ProcessResult& finished) {
  const nlohmann::json::json_pointer pointer(metric.json);
  for (const std::string* text : {&finished.out, &finished.err}) {
    for (const nlohmann::json& value : find_json(*text)) {
      if (!value.contains(pointer)) {
        continue;
      }
      const nlohmann::json& found = value[pointer];
      if (const auto number =
              parse_number(found.is_string() ? found.get<std::string>() : found.dump())) {
        return *number;
      }
    }
  }
  throw BadOutput(fmt::format("no JSON in its output has a number at {}, the path of metric '{}'",
                              metric.json, metric.name));
}

double read_metric(const Metric& metric, const ProcessResult& finished) {
  const double value = metric.json.empty() ? read_number(metric.regex, finished,
                                                         fmt::format("metric '{}'", metric.name))
                                           : read_json_number(metric, finished);
  if (value <= 0) {
    throw BadOutput(fmt::format("metric '{}' read '{}', and a ratio needs a number above zero",
                                metric.name, value));
  }
  return value;
}

LoadedFiles own_files(const Arm& arm) {
  if (!arm.build) {
    return files_below(arm.folder(), "");
  }
  LoadedFiles files;
  for (const auto& product : arm.build->stamp().products) {
    files[fs::path(product.first).lexically_relative(arm.folder()).string()] = product.first;
  }
  return files;
}

}  // namespace

CommandDriver::CommandDriver(const Bench& bench)
    : m_bench(bench), m_spec(bench.experiment.bench), m_metrics(m_spec.metrics) {
  if (!times_itself()) {
    m_metrics = {{"time", "s", Better::lower}};
  }
}

std::vector<Cell> CommandDriver::cells(const std::string& tier) const {
  std::vector<Cell> all;
  for (const Options& params : combinations(m_spec.params)) {
    all.push_back(
        {.tier = tier, .test = fs::path(m_spec.run[0]).filename().string(), .params = params});
  }
  return all;
}

void CommandDriver::prepare(Run& run, const fs::path& scratch, const fs::path& log) {
  for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
    const std::string& name = m_bench.arms[arm].spec.name;
    if (m_bench.arms[arm].source.empty() && reads_source(arm)) {
      throw InputError(fmt::format(
          "bench.run uses {{source}}, but '{}' is prebuilt and has none. Use {{build}}.", name));
    }
    if (!find_program(argv(arm)[0], m_bench.arms[arm].spec.env)) {
      throw OperationError(
          fmt::format("'{}' has no program {}. One that was built is {{build}}/NAME in "
                      "bench.run; check its name, and build.targets.",
                      name, argv(arm)[0]));
    }
  }
  if (m_spec.suite) {
    learn_cases(run, scratch, log);
  }
}

void CommandDriver::learn_cases(Run& run, const fs::path& scratch, const fs::path& log) {
  Strings names;
  std::map<std::string, size_t> arms_with;
  for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
    const ScratchFolder folder(scratch);
    Command command = stage(run.cells[0], arm, {}, folder.path());
    command.timeout_s = run.measure.timeout_s;
    const ProcessResult finished = ablab::run(command);
    append_file(log, transcript(command, finished));
    try {
      for (const auto& one : finished.ok() ? read_suite(m_spec.suite.value(), finished.out)
                                           : throw BadOutput(finished.failure)) {
        if (++arms_with[one.first] == 1) {
          names.push_back(one.first);
        }
      }
    } catch (const BadOutput& error) {
      throw child_error(fmt::format("starting '{}'", m_bench.arms[arm].spec.name), error.what(),
                        command, finished, log);
    }
  }
  Strings partial;
  for (const std::string& name : names) {
    if (arms_with[name] == m_bench.arms.size()) {
      m_metrics.push_back({name, unit_of(m_spec.suite.value()), Better::lower});
    } else {
      partial.push_back(name);
    }
  }
  if (m_metrics.empty() || m_metrics.size() > k_max_cases) {
    throw OperationError(fmt::format(
        "the arms have {} in common, and ablab takes 1 to {}. Change the program's filter.",
        count_of(m_metrics.size(), "case"), k_max_cases));
  }
  if (!partial.empty()) {
    run.warnings.push_back(
        {"case-in-one-arm",
         fmt::format("Not every arm has {}, which is left out.", list_some(partial, 4))});
  }
}

/// Any file within a command's reach may matter, so all count: calling a changed row a control
/// would make a sound result invalid.
LoadedFiles CommandDriver::loaded_files(const std::string& /*tier*/, size_t index) const {
  const Arm& arm = m_bench.arms[index];
  LoadedFiles files = reaches_own_folder() ? own_files(arm) : LoadedFiles{};
  if (reads_source(index)) {
    files.merge(files_below(arm.source, "source/"));
  }
  const fs::path program = find_program(argv(index)[0], arm.spec.env).value();
  if (!is_inside(program, arm.folder()) && !is_inside(program, arm.source)) {
    files["the program"] = program;
  }
  for (const auto& [name, path] : linked_libraries(program, launch_environment(arm.spec))) {
    if (!path.empty() && !is_inside(fs::canonical(path), fs::canonical(arm.folder()))) {
      expect_no_own_copy(arm, files, name, path);
      files[name] = path;
    }
  }
  return files;
}

Strings CommandDriver::arguments(size_t arm) const {
  Strings all = m_spec.args;
  append(all, m_bench.arms[arm].spec.args);
  return all;
}

Strings CommandDriver::settings(size_t arm) const {
  const ArmSpec& spec = m_bench.arms[arm].spec;
  Strings all = unfilled_words(arm);
  for (std::string& word : all) {
    word = fill_placeholders(word, {{"arm", spec.name}});
  }
  return declared_settings(all, spec);
}

std::string CommandDriver::why_no_turns() const {
  return times_itself() ? "the program reports its own figures" : "";
}

Command CommandDriver::stage(const Cell& cell, size_t arm, const PairPlan& step,
                             const fs::path& folder) {
  const Arm& own = m_bench.arms[arm];
  StagedCommand staged{{.argv = argv(arm, cell.params),
                        .environment = launch_environment(own.spec),
                        .folder = folder},
                       {}};
  if (cell.tier != k_only_tier) {
    staged = stage_in_tier(own, staged.command.argv, cell.tier, folder);
  }
  m_verifiers[arm] = staged.verify;
  // Whole launches are not confined, so they show how many CPUs the program really wants.
  staged.command.cpus = step.single_threaded ? m_bench.cpus.pick(1) : m_bench.cpus.all();
  return staged.command;
}

Launch CommandDriver::read(const Cell& /*cell*/, size_t arm, const PairPlan& /*step*/,
                           const TimedLaunch& timed, const fs::path& /*folder*/) {
  if (const auto& verify = m_verifiers.at(arm)) {
    verify(timed.finished);
  }
  Launch launch{.repetitions_s = {timed.finished.wall_s}};
  if (!times_itself()) {
    launch.values = launch.repetitions_s;
  } else if (m_spec.suite) {
    const CaseTimes times = read_suite(*m_spec.suite, timed.finished.out);
    for (const Metric& metric : m_metrics) {
      const auto found = std::ranges::find(times, metric.name, &CaseTimes::value_type::first);
      launch.values.push_back(
          found != times.end() ? found->second : throw BadOutput("it did not time " + metric.name));
    }
  } else {
    for (const Metric& metric : m_metrics) {
      launch.values.push_back(read_metric(metric, timed.finished));
    }
  }
  return launch;
}

/// A copied build folder keeps the absolute run path of the original.
void CommandDriver::expect_no_own_copy(const Arm& arm, const LoadedFiles& own,
                                       const std::string& name, const fs::path& loaded) const {
  for (const auto& file : own) {
    if (file.second.filename() == name && is_inside(file.second, arm.folder()) &&
        m_bench.cache.digest(file.second) != m_bench.cache.digest(loaded)) {
      throw Refusal(fmt::format(
          "'{}' has its own {}, but would load {}. Set LD_LIBRARY_PATH to {} in the arm's env.",
          arm.spec.name, name, loaded.string(), file.second.parent_path().string()));
    }
  }
}

/// If every arm is started in exactly the same way, what was built for each cannot matter.
bool CommandDriver::reaches_own_folder() const {
  for (size_t arm = 1; arm < m_bench.arms.size(); ++arm) {
    if (argv(arm) != argv(0) || m_bench.arms[arm].spec.env != m_bench.arms[0].spec.env) {
      return true;
    }
  }
  return false;
}

Strings CommandDriver::unfilled_words(size_t arm) const {
  Strings all = m_spec.run;
  append(all, arguments(arm));
  if (m_spec.suite == Suite::google_benchmark) {
    all.emplace_back("--benchmark_format=json");
  }
  return all;
}

bool CommandDriver::reads_source(size_t arm) const {
  return has_text(join(unfilled_words(arm), " "), "{source}");
}

Strings CommandDriver::argv(size_t arm, Options values) const {
  values.merge(placeholders_of(m_bench, m_bench.arms[arm]));
  Strings all = unfilled_words(arm);
  for (std::string& word : all) {
    word = fill_placeholders(word, values);
  }
  return all;
}

Options placeholders_of(const Bench& bench, const Arm& arm) {
  return {{"build", arm.folder().string()},
          {"source", arm.source.string()},
          {"experiment", bench.experiment.folder.string()},
          {"arm", arm.spec.name}};
}

std::string fill_placeholders(const std::string& text, const Options& values) {
  std::string filled;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t close = text[at] == '{' ? text.find('}', at) : std::string::npos;
    const auto value = close == std::string::npos
                           ? values.end()
                           : values.find(text.substr(at + 1, close - at - 1));
    if (value == values.end()) {
      filled += text[at];
    } else {
      filled += value->second;
      at = close;
    }
  }
  return filled;
}

}  // namespace ablab
