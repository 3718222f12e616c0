#pragma once

#include <fmt/format.h>

namespace ablab::test {

struct FaultyArm {
  /// As llama_faults.c reads it.
  std::string fault;
  /// The inside of a YAML map.
  std::string env;
  std::string args;
};

/// Compares two ways to run the llama-bench in `folder`. `bench` and `measure` are the insides of
/// those sections.
inline std::string faulty_experiment(const std::string& folder, const FaultyArm& baseline,
                                     const FaultyArm& arm, const std::string& bench,
                                     const std::string& measure) {
  const auto describe = [&](const char* name, const FaultyArm& one) {
    return fmt::format(
        "{{name: {}, prebuilt: '{}', args: [{}], env: {{LD_PRELOAD: '{}', FAULT: '{}', {}}}}}",
        name, folder, one.args, ABLAB_LLAMA_FAULTS, one.fault, one.env);
  };
  return fmt::format("arms: [{}, {}]\nbench: {{{}}}\nmeasure: {{{}}}\n",
                     describe("without", baseline), describe("with", arm), bench, measure);
}

}  // namespace ablab::test
