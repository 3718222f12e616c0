// The schema, the man page, completion and the manual, against the program that they describe.
#include <fmt/format.h>

#include <set>

#include "record/names.hpp"
#include "support/golden.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_schema = ABLAB_SOURCE_DIR "/docs/experiment.schema.json";

/// For each experiment, whether it is valid. They share one Python, which is slow to start.
std::vector<bool> fit_schema(const Sandbox& box, const Strings& experiments,
                             const std::string& schema = k_schema) {
  Strings words{"/usr/bin/python3", "-c", R"(import json, jsonschema, sys, yaml
schema = json.load(open(sys.argv[1]))
Validator = jsonschema.validators.validator_for(schema)
Validator.check_schema(schema)
for text in sys.argv[2:]:
    value = json.loads(text if text.startswith('{"') else json.dumps(yaml.safe_load(text)))
    print(Validator(schema).is_valid(value)))",
                schema};
  append(words, experiments);
  const Reply reply = box.run_program(words);
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  return transformed(split_words(reply.out),
                     [](const std::string& word) { return word == "True"; });
}

/// What the parser offers in the place of a word that is like none of them.
std::set<std::string> offered(const Subject& subject, const std::string& assignment) {
  const Reply reply = subject.call("plan", {"--set", "change=null", "--set",
                                            "arms=[{name: a}, {name: b}]", "--set", assignment});
  const Strings names =
      split(replace_all(search(reply.err, R"(Choose from: (.*)\.)").at(1), " ", ""), ',');
  return {names.begin(), names.end()};
}

}  // namespace

TEST_CASE("the schema in the manual is the one that the keys declare") {
  check_golden("docs/experiment.schema.json", Sandbox().ablab({"schema"}).out);
}

TEST_CASE("the schema has just the parser's keys and choices and the manual has every key") {
  const Subject subject;
  const Json schema = Json::parse(read_file(k_schema));
  std::string manual;
  for (const auto& page : fs::directory_iterator(ABLAB_SOURCE_DIR "/docs")) {
    manual += page.path().extension() == ".md" ? read_file(page.path()) : "";
  }
  const std::map<std::string, std::string> places{
      {"", "X=1"},
      {"/$defs/upstream", "upstream.X=1"},
      {"/$defs/build", "build.X=1"},
      {"/$defs/bench", "bench.X=1"},
      {"/$defs/measure", "measure.X=1"},
      {"/$defs/arm", "arms.0.X=1"},
      {"/$defs/metric", "bench.metrics.X=1"},
      {"/$defs/workload", "bench={kind: llama-server, workloads: {X: 1}}"},
      {"/$defs/entry", "matrix=[{X: 1}]"},
      {"/$defs/prediction", "predict.X=1"},
      {"/$defs/check", "checks.X=1"},
      {"/$defs/bench/properties/kind", "bench.kind=X"},
      {"/$defs/measure/properties/schedule", "measure.schedule=X"},
      {"/$defs/metric/properties/better", "bench.metrics.better=X"},
      {"/$defs/prediction/properties/effect", "predict.effect=X"}};
  for (const auto& place : places) {
    const Json& part = schema.at(Json::json_pointer(place.first));
    std::set<std::string> names = part.value("enum", std::set<std::string>{});
    const Json keys = part.value("properties", Json::object());
    for (const auto& key : keys.items()) {
      names.insert(key.key());
    }
    CAPTURE(place.first);
    CHECK(names == offered(subject, replace_all(place.second, "X", "zzzzzzzzzzzz")));
    for (const std::string& name : names) {
      CAPTURE(name);
      CHECK_FALSE(search(manual, fmt::format(R"(`(\w+[.:] ?)?{}[`:])", name)).empty());
    }
  }
}

TEST_CASE("the schema takes what the parser takes and refuses its mistakes") {
  const Subject subject;
  subject.call("run", {"--set", "measure.max_pairs=2"});
  Strings experiments{subject.read(subject.last_result() + "/experiment.yaml")};
  for (const auto& entry : fs::recursive_directory_iterator(ABLAB_SOURCE_DIR "/experiments")) {
    if (entry.path().extension() == ".yaml") {
      experiments.push_back(read_file(entry.path()));
    }
  }
  std::vector<bool> expected(experiments.size(), true);
  for (const char* more :
       {"measure: {margin: 1 %, budget: 1h 30min, cpus: 0, seed: 7}", "measure:", "name: 12",
        "predict: {effect: gain, at_least: 2%}", "matrix: {CMAKE_BUILD_TYPE: [Debug, Release]}",
        "checks: [{run: 'true', same_output: yes, regex: (a), tolerance: 0.1}]",
        "measure: {margin: 1}", "measure: {budget: soon}", "measure: {min_pairs: 1}",
        "measure: [1]", "name: [a]", "predict: [{why: x}]",
        "checks: {run: x, expect: {with: maybe}}", "arms: [{name: a}, {name: b}]",
        "build: {cmake: x}"}) {
    subject.describe("", more);
    experiments.push_back(subject.read("e.yaml"));
    expected.push_back(subject.call("plan").code == 0);
  }
  const std::vector<bool> fits = fit_schema(subject, experiments);
  for (size_t index = 0; index < experiments.size(); ++index) {
    CAPTURE(experiments[index]);
    CHECK(fits.at(index) == expected[index]);
  }
}

TEST_CASE("the schema of results describes every field of a real one") {
  const Subject subject;
  const Json result = subject.call("run", {"--set", "measure.max_pairs=2"}).json();
  const char* file = ABLAB_SOURCE_DIR "/docs/result.schema.json";
  CHECK(fit_schema(subject, {result.dump(), R"({"format": 1})"}, file) == std::vector{true, false});
  const Json schema = Json::parse(read_file(file));
  for (const auto& [object, fields] :
       {std::pair(result, schema["properties"]),
        std::pair(result["rows"][0], schema["$defs"]["row"]["properties"])}) {
    for (const auto& field : object.items()) {
      CAPTURE(field.key());
      CHECK(fields.contains(field.key()));
    }
  }
}

TEST_CASE("every link in the manual leads to a page and a heading") {
  std::vector<fs::path> pages{ABLAB_SOURCE_DIR "/README.md"};
  for (const auto& page : fs::directory_iterator(ABLAB_SOURCE_DIR "/docs")) {
    append(pages,
           page.path().extension() == ".md" ? std::vector{page.path()} : std::vector<fs::path>{});
  }
  for (const fs::path& page : pages) {
    for (const Strings& link : search_all(read_file(page), R"(\]\((?!http)([^)#]*)#?([^)]*)\))")) {
      CAPTURE(page, link[0]);
      const std::string target =
          lower(read_file(link[1].empty() ? page : page.parent_path() / link[1]));
      CHECK((link[2].empty() || has_text(target, "# " + replace_all(link[2], "-", " ") + "\n")));
    }
  }
}

TEST_CASE("the man page renders cleanly and the shells complete commands and options") {
  const Sandbox box;
  box.write("ablab.1", box.ablab({"man"}).out);
  const Reply page = box.run_program({"man", "--warnings", "-l", "ablab.1"});
  CHECK(page.err.empty());
  check_mentions(page.out, {"--slurm CONSTRAINT", "--format text|markdown", "--good REF"});

  box.write("bash", box.ablab({"completion", "bash"}).out);
  box.write("zsh", box.ablab({"completion", "zsh"}).out);
  const auto offers = [&](const Strings& typed) {
    Strings bash{
        "bash", "-c",
        R"(. ./bash; COMP_WORDS=(ablab "$@"); COMP_CWORD=$#; _ablab; echo "${COMPREPLY[*]}")", "-"};
    Strings zsh{
        "zsh", "-c",
        R"(compadd() { shift; echo ${(M)@:#$words[-1]*}; }; words=(ablab "$@"); CURRENT=$#words; . ./zsh)",
        "-"};
    append(bash, typed);
    append(zsh, typed);
    CHECK(box.run_program(zsh).out == box.run_program(bash).out);
    return trim(box.run_program(bash).out);
  };
  CHECK(offers({"bi"}) == "bisect");
  CHECK(offers({"run", "--sl"}) == "--slurm");
  CHECK(offers({"run", "e.yaml", "--format", "m"}) == "markdown");
  CHECK(offers({"run", "exp"}).empty());
}

TEST_CASE("every warning can fail a run and is in the manual") {
  const std::string manual = read_file(ABLAB_SOURCE_DIR "/docs/reports.md");
  std::set<std::string> documented;
  for (const Strings& line :
       search_all(manual.substr(manual.find("## Warnings")), R"(^\| (`.*?`) \|)")) {
    for (const std::string& code : split_words(replace_pattern(line[1], "[`,]", ""))) {
      documented.insert(code);
    }
  }
  CHECK(documented == std::set(warning_codes().begin(), warning_codes().end()));
}

}  // namespace ablab::test
