// Whether the output is right, whether the changed code ran, and where the time went.

#include <fmt/format.h>

#include "binary/disassembly.hpp"
#include "profile/attribution.hpp"
#include "support/c_project.hpp"
#include "support/releases.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_threaded_source = R"(
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static const volatile long k_table[] = {12000000};
KEEP uint64_t spin(long count) {
  uint64_t value = 1;
  while (count--) value = value * value + 12345;
  return value;
}
KEEP uint64_t hot(void) {
  uint64_t value = 1;
  for (long count = 0; count < 24000000; ++count) value = value * value + 54321;
  return value;
}
KEEP int cold(void) { return 111; }
KEEP void* work(void* sum) { *(uint64_t*)sum = hot(); return NULL; }
KEEP uint64_t caller(void) { return spin(k_table[0] + 0) + 1; }
int main(void) {
  uint64_t sum = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, work, &sum);
  pthread_join(thread, NULL);
  printf("process %d took %ld ms\nmean %.9f, checksum %d\n", getpid(), clock() / 10000, 0.5, caller() + sum == 7);
}
)";
constexpr const char* k_threads = "target_link_libraries(bench pthread)\n";
constexpr const char* k_few_pairs = "measure: {max_pairs: 3}\n";

/// The demo's llama-bench. Its baseline is built once for all changes.
class DemoChanges : public Sandbox {
public:
  DemoChanges() {
    use_demo();
    m_first = git({"rev-parse", "HEAD"});
  }

  void change(const std::string& file, const std::string& from, const std::string& to) const {
    git({"reset", "-q", "--hard", m_first});
    edit("upstream/" + file, from, to);
    commit("Change");
  }

  Reply measure(const std::string& rule, int max_pairs = 2) const {
    return run_yaml(fmt::format(R"(
upstream: {{url: upstream}}
change: {{revert: HEAD}}
bench: {{model: synthetic/tiny-q4_0, tests: tg2, threads: 1, output: {}}}
measure: {{max_pairs: {}, schedule: launches, layouts: 1}}
tiers: {})",
                                rule, max_pairs, demo_tiers().best));
  }

private:
  std::string m_first;
};

/// Copies a release to `name`/bin. With `bits`, its Q6_K kernel at once gives that float.
void copy_release(const Sandbox& box, const fs::path& bin, const std::string& name,
                  const std::string& bits = "") {
  fs::create_directories(box.path(name + "/bin"));
  fs::create_directories(box.path(name + "/lib"));
  fs::copy(bin / "llama-bench", box.path(name + "/bin"));
  for (const auto& entry : fs::directory_iterator(bin / "../lib")) {
    const std::string file = entry.path().filename();
    const bool is_own = !search(file, R"(\Alib(ggml(-base|-cpu)?|llama(-common)?)\.)").empty();
    if (is_own) {
      fs::copy(entry, box.path(name + "/lib") / file, fs::copy_options::copy_symlinks);
    } else if (!file.starts_with("libggml-cpu")) {
      fs::create_symlink(entry, box.path(name + "/lib") / file);
    }
  }
  if (!bits.empty()) {
    const fs::path library = fs::canonical(box.path(name + "/lib/libggml-cpu.so"));
    const ElfFile elf(library);
    const uint64_t address =
        std::ranges::find(elf.functions(), "ggml_vec_dot_q6_K_q8_K", &Symbol::name)->address;
    // The code of a shared library lies at the offset that is its address.
    REQUIRE(elf.address_of(address) == address);
    write_file(library, read_file(library).replace(address, 7, "\xc7\x06" + bits + "\xc3"));
  }
}

/// Turns a generated model into one that has no output layer. A filler keeps its data aligned.
std::string as_embedding_model(std::string model) {
  const auto sized = [](const std::string& text) {
    return static_cast<char>(text.size()) + std::string(7, '\0') + text;
  };
  std::string head = model.substr(0, 2000);
  for (const Strings& key : search_all(head, R"(llama(\.[a-z_.]+))")) {
    head = replace_all(head, sized(key[0]), sized("llama-embed" + key[1]));
  }
  head.replace(head.find(sized("llama")), sized("llama").size(), sized("llama-embed"));
  ++head[16];
  const size_t padding = (32000 + 2000 - head.size() - 26) % 32;
  head.insert(24,
              sized("filler") + std::string("\x08\0\0\0", 4) + sized(std::string(padding, 'x')));
  return model.replace(0, 2000, head);
}

}  // namespace

TEST_CASE("a changed function on a worker thread is found and explains the loss") {
  // The program states its own cost. In the baseline, the changed function has nothing to do. The
  // main thread calls it too, as the time for which a worker waits for a CPU cannot be sampled.
  const std::string source = replace_all(k_threaded_source, "  pthread_t thread;", R"(
  printf("cost=%d.00\n", 100 + ROUNDS / 100000);
  for (int call = 0; call < 12; ++call) hot();
  pthread_t thread;)");
  const CProject project("#define ROUNDS 0\n" + replace_all(source, "24000000", "ROUNDS"),
                         k_threads);
  const Reply reply =
      project.measure({{"ROUNDS 0", "ROUNDS 12000000"}},
                      R"yaml(  metrics: {name: cost, regex: 'cost=(\S+)', better: lower}
measure: {max_pairs: 6, layouts: 1})yaml");
  const Json row = reply.rows().at(0);
  CHECK(row["verdict"] == "worse");
  CHECK(row["output"] == "identical");
  CHECK(row["changed_share"] > 0);
  const Json functions = reply.json()["profiles"].at(0)["functions"];
  const auto hot = std::ranges::find(
      functions, "hot", [](const Json& one) { return one["name"].get<std::string>(); });
  REQUIRE(hot != functions.end());
  CHECK(hot->at("changed") == true);

  const std::string folder = project.last_result();
  check_mentions(project.read(folder + "/report.md"), {"**Cause:** hot, which changed, went from"});
  check_mentions(project.read(folder + "/profiles/1-default-bench.with.folded"),
                 {"work;hot ", "main;caller;spin "});
  check_mentions(project.read(folder + "/profiles/1-default-bench.with.diff"),
                 {"a/hot", "\n-", "\n+"});
  check_mentions(project.run_program({"sh", folder + "/rerun/1-default-bench.with.sh", "nice"}).out,
                 {"checksum 0"});
  CHECK(project.ablab({"audit", "--docs", folder}).code == 0);
}

TEST_CASE("a change that never runs is the report's first sentence and is said while measuring",
          "[alone]") {
  // The start of a process cannot be sampled, and must be a small part of a launch. Nor can the
  // time for which a worker waits for a CPU, so the main thread does the work.
  const CProject project(replace_pattern(replace_all(k_threaded_source, "24000000", "240000000"),
                                         R"(pthread_t thread;[^}]*?pthread_join.*)", "work(&sum);"),
                         k_threads);
  const Reply reply =
      project.measure({{"111", "222"}}, k_few_pairs, {"--fail-on=changed-code-not-run"});
  CHECK(reply.code == 4);
  CHECK(reply.rows().at(0)["changed_share"] == 0.0);
  CHECK_FALSE(search(reply.err, "(?s)no measurable time.* runs cold.*saved in").empty());
  CHECK(reply.json()["summary"].get<std::string>().starts_with("The changed code takes no"));
  CHECK(project.ablab({"report", project.last_result()})
            .out.starts_with("Change: the changed code did not run"));
}

TEST_CASE("what the profiler cannot see is never said not to have run") {
  const CProject project(k_threaded_source, k_threads);
  const auto share_for = [&](Options change) {
    change["111"] = "222";
    const Reply reply = project.measure(change, k_few_pairs);
    CHECK(reply.warning("changed-code-not-run").empty());
    return reply.rows().at(0)["changed_share"];
  };
  CHECK(share_for({{"12000000", "13000000"}}).is_null());
  CHECK(share_for({{"0.5,", "0.75,"}}).is_null());
  CHECK(share_for({{"[0] + 0", "[0] + 1000"}}).is_number());
}

TEST_CASE("a tail call hides no change and the profiler lets a thread sleep") {
  const CProject project(R"(
#include <poll.h>
#include <pthread.h>
#include <string.h>
static char g_bytes[1 << 20];
static volatile int g_is_done;
KEEP void* clear(char* bytes) { return memset(bytes, 1, 1000000); }
KEEP void* watch(void* nothing) {
  while (!g_is_done) while (poll(0, 0, 2) < 0) {}
  return nothing;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, watch, NULL);
  for (int round = 0; round < 3000; ++round) clear(g_bytes);
  g_is_done = 1;
  pthread_join(thread, NULL);
}
)",
                         k_threads);
  const Reply reply = project.measure({{"1000000", "900000"}}, k_few_pairs);
  CHECK(reply.warning("changed-code-not-run").empty());
  CHECK_FALSE(has_text(project.read(project.last_result() + "/logs/inspections.log"), "timed out"));
}

TEST_CASE("shares come from the samples and a change that steers is not called untested") {
  const auto profile = [](const std::string& file, const std::map<std::string, double>& seconds) {
    Profile made{.samples = 1000, .sampled_s = 1, .files = {file}};
    for (const auto& [function, time_s] : seconds) {
      made.stacks[{{"main", file}, {function, file}}] = time_s;
    }
    return made;
  };
  const auto summary = [&](const FunctionChange& function, const std::string& other) {
    FileChange change{.functions = {function}};
    change.is_linked = true;
    change.has_unseen_changes = false;
    change.baseline_sha256 = "a";
    change.sha256 = "b";
    return summarise_profiles(profile("a", {{"hot", 0.5}, {"rest", 0.5}}),
                              profile("b", {{"hot", 0.8}, {other, 0.2}}), {&change});
  };
  const ProfileSummary hot = summary({.name = "hot"}, "rest");
  CHECK(hot.changed->baseline == Approx(0.5));
  CHECK(hot.changed->share == Approx(0.8));
  CHECK(hot.functions.at(0).name == "hot");
  CHECK(summary({.name = "cold"}, "rest").not_run_below);
  CHECK_FALSE(summary({.name = "cold"}, "quick").not_run_below);
  CHECK_FALSE(summary({.name = "cold", .tail_calls = {"rest"}}, "rest").not_run_below);
  CHECK_FALSE(summary({.name = "cold", .tail_calls = {k_unknown_callee}}, "rest").not_run_below);
}

TEST_CASE("a stripped or static program is not known to have run its change", "[slow]") {
  const CProject project(k_threaded_source, fmt::format("target_link_libraries(bench pthread {})\n",
                                                        GENERATE("-s", "-static")));
  const Reply reply = project.measure({{"111", "222"}}, k_few_pairs);
  CHECK(reply.rows().at(0)["changed_share"].is_null());
  check_mentions(project.read(project.last_result() + "/report.md"),
                 {"whether the changed code ran, as "});
}

TEST_CASE("what is stable in a command's output is compared") {
  const CProject project(k_threaded_source, k_threads);
  const Reply wrong = project.measure({{"sum == 7", "sum != 7"}}, k_few_pairs);
  CHECK(wrong.code == 0);
  CHECK(wrong.rows().at(0)["output"] == "differs");
  check_mentions(wrong.warning("output-differs"), {"checksum 0' became", "checksum 1"});
  CHECK(project.run_yaml(project.read("e.yaml"), {"--set", "bench.output=any"})
            .warning("output-differs")
            .empty());
  CHECK(project.measure({{"0.5,", "0.500000002,"}}, k_few_pairs).rows().at(0)["output"] == "close");
}

TEST_CASE("all of a large output is searched and compared and a difference withholds the win") {
  const Sandbox box;
  for (const auto& [name, cost] : {std::pair("a", 200), {"b", 100}}) {
    box.write_script(fmt::format("{}/bench", name),
                     fmt::format("half() {{ head -c 4000000 /dev/zero; echo; }}\n"
                                 "half; echo cost={}.00; echo {}; half",
                                 cost, name));
  }
  const Json row = box.run_yaml(R"yaml(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench: {kind: command, run: ["{build}/bench"], metrics: {name: cost, regex: 'cost=(\S+)', better: lower}}
measure: {max_pairs: 6})yaml")
                       .rows()
                       .at(0);
  CHECK(row["delta"].get<double>() == Approx(-0.5));
  CHECK(row["output"] == "differs");
  CHECK(row["verdict"] == "undecided");
}

TEST_CASE("a large output is compared without being read in the timed launches") {
  const Sandbox box;
  for (const char* name : {"a", "b"}) {
    box.write_script(fmt::format("{}/bench", name),
                     fmt::format("head -c 2000000 /dev/zero; echo {}\n"
                                 "[ -p /dev/stdout ] || echo >> '{}'",
                                 name, box.path("discarded").string()));
  }
  const Reply reply = box.run_yaml(R"(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench: {kind: command, run: ["{build}/bench"]}
measure: {max_pairs: 3, schedule: launches})");
  CHECK(reply.rows().at(0)["output"] == "differs");
  CHECK(box.read("discarded").size() >= 4);
}

TEST_CASE("a kernel that skips work does not win unless that is meant", "[alone][slow]") {
  const DemoChanges demo;
  demo.change("kernel.c", "matrix->row_blocks);", "matrix->row_blocks / 8);");
  const Reply skipping = demo.measure("close", 12);
  const Json row = skipping.rows().at(0);
  CHECK(skipping.code == 0);
  CHECK(row["output"] == "differs");
  CHECK(row["delta"].is_number());
  CHECK(row["verdict"] == "undecided");
  check_mentions(skipping.warning("output-differs"), {"cannot be better"});
  CHECK(demo.measure("any", 12).rows().at(0)["verdict"] == "better");
}

TEST_CASE("logits are judged by bench.output and a NaN or none at all always differs", "[slow]") {
  const DemoChanges demo;
  const auto scale_by = [&](const std::string& factor) {
    demo.change("kernel.c", "output[row] = ", fmt::format("output[row] = {} * ", factor));
  };
  const auto output = [&](const std::string& rule) { return demo.measure(rule).rows().at(0); };
  scale_by("1.001F");
  const Json rounded = output("close");
  // The demo has no graph, and logits alone cannot tell this from rounding.
  CHECK(rounded["output"] == "unchecked");
  CHECK(rounded["output_error"].get<double>() == Approx(1e-6).epsilon(0.01));
  CHECK(output("identical")["output"] == "differs");
  scale_by("1.1F");
  CHECK(output("0.02")["output"] == "close");
  scale_by("(row == 3 ? __builtin_nanf(\"\") : 1)");
  CHECK(output("100")["output"] == "differs");
  demo.change("llama.c", "return context->output;",
              "return context->threads ? 0 : context->output;");
  check_mentions(demo.measure("100").warning("output-differs"), {"missing logits"});
}

TEST_CASE("released llama-benches give their logits and a profile", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const Reply reply = box.run_yaml(fmt::format(R"(
arms:
  - {{name: new, prebuilt: '{0}'}}
  - {{name: again, prebuilt: '{0}'}}
  - {{name: old, prebuilt: '{1}'}}
  - {{name: small-cache, prebuilt: '{0}', args: -fa 1 -ctk q4_0 -ctv q4_0}}
bench: {{model: synthetic/tiny-q4_0, tests: tg8, threads: 1}}
measure: {{max_pairs: 2}}
)",
                                               folders.back(), folders.front()));
  const std::vector<Json> rows = reply.rows();
  CHECK(rows.at(0)["output"] == "identical");
  CHECK(rows.at(1)["output_error"] < 1e-3);
  CHECK(rows.at(1)["output"] != "differs");
  // The releases name their libraries differently.
  CHECK(rows.at(1)["changed_share"] > 0);
  CHECK(rows.at(2)["output_error"] > 1e-3);
  CHECK(reply.warning("output-differs").empty());
}

#ifdef __x86_64__
TEST_CASE("a released llama-bench's NaN is its own and its embeddings are compared", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  copy_release(box, folders.back(), "stock");
  copy_release(box, folders.back(), "nan", std::string("\0\0\xc0\x7f", 4));
  copy_release(box, folders.back(), "zero", std::string(4, '\0'));
  const auto rows_for = [&](const std::string& baseline, const std::string& arm,
                            const std::string& bench) {
    const char* yaml = R"(
arms: [{{name: a, prebuilt: {0}/bin}}, {{name: b, prebuilt: {1}/bin}}, {{name: twin, prebuilt: {0}/bin}}]
bench: {{tests: pp4, threads: 1, backend: cpu, {2}}}
measure: {{max_pairs: 2, schedule: launches}})";
    return box.run_yaml(fmt::format(fmt::runtime(yaml), baseline, arm, bench)).rows();
  };
  for (const Json& row : rows_for("nan", "stock", "model: synthetic/tiny-q6_k")) {
    CHECK(row["output"] == "unchecked");
    check_mentions(row["output_remark"], {"the baseline gives NaN"});
  }
  for (const auto& file : files_below(box.path(), "")) {
    if (file.second.extension() == ".gguf") {
      box.write("embed.gguf", as_embedding_model(read_file(file.second)));
    }
  }
  const std::vector<Json> rows = rows_for("stock", "zero", "model: embed.gguf");
  CHECK(rows.at(0)["output"] == "differs");
  CHECK(rows.at(0)["output_operation"] == "MUL_MAT");
  CHECK(rows.at(1)["output"] == "identical");
  check_mentions(
      rows_for("stock", "zero", "model: embed.gguf, output: 0.001").at(0)["output_remark"],
      {"embeddings"});
}
#endif

}  // namespace ablab::test
