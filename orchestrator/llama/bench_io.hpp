#pragma once

#include "record/experiment.hpp"

// llama-bench's command line and output, across its versions and forks.

namespace ablab::llama {

/// A llama-bench test, such as pp512+tg128@d4096.
struct TestShape {
  int prompt = 0;
  int generated = 0;
  int depth = 0;

  bool operator==(const TestShape&) const = default;
};

std::string test_name(const TestShape& test);
std::optional<TestShape> parse_test_name(const std::string& name);

/// The flags for exactly one test.
Strings test_arguments(const TestShape& test);

/// Returns 2 if the test has both a prompt and a generation, and otherwise 1.
size_t parts_in_repetition(const TestShape& test);

struct BenchRecord {
  std::vector<double> samples_ns;
  TestShape test;
  /// The token and parameter counts as text, which shows whether the arms did the same work.
  std::string work;
  bool on_gpu = false;
  /// The settings that llama-bench reports in its output. Booleans become 1 and 0.
  Options settings;
};

/// Reads `-o json`, whatever is printed around it. Throws BadOutput unless there is exactly one
/// whole record.
BenchRecord parse_bench_output(const std::string& stdout_text);

}  // namespace ablab::llama
