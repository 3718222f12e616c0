#pragma once

#include "support/sandbox.hpp"

// Each prints the figures of one section of docs/performance.md.

namespace ablab::test {

/// Only the scenarios whose name has the word.
void benchmark_verdicts(size_t tables, const std::string& word);
void benchmark_bisect(size_t runs);
void benchmark_loads(size_t runs);
void benchmark_bias();
void benchmark_layouts(size_t tables);
void benchmark_scale();
void benchmark_traps();
void benchmark_sandbox();
void benchmark_footprints();
/// Each of `programs` is an ablab.
void benchmark_command(const Strings& programs, size_t rounds);
void benchmark_table(const Strings& programs, const Strings& words);
/// The same on one CPU, a fifth of which goes to other work.
void benchmark_loaded(const Strings& programs, Strings words);
/// The folder holds a llama-bench.
void benchmark_agreement(const std::string& folder, double seconds);
void benchmark_operations(const std::string& folder, size_t runs);
void benchmark_hyperfine(size_t rounds);
/// The words select one cell of an experiment, as in FILE --set tiers=haswell.
void benchmark_speed(const Strings& words, size_t rounds);
/// The words give an experiment, and `other_change` overrides its change with another.
void benchmark_builds(const Strings& words, const std::string& other_change);

/// An experiment that times ablab_workload with two lists of steps.
std::string workload_experiment(const std::string& baseline, const std::string& arm,
                                const std::string& measure);
/// The shortest of some launches of ablab_workload.
double least_seconds(const Sandbox& box, const std::string& steps);
/// A row's delta and interval.
std::string figures(const Json& estimate);
double stage_seconds(const Json& result, const std::string& prefix);

}  // namespace ablab::test
