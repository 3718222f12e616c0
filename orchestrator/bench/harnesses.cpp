#include "bench/harnesses.hpp"

#include <fmt/format.h>

namespace ablab {
namespace {

constexpr const char* k_pytest =
    R"((\A|[/ ])py\.?test[-\d.]*(?= |\z)(?!.* --benchmark-(skip|disable)( |\z)))";
/// A larger executable is not searched for Harness::marks, and is recognised only by its output.
constexpr uintmax_t k_max_searched_program_bytes = uintmax_t{1} << 30U;

bool is_flag(const std::string& word, const std::string& flag) {
  return word == flag || word.starts_with(flag + "=");
}

void add_default(Strings& argv, const std::string& flag, const std::string& value = {}) {
  if (std::ranges::none_of(argv, [&](const auto& word) { return is_flag(word, flag); })) {
    argv.push_back(value.empty() ? flag : flag + "=" + value);
  }
}

std::string seconds_text(const CaseChoice& choice) {
  return fmt::format("{:.3f}", choice.seconds_each);
}

/// Makes a regex for a case's name. Punctuation becomes ".", because each harness escapes it
/// differently. The regex may match extra cases, which only costs time.
std::string loose_pattern(const std::string& name) {
  return replace_pattern(name, R"([^\w/\x80-\xff])", ".");
}

std::string any_wanted(const CaseChoice& choice, std::string (*pattern)(const PrintedCase&),
                       const char* separator = "|") {
  Strings patterns;
  for (const PrintedCase& one : choice.wanted) {
    add_unique(patterns, pattern(one));
  }
  return join(patterns, separator);
}

std::string whole_name(const PrintedCase& one) {
  // criterion cuts long names short with "..." and may add a number, so match those by prefix.
  return "^" + replace_pattern(loose_pattern(one.name) + "$", R"(\.\.\.(\.\.\d+)?\$\z)", "");
}

/// Removes the positional arguments, which a Rust harness treats as filters, and --exact.
void drop_filters(Strings& argv) {
  std::string before;
  argv.erase(std::remove_if(argv.begin() + 1, argv.end(),
                            [&](const std::string& word) {
                              const bool is_value =
                                  !search(std::exchange(before, word),
                                          R"(\A-(?!-(bench|noplot|verbose|quiet|quick|exact|)"
                                          R"(nocapture|ignored|discard-baseline)\z|[nv]\z)[^=]*\z)")
                                       .empty();
                              return word == "--exact" || (!is_value && !word.starts_with('-'));
                            }),
             argv.end());
}

void steer_google_benchmark(Strings& argv, const CaseChoice& choice) {
  append(argv, {"--benchmark_format=json", "--benchmark_out_format=json",
                fmt::format("--benchmark_out={}", k_report_placeholder)});
  add_default(argv, "--benchmark_min_time", seconds_text(choice));
  if (!choice.wanted.empty()) {
    argv.push_back("--benchmark_filter=" + any_wanted(choice, whole_name));
  }
}

void steer_go(Strings& argv, const CaseChoice& choice) {
  add_default(argv, "-test.benchtime",
              choice.runs > 0 ? fmt::format("{}x", choice.runs) : seconds_text(choice) + "s");
  append(argv, {"-test.count=1", "-test.benchmem"});
  if (choice.wanted.empty()) {
    return;
  }
  // Go matches each slash-separated part of a name with its own regex. The "-8" in "Sort/big-8" may
  // be just the CPU count, so it is optional.
  const auto levels = [](const PrintedCase& one) {
    const Strings parts = search(one.name, R"(\A(.*?)(-\d+)?\z)");
    return fmt::format("^{}({})?$", replace_all(loose_pattern(parts[1]), "/", "$/^"), parts[2]);
  };
  append(argv, {"-test.run=^$", "-test.bench=" + any_wanted(choice, levels)});
}

void steer_catch2(Strings& argv, const CaseChoice& choice) {
  std::string before;
  std::erase_if(argv, [&](const std::string& word) {
    const std::string words = std::exchange(before, word) + " " + word;
    return !search(words, R"(\A(-r|--reporter) | (-r|--reporter)(=|\z))").empty();
  });
  argv.emplace_back("--reporter=xml");
  add_default(argv, "--benchmark-no-analysis");
  add_default(argv, "--benchmark-samples", "20");
  add_default(argv, "--benchmark-warmup-time", "10");
  if (!choice.wanted.empty()) {
    const auto test_case = [](const PrintedCase& one) {
      return replace_pattern(one.group, R"([\\,\[\]"~])", R"(\\$&)");
    };
    argv.push_back(any_wanted(choice, test_case, ","));
  }
}

void steer_criterion(Strings& argv, const CaseChoice& choice, const std::string& warm_up,
                     const std::string& seconds) {
  // Without --bench, criterion only tests that each case runs.
  add_default(argv, "--bench");
  add_default(argv, "--noplot");
  add_default(argv, "--nresamples", "1001");
  add_default(argv, "--sample-size", "10");
  add_default(argv, "--warm-up-time", warm_up);
  add_default(argv, "--measurement-time", seconds);
  if (!choice.wanted.empty()) {
    drop_filters(argv);
    argv.push_back(any_wanted(choice, whole_name));
  }
}

void steer_libtest(Strings& argv, const CaseChoice& choice) {
  if (!choice.wanted.empty()) {
    drop_filters(argv);
    argv.emplace_back("--exact");
    append(argv, transformed(choice.wanted, &PrintedCase::name));
  }
}

void steer_pytest(Strings& argv, const CaseChoice& choice) {
  append(argv, {fmt::format("--benchmark-json={}", k_report_placeholder), "--benchmark-only"});
  add_default(argv, "--benchmark-max-time", seconds_text(choice));
  for (const std::string& name : choice.unwanted) {
    // --deselect matches by prefix, so it could drop a wanted test too.
    if (std::ranges::none_of(choice.wanted,
                             [&](auto& one) { return one.name.starts_with(name); })) {
      argv.push_back("--deselect=" + name);
    }
  }
}

const std::vector<Harness>& harnesses() {
  static const std::vector<Harness> k_harnesses{
      {"google-benchmark", {"benchmark_min_time", "libbenchmark.so"}, "", steer_google_benchmark},
      {"go", {"test.benchtime"}, " -test.bench[= ]", steer_go},
      {"catch2", {"--benchmark-no-analysis", "libCatch2.so"}, "", steer_catch2},
      // Before version 0.5, criterion accepts only whole seconds.
      {"criterion",
       {"criterion-0.3.", "criterion-0.4."},
       "",
       [](Strings& argv, const CaseChoice& choice) { steer_criterion(argv, choice, "1", "1"); },
       "CRITERION_HOME"},
      {"criterion",
       {"CRITERION_HOME"},
       "",
       [](Strings& argv, const CaseChoice& choice) {
         steer_criterion(argv, choice, "0.01", seconds_text(choice));
       },
       "CRITERION_HOME"},
      {"libtest", {"RUST_TEST_THREADS"}, " --bench", steer_libtest},
      {"pytest-benchmark", {}, k_pytest, steer_pytest},
      {"test-backend-ops", {}, R"(\A\S*test-backend-ops perf)"}};
  return k_harnesses;
}

}  // namespace

Strings harness_names() {
  Strings names;
  for (const Harness& harness : harnesses()) {
    add_unique<std::string>(names, harness.name);
  }
  return names;
}

const Harness* find_harness(const Strings& argv, const std::string& name) {
  const auto program = find_program(argv[0]);
  const std::string bytes =
      program && is_compiled(*program) && fs::file_size(*program) < k_max_searched_program_bytes
          ? read_file(*program)
          : "";
  const Harness* named = nullptr;
  for (const Harness& harness : harnesses()) {
    named = harness.name == name ? &harness : named;
    if ((name.empty() || harness.name == name) &&
        !search(join(argv, " "), harness.arguments).empty() &&
        (harness.marks.empty() ||
         std::ranges::any_of(harness.marks, [&](auto& mark) { return has_text(bytes, mark); }))) {
      return &harness;
    }
  }
  return named;
}

bool runs_pytest(const Strings& argv) {
  return !search(join(argv, " "), k_pytest).empty();
}

}  // namespace ablab
