// `review` reads the real harnesses with no option.
#include <fmt/format.h>

#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// A checkout whose Makefile is for something else. Its cases are `steady` and `edited`.
class HarnessCheckout : public Sandbox {
public:
  HarnessCheckout() {
    environment["RUSTUP_HOME"] = environment_value("RUSTUP_HOME")
                                     .value_or(environment_value("HOME").value_or("") + "/.rustup");
    write("upstream/Makefile", "all:\n\tfalse\n");
  }

  Reply review(const Strings& command, const std::string& measure) const {
    Strings words{ABLAB_PROGRAM, "review", "--format=json", "--set", "measure=" + measure, "--"};
    append(words, command);
    return run_program(words, "upstream");
  }

  /// Makes the case `edited` do twenty times the work, which no noise hides.
  Reply review_loss(const std::string& file, const Strings& command,
                    const std::string& measure = "{max_pairs: 2, layouts: 1}") const {
    commit("Start");
    edit("upstream/" + file, "1000", "20000");
    Reply reply = review(command, measure);
    INFO(reply.err);
    size_t edited = 0;
    for (const Json& row : reply.rows()) {
      const bool is_edited = has_text(lower(row["metric"].get<std::string>()), "edited");
      edited += is_edited ? 1 : 0;
      CHECK((row["delta"] > 4) == is_edited);
      CHECK(row["unit"] == "ns");
    }
    CHECK(edited == 1);
    return reply;
  }
};

Strings names_in(const Reply& reply) {
  return transformed(reply.rows(),
                     [](const Json& row) { return row["metric"].get<std::string>(); });
}

}  // namespace

TEST_CASE("Google Benchmark is known by itself, and a decided case is not run again", "[slow]") {
  const HarnessCheckout box;
  box.write(
      "upstream/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nfind_package(benchmark REQUIRED)\n"
      "add_executable(bench main.cpp)\ntarget_link_libraries(bench benchmark::benchmark_main)\n");
  box.write("upstream/main.cpp", R"(#include <benchmark/benchmark.h>
#include <unistd.h>
void edited(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1000e-6); }
template <int, int> void noisy(benchmark::State& state) {
  write(1, "{ noise\n", 8);
  for (auto _ : state) state.SetIterationTime(0.001 + getpid() * 7919L % 101 * 1e-6);
}
BENCHMARK(edited)->UseManualTime();
BENCHMARK(noisy<1, 2>)->UseManualTime();
)");
  const Reply reply = box.review_loss("main.cpp", {"./bench"}, "{max_pairs: 16, layouts: 1}");
  CHECK(names_in(reply) == Strings{"edited/manual_time", "noisy<1, 2>/manual_time"});
  CHECK(reply.rows().at(0)["verdict"] == "worse");
  CHECK(reply.rows().at(0)["pairs"] == 6);
  CHECK(reply.rows().at(1)["pairs"] == 16);
  CHECK(reply.json()["profiles"].empty());
}

TEST_CASE("Catch2's benchmarks are read from its XML", "[slow]") {
  const HarnessCheckout box;
  box.write("upstream/Makefile", "bench: main.o cases.o\n\tc++ -o $@ $^\n");
  const std::string header =
      "#define CATCH_CONFIG_ENABLE_BENCHMARKING\n#include <catch2/catch.hpp>\n";
  box.write("upstream/main.cpp", "#define CATCH_CONFIG_MAIN\n" + header);
  box.write("upstream/cases.cpp", header + R"(
int work(int count) { int sum = 0; while (count--) sum += count; return sum; }
TEST_CASE("sort, [big]") {
  BENCHMARK("edited <a>") { return work(1000); };
  BENCHMARK("steady") { return work(999); };
}
TEST_CASE("scan") { BENCHMARK("steady") { return work(999); }; }
)");
  CHECK(names_in(box.review_loss("cases.cpp", {"./bench"})) ==
        Strings{"edited <a>", "sort, [big]: steady", "scan: steady"});
}

TEST_CASE("go test builds each package once, and its programs are linked in other layouts",
          "[slow]") {
  const HarnessCheckout box;
  box.write("upstream/go.mod", "module example.org/m\ngo 1.18\n");
  box.write("upstream/README", "Text\n");
  box.write("upstream/sub/testdata/input", "");
  box.write("upstream/sub/a_test.go", R"(package sub
import ("os"; "testing")
func BenchmarkSteady(b *testing.B) {
  if _, err := os.Stat("testdata/input"); err != nil { b.Fatal(err) }
  b.Run("a b", func(b *testing.B) { for i := 0; i < b.N; i++ { os.Getpid() } })
}
)");
  box.write("upstream/a_test.go", R"(package m
import ("testing"; "time")
const count = 1000
var sum int
var kept []byte
func BenchmarkEdited(b *testing.B) {
  time.Sleep(25 * time.Millisecond) // Setting up, with no reset of the timer.
  for i := 0; i < b.N; i++ {
    for j := 0; j < count; j++ { sum = sum*31 + j }
    if count > 5000 { kept = make([]byte, 8) }
  }
}
)");
  const Strings command = split_words("go test -bench . -benchmem -cpu 1 ./...");
  const Reply reply = box.review_loss("a_test.go", command, "{max_pairs: 2, layouts: 2}");
  CHECK(names_in(reply) == Strings{"BenchmarkEdited", "BenchmarkSteady/a_b"});
  CHECK(reply.warning("benchmark-changed").empty());
  for (const Json& row : reply.json()["rows"]) {
    if (row["metric"] == "BenchmarkEdited allocs/op") {
      CHECK(row["baseline"] == 0);
      CHECK(row["value"].get<double>() == Approx(1));
    }
  }
  const std::string result = reply.json()["path"];
  check_mentions(read_file(box.path("upstream") / result / "samples.jsonl"), {R"("layout":2)"});

  // A script's `go test` makes and removes folders of its own, which are no input.
  box.git({"rm", "-q", "Makefile"});
  box.git({"commit", "-qm", "Remove the Makefile"});
  const Strings script{"sh", "-c", "go test -bench Edited -benchtime 200ms -cpu 1"};
  CHECK(box.review(script, "{max_pairs: 2, layouts: 1}").rows().at(0)["delta"] > 4);

  box.git({"checkout", "a_test.go"});
  box.write("upstream/README", "Other text\n");
  CHECK(box.review(command, "{max_pairs: 2}").rows().at(0)["control"] == true);
}

TEST_CASE("cargo bench gives a row for each case of criterion", "[slow]") {
  const HarnessCheckout box;
  box.write("upstream/.cargo/config.toml",
            "[source.crates-io]\nreplace-with = 'debian'\n"
            "[source.debian]\ndirectory = '/usr/share/cargo/registry'\n");
  box.write("upstream/Cargo.toml", R"([package]
name = "sums"
version = "0.1.0"
edition = "2018"
[dev-dependencies]
criterion = "0.3"
[[bench]]
name = "sums"
harness = false
[profile.release]
opt-level = 0
)");
  box.write("upstream/src/lib.rs", "pub const COUNT: u64 = 1000;\n");
  box.write("upstream/benches/sums.rs", R"rust(use criterion::*;
fn cases(c: &mut Criterion) {
  c.bench_function("sum (edited)", |b| b.iter(|| (0..sums::COUNT).sum::<u64>()));
  c.bench_function("sum (steady)", |b| b.iter(|| (0..999).sum::<u64>()));
  c.bench_function("left out", |_| panic!());
}
criterion_group!(all, cases);
criterion_main!(all);
)rust");
  const Reply reply = box.review_loss("src/lib.rs", {"cargo", "bench", "sum"});
  CHECK(names_in(reply) == Strings{"sum (edited)", "sum (steady)"});
}

TEST_CASE("pytest imports each side's own package, and not the installed one", "[slow]") {
  HarnessCheckout box;
  box.environment["PYTHONPATH"] = box.path("installed").string();
  box.write("installed/sums/__init__.py", "COUNT = 5\n");
  box.write("upstream/pyproject.toml", "");
  box.write("upstream/all/sums/__init__.py", "COUNT = 1000\n");
  box.write("upstream/tests/test_sums.py", R"(import sums
def test_edited(benchmark): benchmark(lambda: sum(range(sums.COUNT)))
def test_steady(benchmark): benchmark(lambda: sum(range(999)))
)");
  CHECK(names_in(box.review_loss("all/sums/__init__.py", {"pytest-3", "--benchmark-only"})) ==
        Strings{"tests/test_sums.py::test_edited", "tests/test_sums.py::test_steady"});

  box.git({"rm", "-q", "Makefile"});
  box.git({"commit", "-qm", "Remove the Makefile"});
  box.write("installed/sitecustomize.py",
            fmt::format("import sys; sys.path.insert(0, '{}')", box.path("upstream/all").string()));
  const Reply editable = box.review({"/usr/bin/python3", "-c", "import sums"}, "{max_pairs: 2}");
  CHECK(editable.code == 3);
  check_mentions(editable.err, {"imports all/sums/__init__.py from your checkout"});
}

}  // namespace ablab::test
