#include <fmt/format.h>

#include <iostream>

#include "benchmarks/benchmarks.hpp"

int main(int count, char** values) {
  using namespace ablab;
  const Strings words(values + 1, values + count);
  const std::string name = words.empty() ? "" : words[0];
  const Strings rest(words.begin() + std::min<ptrdiff_t>(2, std::ssize(words)), words.end());
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    if (name == "verdicts" && words.size() >= 2) {
      test::benchmark_verdicts(std::stoul(words[1]), join(rest, " "));
    } else if (name == "bisect" && words.size() == 2) {
      test::benchmark_bisect(std::stoul(words[1]));
    } else if (name == "loads" && words.size() == 2) {
      test::benchmark_loads(std::stoul(words[1]));
    } else if (name == "layouts" && words.size() == 2) {
      test::benchmark_layouts(std::stoul(words[1]));
    } else if (name == "bias") {
      test::benchmark_bias();
    } else if (name == "scale") {
      test::benchmark_scale();
    } else if (name == "sandbox") {
      test::benchmark_sandbox();
    } else if (name == "traps") {
      test::benchmark_traps();
    } else if (name == "footprints") {
      test::benchmark_footprints();
    } else if (name == "command" && !rest.empty()) {
      test::benchmark_command(rest, std::stoul(words[1]));
    } else if (name == "table" && !rest.empty()) {
      test::benchmark_table(split(words[1], ','), rest);
    } else if (name == "loaded" && !rest.empty()) {
      test::benchmark_loaded(split(words[1], ','), rest);
    } else if (name == "agreement" && rest.size() == 1) {
      test::benchmark_agreement(rest[0], std::stod(words[1]));
    } else if (name == "operations" && rest.size() == 1) {
      test::benchmark_operations(rest[0], std::stoul(words[1]));
    } else if (name == "hyperfine" && words.size() == 2) {
      test::benchmark_hyperfine(std::stoul(words[1]));
    } else if (name == "speed" && !rest.empty()) {
      test::benchmark_speed(rest, std::stoul(words[1]));
    } else if (name == "builds" && !rest.empty()) {
      test::benchmark_builds(rest, words[1]);
    } else {
      std::cerr
          << "usage: ablab_benchmark verdicts TABLES [NAME] | bisect RUNS | loads RUNS | bias | "
             "traps | scale | "
             "hyperfine ROUNDS | layouts TABLES | footprints | sandbox\n"
             "       ablab_benchmark command ROUNDS ABLAB...\n"
             "       ablab_benchmark agreement SECONDS LLAMA_BIN | operations RUNS LLAMA_BIN\n"
             "       ablab_benchmark table|loaded ABLAB,... FILE [--set KEY=VALUE]...\n"
             "       ablab_benchmark speed ROUNDS FILE [--set KEY=VALUE]...\n"
             "       ablab_benchmark builds change.apply=OTHER FILE [--set KEY=VALUE]...\n";
      return 2;
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
