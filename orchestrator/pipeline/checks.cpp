#include "pipeline/checks.hpp"

#include <fmt/format.h>

#include "analysis/checks.hpp"
#include "base/hash.hpp"
#include "bench/command.hpp"
#include "bench/numbers.hpp"

namespace ablab {
namespace {

bool names(const CheckSpec& check, const char* placeholder) {
  return has_text(join(check.run, " "), placeholder);
}

class CheckRunner {
public:
  CheckRunner(const Bench& bench, const Driver& driver, const CheckSpec& check, fs::path scratch,
              fs::path log)
      : m_bench(bench),
        m_driver(driver),
        m_check(check),
        m_scratch(std::move(scratch)),
        m_log(std::move(log)) {}

  /// `tier` is empty for a check that runs once.
  CheckRun run_in(size_t index, const Arm& arm, const std::string& tier) const {
    const ScratchFolder folder(m_scratch);
    const StagedCommand staged = stage(arm, words_for(index, arm, tier), tier, folder.path());
    Command command = staged.command;
    command.timeout_s = m_bench.experiment.measure.timeout_s;
    // An arm's own folders differ by nature.
    const auto neutral = [&](std::string text) {
      for (const fs::path& own : {folder.path(), arm.folder(), arm.source}) {
        text = replace_all(text, own.string(), "<arm>");
      }
      return text;
    };
    // Line by line, as only the ends of long output are kept.
    std::string digest;
    const ProcessResult finished = run(command, [&](Stream stream, std::string_view line) {
      if (stream == Stream::out && m_check.same_output) {
        digest = hash_parts({digest, neutral(std::string(line))});
      }
    });
    append_file(m_log, fmt::format("# '{}' in '{}' {}\n{}", m_check.name, arm.spec.name, tier,
                                   transcript(command, finished)));
    CheckRun result{
        .passed = finished.ok(), .failure = finished.failure, .timed_out = finished.timed_out};
    if (m_check.same_output && !finished.out.empty()) {
      result.output =
          hash_parts({digest, neutral(finished.out.substr(finished.out.rfind('\n') + 1))});
    }
    if (finished.ok() && staged.verify) {
      staged.verify(finished);
    }
    if (finished.ok() && !m_check.regex.empty()) {
      try {
        result.number = read_number(m_check.regex, finished, "the check");
      } catch (const BadOutput& error) {
        append_file(m_log, fmt::format("{}\n", error.what()));
      }
    }
    return result;
  }

private:
  Strings words_for(size_t index, const Arm& arm, const std::string& tier) const {
    if (arm.source.empty() && names(m_check, "{source}")) {
      throw InputError(
          fmt::format("the check '{}' uses {{source}}, but '{}' is prebuilt and has none.",
                      m_check.name, arm.spec.name));
    }
    Options values = placeholders_of(m_bench, arm);
    values.merge(m_driver.placeholders());
    values["tier"] = tier.empty() ? "{tier}" : tier;
    Strings argv;
    for (const std::string& word : m_check.run) {
      for (const std::string& part : word == "{args}" ? m_driver.arguments(index) : Strings{word}) {
        argv.push_back(fill_placeholders(part, values));
      }
    }
    return argv;
  }

  StagedCommand stage(const Arm& arm, const Strings& argv, const std::string& tier,
                      const fs::path& folder) const {
    if (!find_program(argv.at(0), arm.spec.env)) {
      throw OperationError(fmt::format(
          "the check '{}' cannot start in '{}': there is no program {}. If it must be built, list "
          "it in build.targets.",
          m_check.name, arm.spec.name, argv[0]));
    }
    if (!tier.empty() && tier != k_only_tier && is_inside(argv[0], arm.folder())) {
      return m_driver.stage_in_tier(arm, argv, tier, folder);
    }
    return {{.argv = argv, .environment = launch_environment(arm.spec), .folder = folder}, {}};
  }

  const Bench& m_bench;
  const Driver& m_driver;
  const CheckSpec& m_check;
  fs::path m_scratch;
  fs::path m_log;
};

std::vector<CheckRecord> records_for(const CheckSpec& check, const Run& run) {
  if (!check.per_tier) {
    return {{.name = check.name}};
  }
  std::vector<CheckRecord> records;
  for (const Tier& tier : run.tiers) {
    if (tier.skipped.empty()) {
      records.push_back({.name = check.name, .tier = tier.name});
    }
  }
  return records;
}

}  // namespace

void run_checks(const Bench& bench, const Driver& driver, const PatchArm& patch_arm,
                const fs::path& scratch, const fs::path& log, Run& run) {
  for (const CheckSpec& check : bench.experiment.checks) {
    bench.observer.note(fmt::format("checking '{}'", check.name));
    const CheckRunner runner(bench, driver, check, scratch, log);
    std::vector<CheckRecord> records = records_for(check, run);
    for (size_t index = 0; index < bench.arms.size(); ++index) {
      std::optional<Arm> arm;
      try {
        arm.emplace(check.patches.empty()
                        ? bench.arms[index]
                        : patch_arm(index, check.patches, names(check, "{build}")));
      } catch (const cmake::BuildError& error) {
        append_file(log, fmt::format("# '{}'\n{}\n", check.name, error.what()));
      }
      for (CheckRecord& record : records) {
        record.runs.push_back(arm ? runner.run_in(index, *arm, record.tier)
                                  : CheckRun{.failure = "the patched copy does not build"});
        record.runs.back().should_pass = !contains(check.fails_in, run.arms[index].name);
      }
    }
    for (CheckRecord& record : records) {
      record.problem = judge_check(check, record.runs, run.arms);
    }
    append(run.checks, records);
  }
}

}  // namespace ablab
