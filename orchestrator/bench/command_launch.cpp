#include "bench/command_launch.hpp"

#include <fmt/format.h>

#include <span>

#include "bench/command_keys.hpp"
#include "bench/numbers.hpp"
#include "bench/own_paths.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr const char* k_report_file = "report";

}  // namespace

CommandLaunch::CommandLaunch(const BenchmarkSetup& setup, const Variant& variant, Options params,
                             Daemons& daemons)
    : m_setup(setup),
      m_variant(variant),
      m_spec(setup.experiment.bench.command),
      m_values(std::move(params)),
      m_daemons(daemons) {
  m_values.merge(variant.placeholders(setup.experiment));
}

std::vector<CommandLaunch> CommandLaunch::programs() const {
  const BenchSpec& bench = m_setup.experiment.bench;
  if (!may_name_cases(bench) || !bench.metrics.empty()) {
    return {*this};
  }
  std::vector<CommandLaunch> all;
  for (const cmake::RecordedProgram& program : m_variant.recorded_programs()) {
    all.emplace_back(*this).m_recorded = program;
  }
  if (all.empty()) {
    all.push_back(*this);
  }
  for (CommandLaunch& launch : all) {
    Strings words = launch.argv();
    words[0] = has_text(words[0], "/") ? (launch.directory() / words[0]).string() : words[0];
    launch.m_harness = find_harness(words, settings_of<CommandSettings>(bench).harness);
  }
  return all;
}

CommandLaunch CommandLaunch::with_cases(CaseChoice choice) const {
  CommandLaunch launch = *this;
  launch.m_choice = std::move(choice);
  return launch;
}

CommandLaunch CommandLaunch::with_params(const Options& params) const {
  CommandLaunch launch = *this;
  for (const auto& [name, value] : params) {
    launch.m_values[name] = value;
  }
  return launch;
}

CommandLaunch CommandLaunch::without_harness() const {
  CommandLaunch launch = *this;
  launch.m_harness = nullptr;
  return launch;
}

bool CommandLaunch::may_be_no_harness() const {
  return chooses_cases() && !m_recorded && !times_itself(m_setup.experiment.bench) &&
         search(join(users_argv(), " "), R"( (--benchmark-only|-test\.bench))").empty();
}

PrintedCases CommandLaunch::cases_in(const ProcessResult& finished, ItemNames& names) const {
  PrintedCases cases = read_cases(finished, m_setup.experiment.bench.metrics, names);
  for (PrintedCase& one : cases) {
    one.group = m_recorded ? m_recorded->name : one.group;
  }
  return cases;
}

Strings CommandLaunch::arguments() const {
  Strings all = m_setup.experiment.bench.args;
  append(all, m_variant.arm.args);
  return all;
}

Strings CommandLaunch::unfilled_argv() const {
  const BenchSpec& bench = m_setup.experiment.bench;
  Strings all = m_variant.arm.run.empty() ? bench.run : m_variant.arm.run;
  append(all, arguments());
  return all;
}

Strings CommandLaunch::argv() const {
  Strings words = m_recorded ? m_recorded->argv : users_argv();
  if (chooses_cases()) {
    m_harness->steer(words, m_choice);
  }
  return words;
}

Strings CommandLaunch::users_argv() const {
  std::string steps_before;
  for (const Commands& commands : {m_spec.setup, prepare()}) {
    for (const Strings& words : commands) {
      steps_before += join(words, " ");
    }
  }
  Strings words = fill_each(unfilled_argv(), m_values);
  words[0] = with_own_program(words[0], m_variant, m_setup.experiment.upstream.url);
  for (std::string& word : std::span(words).subspan(1)) {
    // Normally the user's copy stands in for a file that the arm lacks. Turn that off if a setup or
    // prepare command mentions the path, as that command may create the arm's own copy.
    const bool is_closed = m_variant.sandbox || has_text(steps_before, word);
    word = with_own_path(word, m_variant, directory(),
                         is_closed ? fs::path() : m_setup.experiment.folder);
  }
  return words;
}

const Commands& CommandLaunch::prepare() const {
  return m_variant.arm.prepare.empty() ? m_spec.prepare : m_variant.arm.prepare;
}

const Commands& CommandLaunch::conclude() const {
  return m_variant.arm.conclude.empty() ? m_spec.conclude : m_variant.arm.conclude;
}

Strings CommandLaunch::settings() const {
  Strings words = unfilled_argv();
  // Earlier versions stored this flag in a run's settings. It is kept so that those runs still
  // match and can be resumed.
  if (settings_of<CommandSettings>(m_setup.experiment.bench).harness == "google-benchmark") {
    words.emplace_back("--benchmark_format=json");
  }
  for (const Commands& commands : {prepare(), conclude(), {{m_spec.input, m_spec.directory}}}) {
    for (const Strings& command : commands) {
      std::ranges::copy_if(command, std::back_inserter(words),
                           [](const std::string& word) { return !word.empty(); });
    }
  }
  return declared_settings(fill_each(words, {{"arm", m_variant.arm.name}}), m_variant.arm);
}

fs::path CommandLaunch::directory() const {
  if (m_recorded) {
    return m_recorded->folder;
  }
  return m_spec.directory.empty() ? m_variant.source.string()
                                  : fill_placeholders(m_spec.directory, m_values);
}

Command CommandLaunch::placed(Command command) const {
  if (const fs::path folder = directory(); !folder.empty()) {
    // Git may not track the working folder, in which case the arm's source tree lacks it.
    if (m_variant.build &&
        is_inside(fs::weakly_canonical(folder), fs::canonical(m_variant.source))) {
      fs::create_directories(folder);
    }
    if (!fs::is_directory(folder)) {
      throw InputError(fmt::format(
          "bench.directory is {}, which is no folder. Make it, or name another.", folder.string()));
    }
    command.folder = folder;
  }
  if (m_recorded) {
    command.environment.insert(m_recorded->environment.begin(), m_recorded->environment.end());
  }
  if (m_variant.build && runs_pytest(unfilled_argv())) {
    std::string& path = command.environment["PYTHONPATH"];
    path = join(python_roots(m_variant, m_setup.variants), ":") + (path.empty() ? "" : ":" + path);
  }
  command.inherits_environment = m_spec.inherits_environment.value_or(true) && !command.sandbox;
  if (command.inherits_environment) {
    command.environment.merge(own_search_paths(m_variant, m_setup.experiment.upstream.url));
  }
  command.timeout_s = m_setup.experiment.measure.timeout_s;
  return command;
}

StagedCommand CommandLaunch::stage(const std::string& tier, const fs::path& folder) const {
  Strings words = argv();
  for (std::string& word : words) {
    word = replace_all(word, k_report_placeholder, (folder / k_report_file).string());
  }
  StagedCommand staged = m_setup.stager->stage(m_variant, words, tier, folder);
  staged.command = placed(staged.command);
  // Resolve the program's path now, so that the search of PATH is not part of the timing.
  std::string& program = staged.command.argv[0];
  program = find_program(program, staged.command.environment).value_or(program).string();
  if (m_harness != nullptr && *m_harness->home_variable != 0) {
    staged.command.environment[m_harness->home_variable] = folder.string();
  }
  staged.command.exit_codes = m_spec.exit_codes;
  staged.command.kept_bytes = k_max_searched_bytes;
  if (!m_spec.input.empty()) {
    staged.command.input = fill_placeholders(m_spec.input, m_values);
    // A pipe cannot be the input, because the first launch would drain it.
    if (fs::is_fifo(staged.command.input) || fs::is_directory(staged.command.input)) {
      throw InputError(fmt::format("the input {} must be a file, as every launch reads it anew.",
                                   staged.command.input.string()));
    }
  }
  return staged;
}

Command CommandLaunch::stage_in_first_tier(const fs::path& folder) const {
  return stage(std::ranges::find(m_setup.tiers, "", &Tier::skipped)->name, folder).command;
}

std::vector<Command> CommandLaunch::steps(const Commands& commands, const fs::path& folder) const {
  std::vector<Command> all;
  for (const Strings& words : commands) {
    const CommandLaunch whole(m_setup, m_variant, {}, m_daemons);
    all.push_back(whole.placed(m_variant.command(fill_each(words, m_values), folder)));
  }
  return all;
}

void CommandLaunch::run_step(const std::string& key, const Command& step) const {
  const std::string name = fmt::format("the {} command of '{}'", key, m_variant.arm.name);
  const ProcessResult finished = m_daemons.run_and_keep(step, {name, shell_words(step.argv)});
  if (!finished.ok()) {
    throw child_error(name, finished.failure, step, finished, {});
  }
  if (finished.leftovers && step.sandbox) {
    throw Refusal(fmt::format(
        "{} left a process running in the background, which ended with its sandbox. Start it in "
        "the same script as the benchmark.",
        name));
  }
}

ProcessResult CommandLaunch::run_whole(const Command& command, const fs::path& folder) const {
  for (const Command& step : steps(prepare(), folder)) {
    run_step("prepare", step);
  }
  ProcessResult finished = m_daemons.run_and_keep(command, option_words(m_values));
  // Untrusted code could make the report a link to a file outside its sandbox.
  if (const fs::path report = folder / k_report_file;
      chooses_cases() && finished.ok() && fs::is_regular_file(fs::symlink_status(report))) {
    finished.out = try_read_file(report, k_max_searched_bytes).value_or("");
  }
  for (const Command& step : steps(conclude(), folder)) {
    run_step("conclude", step);
  }
  return finished;
}

SetupAndCleanup::SetupAndCleanup(const BenchmarkSetup& setup, Daemons& daemons)
    : m_setup(setup), m_daemons(daemons), m_folder(setup.scratch) {
  run_once("setup", setup.experiment.bench.command.setup);
}

SetupAndCleanup::~SetupAndCleanup() {
  try {
    run_once("cleanup", m_setup.experiment.bench.command.cleanup);
  } catch (const std::exception& error) {
    m_setup.observer.warn(fmt::format("Clean up by hand: {}", error.what()));
  }
}

void SetupAndCleanup::run_once(const std::string& key, const Commands& commands) const {
  std::set<std::pair<Commands, fs::path>> done;
  for (const Variant& variant : m_setup.variants) {
    for (const Options& params : combinations(m_setup.experiment.bench.params)) {
      const CommandLaunch launch(m_setup, variant, params, m_daemons);
      const std::vector<Command> steps = launch.steps(commands, m_folder.path());
      Commands filled;
      std::ranges::transform(steps, std::back_inserter(filled), &Command::argv);
      if (done.emplace(filled, launch.directory()).second) {
        std::ranges::for_each(steps, [&](const Command& step) { launch.run_step(key, step); });
      }
    }
  }
}

}  // namespace ablab
