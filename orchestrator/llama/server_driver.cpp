#include "llama/server_driver.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "exec/http.hpp"
#include "llama/llama_driver.hpp"
#include "llama/server.hpp"

namespace ablab::llama {
namespace {

/// Not the workload itself, which a drafter would remember.
const Workload k_warm_up{.prompt = "Count: zero one two three four five six seven eight nine",
                         .tokens = 4};

/// A server's own default is the model's whole context, which can take gigabytes. A token is at
/// least a byte.
size_t context_for(const Workload& workload) {
  constexpr size_t k_room = 256;
  size_t tokens = workload.prompt.size() + workload.tokens + k_room;
  for (const Message& message : workload.messages) {
    tokens += message.content.size() + k_room;
  }
  return (tokens / k_room + 1) * k_room;
}

const std::string& word_after(const Command& command, const std::string& flag) {
  return *std::next(std::ranges::find(command.argv, flag));
}

/// Each launch is a fresh server with one timed request, as a drafter keeps state between requests.
class ServerDriver : public LlamaDriver {
public:
  explicit ServerDriver(const Bench& bench) : LlamaDriver(bench), m_spec(bench.experiment.bench) {}

  std::vector<Cell> cells(const std::string& tier) const override {
    Strings names;
    std::ranges::transform(m_spec.workloads, std::back_inserter(names), &Workload::name);
    return cross(tier, names);
  }

  std::vector<Metric> metrics() const override { return m_spec.metrics; }

  std::string why_no_turns() const override { return "a server times itself"; }

  Command stage(const Cell& cell, size_t arm, const PairPlan& /*step*/,
                const fs::path& folder) override {
    Strings argv{"--host", "127.0.0.1", "-np",
                 "1",      "-c",        std::to_string(context_for(workload_of(cell)))};
    // Of the versions that have named levels, the later ones by default leave out where the layers
    // went.
    if (has_device(arm) && has_text(help(arm), "3: info")) {
      append(argv, {"-lv", "4"});
    }
    return command_for(cell, arm, argv, folder);
  }

  ProcessResult launch(const Cell& cell, size_t arm, const PairPlan& step,
                       Command& command) override {
    const int port = free_port();
    append(command.argv, {"--port", std::to_string(port)});
    Server server(command, port);
    Random random = step.random;
    const auto unique_prefix = [&] { return fmt::format("{:08x}\n", random.next() >> 32U); };
    try {
      server.wait_until_healthy(m_spec.startup_s);
      expect_build(arm, server.identify(word_after(command, "-m")));
      server.complete(k_warm_up, unique_prefix(), {});
      m_completions[arm] = server.complete(workload_of(cell), unique_prefix(), m_spec.request);
      expect_build(arm, server.identify(word_after(command, "-m")));
    } catch (const BadOutput& error) {
      return server.stop(error.what());
    }
    return server.stop("");
  }

  Launch read(const Cell& cell, size_t arm, const PairPlan& /*step*/, const TimedLaunch& timed,
              const fs::path& folder) override {
    verify(cell, arm, folder, timed.finished);
    const Completion& reply = m_completions.at(arm);
    const std::map<std::string, double> values{
        {"generation", static_cast<double>(reply.generated_tokens) / reply.generation_s},
        {"prompt", static_cast<double>(reply.prompt_tokens) / reply.prompt_s},
        {"first_token", 1000 * reply.first_token_s}};
    Launch launch{.repetitions_s = {reply.prompt_s + reply.generation_s},
                  .work = count_of(reply.prompt_tokens, "prompt token"),
                  .drafted = reply.drafted,
                  .accepted = reply.accepted};
    for (const Metric& metric : m_spec.metrics) {
      launch.values.push_back(values.at(metric.name));
    }
    if (request_field("ignore_eos") != "false") {
      launch.work += fmt::format(" and {} generated", reply.generated_tokens);
    }
    if (parse_number(request_field("temperature")).value_or(0) <= 0) {
      launch.tokens = reply.tokens;
    }
    return launch;
  }

private:
  const Workload& workload_of(const Cell& cell) const {
    return *std::ranges::find(m_spec.workloads, cell.test, &Workload::name);
  }

  std::string request_field(const std::string& name) const {
    return m_spec.request.contains(name) ? m_spec.request.at(name) : "";
  }

  void expect_build(size_t arm, const std::string& build) {
    if (const std::string& first = m_builds.try_emplace(arm, build).first->second; first != build) {
      throw Refusal(
          fmt::format("the server of '{}' was build {}, and is now {}. Leave its files "
                      "alone while it is measured.",
                      bench().arms[arm].spec.name, first, build));
    }
  }

  const BenchSpec& m_spec;
  /// By arm: its latest reply, and the build that it first reported.
  std::map<size_t, Completion> m_completions;
  std::map<size_t, std::string> m_builds;
};

}  // namespace

std::unique_ptr<Driver> make_server_driver(const Bench& bench) {
  return std::make_unique<ServerDriver>(bench);
}

}  // namespace ablab::llama
