// What a release has stored must open, and resume, in every later one.

#include <nlohmann/json.hpp>

#include "platform/machine.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

const fs::path k_data = ABLAB_SOURCE_DIR "/tests/data";

/// The stored files, as if they had been made on this machine. A fingerprint covers the folder, so
/// ablab sees this one at /mnt, where the fixtures were made.
class InterruptedWork : public Sandbox {
public:
  InterruptedWork() {
    for (const char* release : {"interrupted-1", "interrupted-2"}) {
      fs::copy(k_data / release, path(), fs::copy_options::recursive);
    }
    for (const auto& [name, file] : files_below(path("results"), "")) {
      write_file(file, replace_all(read_file(file), "/fixture", "/mnt"));
      if (file.filename() == "run.json") {
        const Machine here = describe_machine();
        Json run = Json::parse(read_file(file));
        run["machine"].update({{"cpu", here.cpu}, {"cpus", here.cpus}, {"kernel", here.kernel}});
        write_file(file, run.dump());
      }
    }
    REQUIRE(run_program({"sh", "make-upstream"}).code == 0);
    program = {"bwrap",         "--dev-bind", "/",       "/",    "--bind",
               path().string(), "/mnt",       "--chdir", "/mnt", ABLAB_PROGRAM};
  }
};

}  // namespace

TEST_CASE("a finished result renders the verdicts that it was given") {
  const Sandbox box;
  for (const char* name :
       {"format-1", "finished-2/run", "finished-2/review", "finished-2/comparison",
        "finished-2/bisection", "finished-2/inside-margin"}) {
    const std::string folder = (k_data / name).string();
    const Json stored = Json::parse(read_file(folder + "/result.json"));
    const Json now = box.ablab({"report", folder, "--format=json"}).json().flatten();
    const Json then = stored.flatten();
    for (const auto& [pointer, value] : then.items()) {
      INFO(name << pointer);
      CHECK((pointer == "/path" || now.at(pointer) == value));
    }
    for (const char* format : {"text", "markdown", "csv", "html"}) {
      check_mentions(box.ablab({"report", folder, "--format", format}).out,
                     {stored["id"], has_text(stored.dump(), "haswell") ? "haswell" : "AMD EPYC"});
    }
    // The first release's Markdown had another layout.
    if (stored.contains("profiles")) {
      const std::string report = read_file(folder + "/report.md");
      CHECK(replace_all(box.ablab({"report", folder, "--format=markdown"}).out,
                        "Uncommitted kernel.c against", "Against")
                .starts_with(report.substr(0, report.find("- **"))));
    }
  }
}

TEST_CASE("a stored verdict survives a retraction and gates as it did") {
  const Sandbox box;
  fs::copy(k_data / "finished-2/inside-margin", box.path("old"), fs::copy_options::recursive);
  CHECK(box.ablab({"report", "old", "--fail-on=undecided"}).code == 0);
  REQUIRE(box.ablab({"retract", "old", "--reason", "it is inside the margin"}).code == 0);
  const Json retracted = Json::parse(box.read("old/result.json"));
  CHECK(retracted["rows"][0]["verdict"] == "better");

  box.write("old/result.json", replace_all(retracted.dump(), "\"better\"", "\"great\""));
  check_mentions(box.ablab({"report", "old"}).err, {"result.json is damaged"});
  fs::remove(box.path("old/result.json"));
  CHECK(box.ablab({"report", "old", "--format=json"}).rows().at(0)["doubts"] ==
        Json{"layout-sensitive"});
}

TEST_CASE("a run that an earlier release stored resumes with its samples") {
  const InterruptedWork box;
  const auto [id, other] =
      GENERATE(table<std::string, std::string>({{"20261227-073327-run", "20261229-211440-run"},
                                                {"20261229-211440-run", "20261227-073327-run"}}));
  fs::remove_all(box.path("results/" + other));
  const std::string samples = "results/" + id + "/samples.jsonl";
  const std::string before = box.read(samples);
  CHECK(box.ablab({"run", "run.yaml", "--resume", "--set", "measure.margin=3%"}).code == 3);

  const Reply reply = box.ablab({"run", "run.yaml", "--resume", "--format", "json"});
  CHECK(reply.json()["id"] == id);
  CHECK(reply.json()["status"] == "complete");
  CHECK(box.read(samples).starts_with(before));
  REQUIRE(reply.rows().size() == 2);
  for (const Json& row : reply.rows()) {
    CHECK(row["verdict"] == "better");
    CHECK(row["delta"].get<double>() == Approx(0.1).margin(0.002));
  }
}

TEST_CASE("a bisection that the first release stored resumes at its third step") {
  const InterruptedWork box;
  const std::string folder = "results/20261227-073329-search-bisect";
  std::map<fs::path, std::string> samples;
  for (const auto& [name, file] : files_below(box.path(folder + "/steps"), "")) {
    if (file.filename() == "samples.jsonl") {
      samples[file] = read_file(file);
    }
  }
  const Reply reply = box.ablab({"bisect", "search.yaml", "--good", "main~7", "--bad", "main",
                                 "--resume", "--format", "json"});
  CHECK("results/" + reply.json()["id"].get<std::string>() == folder);
  CHECK(reply.json()["culprits"] == Json{box.git({"rev-parse", "main~3"})});
  REQUIRE(samples.size() == 3);
  for (const auto& [file, before] : samples) {
    CHECK(read_file(file).starts_with(before));
  }
}

}  // namespace ablab::test
