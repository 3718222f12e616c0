// Seeded random input for the parsers. A failure names its seed.
#include <fmt/format.h>

#include "audit/documents.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "base/units.hpp"
#include "bench/numbers.hpp"
#include "bench/printed_cases.hpp"
#include "llama/bench_io.hpp"
#include "pipeline/kinds.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

template <typename Property>
void for_seeds(uint64_t count, const Property& property) {
  for (uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    property(random);
  }
}

const std::string& one_of(const Strings& choices, Random& random) {
  return choices[random.next() % choices.size()];
}

std::string noise(Random& random) {
  static const Strings k_pieces =
      split(std::string(
                "[|]|{|}|:|: |,|\"|'|\\|#|&a |*a|<<|- |~|null|%|.|-|0|1|99999999999999999999|1e999|"
                "nan|é|\xff|\n|\r\n|\t| |  |(|)|x|/|..|@|+|=|") +
                '\0',
            '|');
  std::string text;
  for (uint64_t count = 1 + random.next() % 3; count > 0; --count) {
    text += one_of(k_pieces, random);
  }
  return text;
}

std::string mutated(std::string text, Random& random) {
  for (uint64_t count = 1 + random.next() % 3; count > 0 && !text.empty(); --count) {
    const size_t at = random.next() % text.size();
    const std::string moved = text.substr(random.next() % text.size(), random.next() % 30);
    text.replace(at, random.next() % 4, one_of({"", moved, noise(random), noise(random)}, random));
  }
  return text;
}

Experiment parse_as_example(const std::string& yaml, const Strings& overrides = {}) {
  return experiment_format().parse(
      {yaml, "e.yaml", {ABLAB_SOURCE_DIR "/experiments", "/"}, overrides});
}

}  // namespace

TEST_CASE("a mangled experiment is refused with its place or survives being written") {
  Strings samples{read_file(ABLAB_SOURCE_DIR "/experiments/speculative.yaml"),
                  read_file(ABLAB_SOURCE_DIR "/experiments/ubatch.yaml"),
                  read_file(ABLAB_SOURCE_DIR "/experiments/llama-cpp-30270.yaml")};
  size_t accepted = 0;
  for_seeds(3000, [&](Random& random) {
    const bool overrides = random.next() % 4 == 0;
    const std::string& sample = one_of(samples, random);
    const std::string yaml = overrides ? sample : mutated(sample, random);
    const Strings assignments =
        overrides ? Strings{mutated("arms.1.args=[-x, 1]", random)} : Strings{};
    CAPTURE(yaml, assignments);
    std::string written;
    try {
      written = experiment_format().to_yaml(parse_as_example(yaml, assignments));
    } catch (const InputError& error) {
      REQUIRE_FALSE(search(error.what(), R"(\A(e\.yaml|--set|prompts/))").empty());
      return;
    }
    ++accepted;
    REQUIRE(experiment_format().to_yaml(parse_as_example(written)) == written);
  });
  CHECK(accepted > 300);
}

TEST_CASE("what is too large or too deep or too many is refused with its limit") {
  const std::string head = "upstream: {url: 'https://example.invalid/x'}\nchange: {apply: pr/1}\n";
  const auto repeated = [](const std::string& text, size_t count) {
    return join(Strings(count, text), "");
  };
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 14; ++level) {
    laughs +=
        fmt::format("a{0}: &a{0} [{1}]\n", level, repeated(fmt::format("*a{}, ", level - 1), 9));
  }
  const std::string ten = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]";
  for (const auto& [yaml, limit] : std::vector<std::pair<std::string, std::string>>{
           {repeated("#", 1U << 20U), "1 MiB"},
           {"a: " + repeated("[", 100000), "16 levels"},
           {laughs, "20000 values"},
           {"a: &a " + repeated("x", 500000) + "\nb: [" + repeated("*a, ", 10000) + "]", "8 MiB"},
           {fmt::format("bench: {{params: {{a: {0}, b: {0}, c: {0}, e: {0}}}}}", ten),
            "1000 cases"}}) {
    check_mentions(error_of<InputError>([&, &text = yaml] { parse_as_example(head + text); }),
                   {limit});
  }
}

TEST_CASE("units and test names are read as they were written") {
  for_seeds(2000, [](Random& random) {
    const auto number = [&](uint64_t below) { return static_cast<int>(random.next() % below); };
    const std::string gap = one_of({"", " "}, random);
    const int hours = number(100);
    const int minutes = number(60);
    REQUIRE(parse_duration(
                fmt::format("{}{}{}{}{}{}", hours, gap, one_of({"h", "H", "hours"}, random), gap,
                            minutes, one_of({"m", "min"}, random))) == 3600 * hours + 60 * minutes);
    const double percent = random.uniform() * 100;
    REQUIRE(parse_percent(fmt::format("{}{}%", percent, gap)) == percent / 100);
    const llama::TestShape test{number(2) * number(9999), 1 + number(9999),
                                number(2) * number(99999)};
    REQUIRE(llama::parse_test_name(llama::test_name(test)) == test);
    const auto other = llama::parse_test_name(mutated(llama::test_name(test), random));
    REQUIRE((!other || llama::parse_test_name(llama::test_name(*other)) == other));
    REQUIRE(std::isfinite(parse_duration(mutated("1h30m", random)).value_or(0)));
  });
}

TEST_CASE("a benchmark's output gives its own numbers or no sample") {
  for_seeds(2000, [](Random& random) {
    const auto time = static_cast<double>(1 + random.next() % 1000000000);
    const std::string record =
        fmt::format(R"([{{"n_prompt": 8, "n_gen": 0, "samples_ns": [{:.0f}]}}])", time);
    const std::string banner = "log " + noise(random) + " line\n";
    REQUIRE(llama::parse_bench_output(banner + record + "\n" + banner).samples_ns ==
            std::vector{time});
    const std::string cut = record.substr(0, random.next() % (record.size() - 1));
    REQUIRE_THROWS_AS(llama::parse_bench_output(cut), BadOutput);

    const std::string printed = one_of(
        {fmt::format("{:e}", time), fmt::format("{:.1f}", time), fmt::format("{:.0f}", time)},
        random);
    const std::vector<std::function<double()>> readers{
        [&] { return llama::parse_bench_output(mutated(record, random)).samples_ns.at(0); },
        [&] {
          const std::string output =
              one_of({"  ADD(n=1): 9 runs - 2.50 us/run\n", "BenchmarkA-2 \t 100\t 2.50 ns/op\n",
                      R"({"benchmarks": [{"name": "a", "real_time": 2.5, "time_unit": "us"}]})"},
                     random);
          ItemNames names;
          const PrintedCases cases = read_cases({.out = mutated(output, random)}, {}, names);
          return cases.empty() ? throw BadOutput("no case")
                               : as_reading(cases[0].figure, "a", "").value;
        },
        [&] {
          const double read = read_number(
              one_of({R"(=(\d+))", R"(=([\d.]+))", R"((\d+) ops)", R"(=(\S+))"}, random),
              {.out = "rate=" + printed + " ops"}, "it");
          REQUIRE(read == parse_number(printed));
          return read;
        }};
    for (const auto& reader : readers) {
      try {
        const double value = reader();
        REQUIRE((value > 0 && std::isfinite(value)));
      } catch (const BadOutput&) {
        continue;
      }
    }
  });
  CHECK_THROWS_AS(llama::parse_bench_output(std::string(300000, '[')), BadOutput);
  // A cast would read the last two as 8.
  for (const char* count : {"1e21", "4294967304", "8.5"}) {
    CHECK_THROWS_AS(llama::parse_bench_output(fmt::format(
                        R"([{{"n_prompt": {}, "n_gen": 1, "samples_ns": [5]}}])", count)),
                    BadOutput);
  }
}

TEST_CASE("a planted figure is found in any page and no place lies outside it") {
  const std::string report = read_file(ABLAB_SOURCE_DIR "/tests/golden/report.md");
  const DocumentAuditor auditor({"llama.cpp"});
  for_seeds(200, [&](Random& random) {
    const std::string figure = fmt::format("{}.{}{}", random.next() % 5000, random.next() % 100,
                                           one_of({" t/s", "%", "x", " MiB"}, random));
    const Page page = parse_page(one_of({"a.md", "a.csv"}, random),
                                 mutated(report, random) + "\n\nllama.cpp has " + figure);
    const std::vector<DocumentIssue> places = auditor.audit(page);
    REQUIRE(places.back().line == page.lines.size());
    REQUIRE(places.back().message.starts_with(figure));
  });
}

}  // namespace ablab::test
