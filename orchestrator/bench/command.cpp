#include "bench/command.hpp"

#include <fmt/format.h>

#include "bench/numbers.hpp"
#include "os/libraries.hpp"

namespace ablab {
namespace {

double read_metric(const Metric& metric, const Finished& finished) {
  const double value = read_number(metric.regex, finished, fmt::format("metric '{}'", metric.name));
  if (value <= 0) {
    throw BadOutput(fmt::format("metric '{}' read '{}', and a ratio needs a number above zero",
                                metric.name, value));
  }
  return value;
}

class CommandDriver : public Driver {
public:
  explicit CommandDriver(const Bench& bench) : m_bench(bench), m_spec(bench.experiment.bench) {}

  std::vector<Cell> cells(const std::string& tier) const override {
    return {{.tier = tier, .test = fs::path(m_spec.run[0]).filename().string()}};
  }

  std::vector<Metric> metrics() const override {
    return m_spec.metrics.empty() ? std::vector<Metric>{{"time", "s", Better::lower}}
                                  : m_spec.metrics;
  }

  void prepare(Run& /*run*/, const fs::path& /*scratch*/, const fs::path& /*log*/) override {
    for (size_t arm = 0; arm < m_bench.arms.size(); ++arm) {
      const std::string& name = m_bench.arms[arm].spec.name;
      if (m_bench.arms[arm].source.empty() && reads_source(arm)) {
        throw InputError(fmt::format(
            "bench.run uses {{source}}, but '{}' is prebuilt and has none. Use {{build}}.", name));
      }
      if (!find_program(words(arm)[0], m_bench.arms[arm].spec.env)) {
        throw StepError(
            fmt::format("'{}' has no program {}. One that was built is {{build}}/NAME in "
                        "bench.run; check its name, and build.targets.",
                        name, words(arm)[0]));
      }
    }
  }

  /// Any file within a command's reach may matter, so all count: calling a changed row a control
  /// would make a sound result invalid.
  LoadedFiles loaded_files(const std::string& /*tier*/, size_t index) const override {
    const Arm& arm = m_bench.arms[index];
    LoadedFiles files = reaches_own_folder() ? own_files(arm) : LoadedFiles{};
    if (reads_source(index)) {
      files.merge(files_below(arm.source, "source/"));
    }
    const fs::path program = find_program(words(index)[0], arm.spec.env).value();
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

  Strings arguments(size_t arm) const override {
    Strings all = m_spec.args;
    append(all, m_bench.arms[arm].spec.args);
    return all;
  }

  bool reads_sources() const override { return reads_source(0); }

  Strings settings(size_t arm) const override {
    const ArmSpec& spec = m_bench.arms[arm].spec;
    Strings all = unfilled_words(arm);
    for (std::string& word : all) {
      word = fill_placeholders(word, {{"arm", spec.name}});
    }
    return declared_settings(all, spec);
  }

  std::string why_no_turns() const override {
    return m_spec.metrics.empty() ? "" : "the program reports its own figures";
  }

  Command stage(const Cell& /*cell*/, size_t arm, const Step& step,
                const fs::path& folder) override {
    // Whole launches are not confined, so they show how many CPUs the program really wants.
    return {.words = words(arm),
            .environment = launch_environment(m_bench.arms[arm].spec),
            .folder = folder,
            .cpus = step.single_threaded ? m_bench.cpus.pick(1) : m_bench.cpus.all()};
  }

  Launch read(const Cell& /*cell*/, size_t /*arm*/, const Step& /*step*/, const TimedLaunch& timed,
              const fs::path& /*folder*/) override {
    Launch launch{.repetitions_s = {timed.finished.wall_s}};
    if (m_spec.metrics.empty()) {
      launch.values = launch.repetitions_s;
    }
    for (const Metric& metric : m_spec.metrics) {
      launch.values.push_back(read_metric(metric, timed.finished));
    }
    return launch;
  }

private:
  static LoadedFiles own_files(const Arm& arm) {
    if (!arm.build) {
      return files_below(arm.folder(), "");
    }
    LoadedFiles files;
    for (const auto& product : arm.build->stamp().products) {
      files[fs::path(product.first).lexically_relative(arm.folder()).string()] = product.first;
    }
    return files;
  }

  /// A copied build folder keeps the absolute run path of the original.
  void expect_no_own_copy(const Arm& arm, const LoadedFiles& own, const std::string& name,
                          const fs::path& loaded) const {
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
  bool reaches_own_folder() const {
    for (size_t arm = 1; arm < m_bench.arms.size(); ++arm) {
      if (words(arm) != words(0) || m_bench.arms[arm].spec.env != m_bench.arms[0].spec.env) {
        return true;
      }
    }
    return false;
  }

  Strings unfilled_words(size_t arm) const {
    Strings all = m_spec.run;
    append(all, arguments(arm));
    return all;
  }

  bool reads_source(size_t arm) const {
    return has_text(join(unfilled_words(arm), " "), "{source}");
  }

  Strings words(size_t index) const {
    const Arm& arm = m_bench.arms[index];
    Strings all = unfilled_words(index);
    for (std::string& word : all) {
      word = fill_placeholders(word, placeholders_of(m_bench, arm));
    }
    return all;
  }

  Bench m_bench;
  const BenchSpec& m_spec;
};

}  // namespace

std::unique_ptr<Driver> make_command_driver(const Bench& bench) {
  return std::make_unique<CommandDriver>(bench);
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
