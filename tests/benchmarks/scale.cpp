#include <fmt/format.h>

#include "benchmarks/benchmarks.hpp"
#include "store/result.hpp"
#include "support/records.hpp"
#include "support/subject.hpp"

namespace ablab::test {
namespace {

constexpr size_t k_tiers = 4;
constexpr size_t k_pairs = 24;

/// A copy of a real result, with made-up cells and samples.
void store(const ResultFolder& original, const ResultFolder& folder, size_t cells) {
  Strings tiers;
  for (size_t cell = 0; cell < cells; ++cell) {
    tiers.push_back(fmt::format("tier{}", cell * k_tiers / cells));
  }
  const Run made_up = make_run(tiers);
  Run run = original.load_run();
  run.id = folder.id();
  run.cells = made_up.cells;
  fs::create_directories(folder.path());
  fs::copy(original.path() / "experiment.yaml", folder.path());
  for (size_t cell = 0; cell < cells; ++cell) {
    run.cells[cell].test = fmt::format("pp{}", 1 + cell * k_tiers % cells / k_tiers);
    steady_samples(cell, k_pairs, 0.001 * static_cast<double>(cell % 50), 0.01)
        .for_each_pair([&](const Pair& pair) { folder.append(pair); });
  }
  folder.save(run);
}

void print_cost(const Sandbox& box, size_t size, const char* unit, Strings words) {
  const std::string label = join(words, " ");
  words.insert(words.begin(), ABLAB_PROGRAM);
  ProcessResult best{.wall_s = k_no_timeout};
  for (int round = 0; round < 3; ++round) {
    ProcessResult finished = run(box.command(words));
    if (!finished.ok() && finished.failure != "exit status 4") {
      throw std::runtime_error(finished.err);
    }
    best = finished.wall_s < best.wall_s
               ? ProcessResult{.wall_s = finished.wall_s, .peak_bytes = finished.peak_bytes}
               : best;
  }
  fmt::print("{:5} {:8} {:7.2f} s {:5.0f} MiB  {}\n", size, unit, best.wall_s,
             best.peak_bytes / (1U << 20U), label);
}

}  // namespace

void benchmark_scale() {
  for (const size_t size : {100, 1000, 2000}) {
    const Subject subject;
    subject.call("run");
    const ResultFolder original(subject.path(subject.last_result()));
    store(original, ResultFolder(subject.path("large")), size);
    for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
      print_cost(subject, size, "cells", {"report", "large", "--format", format});
    }

    const ResultFolder usual(subject.path("usual"));
    store(original, usual, 16);
    Run run = usual.load_run();
    const std::string report = subject.ablab({"report", "usual", "--format=markdown"}).out;
    for (size_t number = 1; number < size; ++number) {
      run.id = fmt::format("20260101-{:06}-usual", number);
      fs::copy(usual.path(), subject.path("results/" + run.id));
      ResultFolder(subject.path("results/" + run.id)).save(run);
      subject.write(fmt::format("docs/{}.md", number),
                    replace_all(report, "result usual", "result " + run.id));
    }
    subject.put("fix", "x");
    print_cost(subject, size, "results", {"audit", "--lacks", "main"});
    print_cost(subject, size, "results", {"audit", "--docs", "docs"});
  }
}

}  // namespace ablab::test
