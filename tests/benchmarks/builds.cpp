// What the builds of an experiment cost, against one cold build of all tiers by hand.
#include <fmt/format.h>

#include "base/units.hpp"
#include "benchmarks/benchmarks.hpp"

namespace ablab::test {
namespace {

struct Cost {
  /// From ablab's start to its first launch.
  double seconds = 0;
  /// Of ablab itself, without its children.
  double peak_bytes = 0;
  std::string compilations;
  Reply reply;
};

Cost run_until_measured(const Sandbox& box, const Strings& words) {
  // The shell becomes ablab, which gives ablab's process id.
  Strings all{"sh",
              "-c",
              R"(echo $$ >&2; exec "$@")",
              "sh",
              ABLAB_PROGRAM,
              "run",
              "--format=json",
              "--workdir",
              box.path().string(),
              "--set",
              "measure.budget=1ms"};
  append(all, words);
  Cost cost;
  std::string id;
  const double start_s = now_s();
  const ProcessResult finished =
      run(box.command(all, fs::current_path().string()), [&](Stream stream, std::string_view line) {
        if (stream == Stream::out) {
          return;
        }
        id = id.empty() ? line : id;
        if (line.starts_with("compiled ")) {
          cost.compilations += fmt::format("; {}", line);
        }
        if (line.starts_with("measuring ") && cost.seconds == 0) {
          cost.seconds = now_s() - start_s;
          cost.peak_bytes =
              1024 *
              std::stod(search(read_file("/proc/" + id + "/status"), R"(VmHWM:\s*(\d+))").at(1));
        }
      });
  cost.reply = {0, finished.out, finished.err};
  return cost;
}

double build_by_hand(const Sandbox& box, const Json& result) {
  const Json& baseline = result.at("arms").at(0);
  const std::string source =
      fmt::format("worktrees/{}-{}", slug(result.at("name").get<std::string>()),
                  slug(baseline.at("name").get<std::string>()));
  Strings configure{"cmake", "-S", source, "-B", "by-hand", "-G", "Ninja"};
  for (const auto& [name, value] : baseline.at("cmake").get<std::map<std::string, std::string>>()) {
    configure.push_back(fmt::format("-D{}={}", name, value));
  }
  const double start_s = now_s();
  for (const Strings& step : {configure, Strings{"ninja", "-C", "by-hand", "llama-bench"}}) {
    if (const Reply reply = box.run_program(step); reply.code != 0) {
      throw std::runtime_error(reply.out + reply.err);
    }
  }
  return now_s() - start_s;
}

}  // namespace

void benchmark_builds(const Strings& words, const std::string& other_change) {
  const Sandbox box;
  Strings other = words;
  append(other, {"--set", other_change});
  const std::vector<std::pair<std::string, Cost>> costs{
      {"cold, both arms", run_until_measured(box, words)},
      {"the same again", run_until_measured(box, words)},
      {"another change", run_until_measured(box, other)}};
  const double by_hand_s = build_by_hand(box, costs.back().second.reply.json());
  fmt::print("one cold build of all tiers: {:.0f} s\n", by_hand_s);
  for (const auto& [name, cost] : costs) {
    fmt::print("{}: {:.1f} s to the first launch, ratio {:.3f}, peak {:.0f} MiB{}\n", name,
               cost.seconds, cost.seconds / by_hand_s, cost.peak_bytes / k_mebibyte,
               cost.compilations);
    const Json result = cost.reply.json();
    for (const Json& time : result.at("stage_times")) {
      fmt::print("  {} {:.1f} s\n", time.at("stage").get<std::string>(),
                 time.at("seconds").get<double>());
    }
  }
}

}  // namespace ablab::test
