// A run and a bisection that the first release was interrupted in must resume in every release.

#include <nlohmann/json.hpp>

#include "platform/machine.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// The stored files, as if they had been made in this folder and on this machine.
class InterruptedWork : public Sandbox {
public:
  InterruptedWork() {
    fs::copy(ABLAB_SOURCE_DIR "/tests/data/interrupted-1", path(), fs::copy_options::recursive);
    for (const auto& [name, file] : files_below(path("results"), "")) {
      write_file(file, replace_all(read_file(file), "/fixture", path().string()));
      if (file.filename() == "run.json") {
        const Machine here = describe_machine();
        Json run = Json::parse(read_file(file));
        run["machine"].update({{"cpu", here.cpu}, {"cpus", here.cpus}, {"kernel", here.kernel}});
        write_file(file, run.dump());
      }
    }
    REQUIRE(run_program({"sh", "make-upstream"}).code == 0);
  }
};

}  // namespace

TEST_CASE("a run that the first release stored resumes with its samples") {
  const InterruptedWork box;
  const std::string samples = "results/20261227-073327-run/samples.jsonl";
  const std::string before = box.read(samples);
  CHECK(box.ablab({"run", "run.yaml", "--resume", "--set", "measure.margin=3%"}).code == 3);

  const Reply reply = box.ablab({"run", "run.yaml", "--resume", "--format", "json"});
  CHECK(reply.json()["id"] == "20261227-073327-run");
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
