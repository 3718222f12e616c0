// libFuzzer's entry for the parsers of ablab's own making. scripts/fuzz builds and runs it.

#include "analysis/analyse.hpp"
#include "base/error.hpp"
#include "bench/printed_cases.hpp"
#include "git/patch_file.hpp"
#include "pipeline/kinds.hpp"
#include "store/result.hpp"

namespace ablab::test {
namespace {

void read_patch(const std::string& bytes) {
  for (const std::string& text : git::readings_of(bytes)) {
    git::parse_patch(text);
  }
}

void read_figures(const std::string& bytes) {
  Warnings warnings;
  const Metric metric = bytes.starts_with('{')
                            ? Metric{.json = "/a/0"}
                            : Metric{.regex = bytes.size() % 2 == 0 ? "=(.*)" : "([0-9.]+) ?s"};
  ItemNames names;
  read_cases({.out = bytes}, {}, names);
  PrintedFigure figure = read_metric(metric, {.out = bytes}, names, warnings);
  align_figure(figure, {.unit = "ms", .decimal_mark = "."}, "time");
}

void read_samples(const std::string& bytes) {
  static const ScratchFolder k_folder(fs::temp_directory_path());
  static const Run k_run = ResultFolder(ABLAB_SOURCE_DIR "/tests/data/format-1").load_run();
  write_file(k_folder.path() / "samples.jsonl", bytes);
  analyse(k_run, ResultFolder(k_folder.path()).load_samples(k_run));
}

void read_experiment(const std::string& bytes) {
  const ExperimentFormat& format = experiment_format();
  format.to_yaml(format.parse({bytes, "e.yaml", {"/nonexistent", "/nonexistent"}}));
}

}  // namespace
}  // namespace ablab::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ablab;
  static const auto k_parser = std::map<std::string, void (*)(const std::string&)>{
      {"patches", test::read_patch},
      {"figures", test::read_figures},
      {"samples", test::read_samples},
      {"experiments",
       test::read_experiment}}.at(environment_value("ABLAB_FUZZ").value());
  // Any other exception would reach the user as a message that names no cause.
  try {
    k_parser({data, data + size});
  } catch (const InputError&) {
  } catch (const OperationError&) {
  }
  return 0;
}
