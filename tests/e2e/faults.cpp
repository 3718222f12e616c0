// Kills, full disks, damage and hangs.
#include <fmt/format.h>

#include "base/random.hpp"
#include "platform/lock.hpp"
#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (std::error_code absent;
       const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (!entry.is_symlink() && entry.is_regular_file()) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The whole lines of all results.
std::string stored_samples(const fs::path& results) {
  std::string text;
  for (const fs::path& file : files_in(results)) {
    text += file.filename() == "samples.jsonl" ? read_file(file) : "";
  }
  return text.erase(text.rfind('\n') + 1);
}

void check_right(const Reply& reply) {
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  CHECK(reply.json()["status"] == "complete");
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0.2));
  CHECK(reply.rows().at(0)["pairs"] == 6);
}

/// Its benchmark is a compiled program, and it is cloned from a remote.
class BuiltSubject : public Subject {
public:
  BuiltSubject() {
    write("upstream/main.c",
          "#include <stdio.h>\nint main(void) {\n  int\n#include \"rate\"\n  ;\n  "
          "printf(\"rate=%d\\n\", rate);\n}\n");
    put("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(subject C)\nadd_executable(bench main.c)\n");
    publish();
    edit("e.yaml", "url: upstream", "url: 'file://" + path("origin.git").string() + "'");
    edit("e.yaml", R"(cat, "{source}/rate")", R"("{build}/bench")");
    append_file(path("e.yaml"), "measure: {max_pairs: 6}\n");
  }

  /// Runs ablab so that it is killed at this system call of its own, counted from 1.
  Reply killed_at(size_t call, const Strings& more = {}) const {
    Strings words{ABLAB_KILLER, std::to_string(call), ABLAB_PROGRAM, "run",
                  "e.yaml",     "--format=json"};
    append(words, more);
    return run_program(words);
  }
};

}  // namespace

TEST_CASE("a run that is killed anywhere loses no sample and leaves no child and resumes",
          "[slow]") {
  constexpr size_t k_points = 12;
  const size_t part = GENERATE(0, 1, 2);
  const BuiltSubject subject;
  const size_t calls = std::stoul(search(subject.killed_at(0).err, R"((\d+) calls)").at(1));
  Random random(part);
  for (size_t point = 0; point < k_points; ++point) {
    for (const char* made : {"results", "worktrees", "cache"}) {
      fs::remove_all(subject.path(made));
    }
    const size_t call = 1 + (point * calls + random.next() % calls) / k_points;
    CAPTURE(call, calls);
    if (subject.killed_at(call).code == 0) {
      continue;
    }
    CHECK(eventually([&] { return processes_with(subject.path().string()).empty(); }));
    const std::string before = stored_samples(subject.path("results"));

    const bool had_begun = fs::exists(subject.path("cache/ablab/clones"));
    const bool had_ended = fs::exists(subject.path(subject.last_result() + "/result.json"));

    const Reply resumed = subject.call("run", {"--resume"});
    // It may have died before it had done anything at all.
    if (resumed.code == 2 && !had_begun) {
      check_right(subject.call("run"));
      continue;
    }
    check_right(resumed);
    CHECK(stored_samples(subject.path(resumed.json()["path"])).starts_with(before));
    CHECK(subject.ablab({"list", "--format=json"}).json().size() == (had_ended ? 2 : 1));
  }
}

TEST_CASE("a full disk is named and the run goes on when there is room", "[slow]") {
  const BuiltSubject subject;
  if (subject.run_program({"unshare", "-rm", "mount", "-t", "tmpfs", "none", "home"}).code != 0) {
    WARN("SKIPPED: no small file system can be mounted here");
    return;
  }
  fs::create_directory(subject.path("disk"));
  subject.write_script("fill", R"(mount -t tmpfs -o "size=$2k" none disk
export XDG_CACHE_HOME=$PWD/disk/cache
[[ $3 == cache ]] || XDG_CACHE_HOME=$PWD/cache
"$1" run e.yaml --workdir disk > /dev/null 2> first.log
echo $? > first.code
cat disk/results/*/samples.jsonl > first.jsonl
mount -o remount,size=100m disk
"$1" run e.yaml --workdir disk --resume --format=json && cat disk/results/*/samples.jsonl > last.jsonl)");
  std::vector<std::pair<int, std::string>> disks;
  for (const int size_kib : {8, 24, 40, 72, 8300, 8500, 8700}) {
    disks.emplace_back(size_kib, "cache");
  }
  for (int size_kib = 20; size_kib <= 124; size_kib += 8) {
    disks.emplace_back(size_kib, "results");
  }
  size_t with_samples = 0;
  for (const auto& disk : disks) {
    CAPTURE(disk.first, disk.second);
    const Reply reply = subject.run_program(
        {"unshare", "-rm", "./fill", ABLAB_PROGRAM, std::to_string(disk.first), disk.second});
    check_right(reply);
    if (subject.read("first.code") != "0\n") {
      CHECK(subject.read("first.code") == "1\n");
      check_mentions(subject.read("first.log"), {"No space left", "--resume"});
      std::string before = subject.read("first.jsonl");
      CHECK(subject.read("last.jsonl").starts_with(before.erase(before.rfind('\n') + 1)));
      with_samples += before.empty() ? 0 : 1;
    }
  }
  CHECK(with_samples > 0);
}

TEST_CASE("damage to a clone or a worktree or a build is mended", "[slow]") {
  const std::string place =
      GENERATE("cache/ablab/clones", "worktrees", "cache/ablab/builds", "cache/ablab/notes");
  const BuiltSubject subject;
  check_right(subject.call("run"));
  Random random(1);
  for (size_t round = 0; round < 15; ++round) {
    std::vector<fs::path> files = files_in(subject.path(place));
    // A quarter of them at once, as most are never read again.
    for (const fs::path& file : files) {
      if (random.next() % 4 == 0) {
        std::string content = read_file(file);
        std::fill(content.begin() + std::ssize(content) / 2, content.end(), '\0');
        round % 3 == 0 ? (void)fs::remove(file) : write_file(file, round % 3 == 1 ? "" : content);
      }
    }
    CAPTURE(place, round);
    check_right(subject.call("run"));
  }
}

TEST_CASE("a clone that has lost its HEAD and its config is made again") {
  const bool emptied = GENERATE(false, true);
  const BuiltSubject subject;
  check_right(subject.call("run"));
  size_t damaged = 0;
  for (const fs::path& file : files_in(subject.path("cache/ablab/clones"))) {
    if (file.filename() == "HEAD" || file.filename() == "config") {
      emptied ? write_file(file, "") : (void)fs::remove(file);
      ++damaged;
    }
  }
  REQUIRE(damaged >= 2);
  check_right(subject.call("run"));
}

TEST_CASE("a damaged generated model or demo is made again", "[slow]") {
  const Sandbox box;
  const Strings demo{"demo",  "--format=json",
                     "--set", "measure.max_pairs=2",
                     "--set", "tiers=" + demo_tiers().plain};
  const Json first = box.ablab(demo).json();
  for (const char* part : {"cache/ablab/models", "cache/ablab/demo"}) {
    for (const fs::path& file : files_in(box.path(part))) {
      if (file.extension() == ".gguf" || file.filename() == "kernel.c") {
        fs::resize_file(file, 100);
      }
    }
  }
  const Json second = box.ablab(demo).json();
  CHECK(second["models"] == first["models"]);
  CHECK(second["arms"] == first["arms"]);
}

TEST_CASE("a build that hangs times out and one that never stops printing does too") {
  const Subject subject;
  const std::string program = GENERATE("sleep 600", "yes");
  subject.put("CMakeLists.txt",
              fmt::format("project(subject NONE)\nexecute_process(COMMAND {})\n", program));
  const Reply reply = subject.call("run", {"--set", "build.timeout=1s"});
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"timed out", "build.timeout"});
}

TEST_CASE("a descendant that leaves its group is ended and rules out turns", "[alone]") {
  const Subject subject;
  subject.write_script("spin", "while ((i++ < $1)); do :; done");
  subject.write_script("wrapper",
                       R"script(timeout 600 "$(dirname "$0")/spin" "$1" 2>&1; true)script");
  const auto run = [&](const std::string& count, const std::string& measure) {
    return subject.call(
        "run", {"--set", "bench={kind: command, run: [./wrapper, " + count + ", '{source}']}",
                "--set", "measure=" + measure});
  };
  CHECK(run("999999999999", "{timeout: 1s}").code == 1);
  CHECK(eventually([&] { return processes_with(subject.path("spin").string()).empty(); }));
  check_mentions(run("60000", "{schedule: turns, max_pairs: 2}").rows().at(0)["schedule_reason"],
                 {"cannot be paused"});
}

TEST_CASE("a run is not resumed after a file that it reads has changed") {
  const Subject subject;
  subject.describe("", "measure: {max_pairs: 6}");
  subject.write("bench.sh", R"(echo >> "$2"; cat "$1")");
  subject.edit("e.yaml", R"(cat, "{source}/rate")",
               R"(sh, "{experiment}/bench.sh", "{source}/rate", "{experiment}/log")");
  check_right(subject.call("run"));
  subject.write("log", "its own output may change");
  check_right(subject.call("run", {"--resume"}));
  subject.write("bench.sh", "echo rate=1");
  const Reply refused = subject.call("run", {"--resume"});
  CHECK(refused.code == 3);
  check_mentions(refused.err, {"a file that the arguments name"});
}

TEST_CASE("an ablab waits for one that shares only its cache and says whose it is") {
  const Subject subject;
  Observer silent;
  std::optional<CacheLock> other(std::in_place, subject.path("cache/ablab"), silent);
  std::string waiting;
  Child ablab(subject.command({ABLAB_PROGRAM, "run", "e.yaml"}),
              [&](Stream /*stream*/, std::string_view line) { waiting += line; });
  REQUIRE(eventually([&] { return ablab.poll(0) && !waiting.empty(); }));
  check_mentions(waiting,
                 {"with this cache", fmt::format("process {}, ", own_process_id()), " ago)"});
  CHECK_FALSE(fs::exists(subject.path("cache/ablab/builds")));
  other.reset();
  eventually([&] { return !ablab.poll(0); });
  CHECK(ablab.finish().ok());
}

TEST_CASE("a build that times out leaves no compiler running") {
  const Subject subject;
  subject.write_script("slow", "touch $0-began; while true; do sleep 1; done");
  subject.put("CMakeLists.txt",
              fmt::format("project(subject NONE)\nadd_custom_target(slow ALL {})\n",
                          subject.path("slow").string()));
  check_mentions(subject.call("run", {"--set", "build.timeout=5s"}).err,
                 {"building 'without' failed: timed out"});
  CHECK(fs::exists(subject.path("slow-began")));
  CHECK(eventually([&] { return processes_with(subject.path("slow").string()).empty(); }));
}

TEST_CASE("clean leaves what somebody else put in the cache") {
  const BuiltSubject subject;
  subject.call("run");
  const Strings own{"cache/ablab/builds/mine/x", "cache/ablab/models/real.gguf",
                    "worktrees/mine/x"};
  for (const std::string& file : own) {
    subject.write(file, "keep");
  }
  CHECK(subject.ablab({"clean"}).code == 0);
  CHECK(files_in(subject.path("cache/ablab/builds")).size() == 1);
  for (const std::string& file : own) {
    CHECK(subject.read(file) == "keep");
  }
}

TEST_CASE("clean waits for a job that uses its cache on another machine") {
  const Sandbox box;
  const fs::path machine = box.path("cache/ablab/machines/alpha-0123456789ab");
  Observer silent;
  std::optional<CacheLock> job(std::in_place, machine / "ablab", silent);
  bool waiting = false;
  Child clean(box.command({ABLAB_PROGRAM, "clean"}), [&](Stream /*stream*/, std::string_view line) {
    waiting |= has_text(line, "waiting for another ablab");
  });
  REQUIRE(eventually([&] { return clean.poll(0) && waiting; }));
  CHECK(fs::exists(machine));

  job.reset();
  eventually([&] { return !clean.poll(0); });
  CHECK(clean.finish().ok());
  CHECK_FALSE(fs::exists(machine));
}

TEST_CASE("no name or ref or path is run or leads out of ablab's folders") {
  Subject subject;
  subject.environment["GITHUB_TOKEN"] = "not-for-children";
  subject.put("CMakeLists.txt", "project(subject NONE)\nexecute_process(COMMAND env)\n");
  const std::string branch = "$(touch${IFS}ran);`id`";
  subject.git({"branch", branch});
  fs::rename(subject.path("faster.patch"), subject.path("-é $(touch ran).patch"));
  subject.describe(fmt::format("ref: '{}'", branch), R"(
name: ../../escaped
arms: [{name: ../../../escaped}, {name: '$(touch ran)', apply: '-é $(touch ran).patch'}]
measure: {max_pairs: 6}
matrix: [{name: ../../escaped}])");
  check_right(subject.call("run", {"--set", "change=null", "--workdir", "a/b"}));
  for (const fs::path& file : files_in(subject.path())) {
    INFO(file);
    CHECK(file.filename() != "ran");
    CHECK((!has_text(file.string(), "escaped") || is_inside(file, subject.path("a/b/results")) ||
           is_inside(file, subject.path("a/b/worktrees"))));
    CHECK_FALSE(has_text(read_file(file), "not-for-children"));
  }

  subject.describe();
  subject.write("faster.patch", "--- /dev/null\n+++ b/../../outside\n@@ -0,0 +1 @@\n+x\n");
  CHECK(subject.call("run").code == 1);
  CHECK(subject.call("plan", {"--set", "upstream.ref=--upload-pack=touch"}).code == 1);
}

}  // namespace ablab::test
