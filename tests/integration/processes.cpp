#include "exec/turns.hpp"
#include "platform/load.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("a child's ending is told exactly") {
  const Sandbox box;
  const auto ending = [&](const std::string& script) {
    Command command = box.command({"sh", "-c", script});
    command.timeout_s = has_text(script, "sleep") ? 0.2 : 60;
    return run(command).failure;
  };
  CHECK(ending("exit 0").empty());
  CHECK(ending("exit 4") == "exit status 4");
  check_mentions(ending("kill -ILL $$"), {"signal 4"});
  check_mentions(ending("sleep 100"), {"timed out"});
  check_mentions(error_of<OperationError>([&] { run(box.command({"no-such-program"})); }),
                 {"no-such-program"});
}

TEST_CASE("endless output keeps its start and its end and a digest of the rest") {
  const Sandbox box;
  const auto print = [&](const std::string& middle) {
    const std::string half = "yes | head -c 10000000; ";
    return run(box.command(
        {"sh", "-c", "echo first; " + half + "echo " + middle + "; " + half + "echo last"}));
  };
  const ProcessResult finished = print("a");
  CHECK(finished.out.size() < 8000000);
  CHECK(finished.out.starts_with("first\n"));
  CHECK(finished.out.ends_with("last\n"));
  CHECK(finished.out_is_cut);
  CHECK((finished.out == print("a").out));
  CHECK((finished.out != print("b").out));
}

TEST_CASE("what a child leaves behind ends with it wherever it hides") {
  const Sandbox box;
  const std::string tag = box.path("left").string();
  const std::string start = GENERATE("", "timeout 600", "setsid -f env -i");
  run(box.command({"sh", "-c", start + R"( "$0" log "$1" x sleep 100000 >/dev/null 2>&1 &
                                          until [ -s "$1" ]; do sleep 0.01; done)",
                   ABLAB_WORKLOAD, tag}));
  CHECK(eventually([&] { return processes_with(tag).empty(); }));
}

TEST_CASE("arms take turns with their forked workers", "[alone]") {
  const Sandbox box;
  // On CPUs of their own and unchecked, the two would write their letters in close alternation.
  std::vector<TimeSlicedCommand> commands;
  for (const char* id : {"a", "b"}) {
    commands.push_back({box.command({ABLAB_WORKLOAD, "fork", "log", "order", id}), 0.01});
  }
  const std::vector<TimedLaunch> launches = take_turns(commands, nullptr, Random(1));

  std::string order = box.read("order");
  CHECK(order.size() == 8000);
  order.erase(std::unique(order.begin(), order.end()), order.end());
  std::vector<Turn> turns = launches[0].timeline.turns;
  append(turns, launches[1].timeline.turns);
  CHECK(order.size() > 2);
  // A write that is under way when its arm is stopped may land in the next turn.
  CHECK(order.size() <= 3 * turns.size());

  std::ranges::sort(turns, {}, &Turn::start_s);
  const auto overlap = [](const Turn& a, const Turn& b) { return a.end_s > b.start_s; };
  CHECK(std::ranges::adjacent_find(turns, overlap) == turns.end());
}

TEST_CASE("turns start only when every arm has reached its first mark", "[alone]") {
  const Sandbox box;
  std::vector<TimeSlicedCommand> commands;
  for (const char* id : {"a", "b"}) {
    commands.push_back(
        {box.command({"sh", "-c",
                      R"("$0" log order $1; echo mark >&2; "$0" spin 50; echo mark >&2)",
                      ABLAB_WORKLOAD, id}),
         0.002});
  }
  const auto launches = take_turns(
      commands, [](std::string_view line) { return line == "mark"; }, Random(1));
  CHECK(box.read("order") == std::string(2000, 'a') + std::string(2000, 'b'));
  CHECK(launches[0].timeline.marks_s.size() == 2);
  CHECK(launches[1].timeline.marks_s.size() == 2);
}

TEST_CASE("another process's load is seen and named", "[alone]") {
  const Sandbox box;
  LoadMeter meter;
  const Child busy(box.command({ABLAB_WORKLOAD, "spin", "400000"}), {});
  CHECK(eventually([&] {
    sleep_s(0.2);
    const Load load = meter.take();
    return load.other_cpus > 0.3 && load.busiest == "ablab_workload";
  }));
}

TEST_CASE("an arm that hangs under turns times out") {
  const Sandbox box;
  TimeSlicedCommand hung{box.command({"sleep", "100"}), 0.01};
  hung.command.timeout_s = 0.1;
  const auto launches = take_turns({{box.command({"true"}), 0.01}, hung}, nullptr, Random(1));
  check_mentions(launches[1].finished.failure, {"timed out"});
}

}  // namespace ablab::test
