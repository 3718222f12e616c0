#include "llama/server_kind.hpp"

#include <fmt/format.h>

#include <deque>

#include "base/units.hpp"
#include "exec/http.hpp"
#include "llama/placement.hpp"
#include "llama/programs.hpp"
#include "llama/server_keys.hpp"
#include "llama/users_server.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

/// Warm up on unrelated text, or speculative decoding could reuse it to speed up the timed request.
const Workload k_warm_up{.prompt = "Count: zero one two three four five six seven eight nine",
                         .tokens = 4};

constexpr size_t k_max_requests = 8;

/// Returns a context size that surely holds the workload, as a token is at least one byte. The
/// server's default is the model's whole context, which can take gigabytes.
size_t context_for(const Workload& workload) {
  constexpr size_t k_spare_tokens = 256;
  size_t tokens = workload.prompt.size() + workload.tokens + k_spare_tokens;
  for (const Message& message : workload.messages) {
    tokens += message.content.size() + k_spare_tokens;
  }
  return (tokens / k_spare_tokens + 1) * k_spare_tokens;
}

const std::string& word_after(const Command& command, const std::string& flag) {
  return *std::next(std::ranges::find(command.argv, flag));
}

ProcessResult start_and_stop(Command& command) {
  const int port = free_port();
  append(command.argv, {"--host", "127.0.0.1", "--port", std::to_string(port), "-c", "256"});
  Server server(command, {port});
  try {
    server.wait_until_healthy(command.timeout_s);
  } catch (const BadOutput& error) {
    return server.stop(error.what());
  }
  return server.stop("");
}

class LlamaServer : public Programs {
public:
  explicit LlamaServer(const BenchmarkSetup& setup)
      :  // From b9151, ggml's log needs -lv 4. In older servers, that level means debug output.
        Programs(setup, {{"-v", "--list-devices"}, {{}, {"-lv", "4"}}, start_and_stop}),
        m_settings(settings_of<ServerSettings>(setup.experiment.bench)) {
    // If the server may pick a GPU by itself, run one at a time: a second might get fewer layers.
    set_cells(model_cells(setup.experiment), sees_unnamed_gpu() ? k_unnamed_gpu : "");
    for (Cell& cell : m_findings.cells) {
      cell.has_lockstep = true;
    }
    m_findings.output_remark = "tokens are compared only at temperature 0";
  }

  Trial make_trial(const TrialRequest& request) override {
    const Workload& workload = workload_of(request.cell);
    const Strings arguments{"--host", "127.0.0.1",
                            "-np",    std::to_string(workload.clients),
                            "-c",     std::to_string(context_for(workload) * workload.clients)};
    return {.command = command_for(request, arguments),
            .read =
                [this, request](const TimedLaunch& timed, Warnings& /*warnings*/) {
                  verify(request, timed.finished);
                  Launch launch = read(m_replies.at(request.arm));
                  launch.no_turns = why_devices_are_too_small(request.plan, timed.finished);
                  launch.placement = read_placement(timed.finished.out + timed.finished.err);
                  return launch;
                },
            .launch =
                [this, request](Command& command) {
                  return serve(request.cell, request.plan, {{request.arm, &command}})[0].finished;
                }};
  }

  std::vector<TimedLaunch> run_in_lockstep(const Cell& cell, const PairPlan& plan,
                                           const std::vector<TimeSlicedCommand>& sliced) override {
    std::vector<Command> commands = transformed(sliced, &TimeSlicedCommand::command);
    std::vector<ArmCommand> arms;
    for (size_t position = 0; position < commands.size(); ++position) {
      arms.push_back({plan.order[position], &commands[position]});
    }
    return serve(cell, plan, arms);
  }

private:
  struct ArmCommand {
    size_t arm;
    Command* command;
  };

  /// Starts each arm's server, and sends the same requests to one after the other.
  std::vector<TimedLaunch> serve(const Cell& cell, const PairPlan& plan,
                                 const std::vector<ArmCommand>& arms) {
    Random random = plan.random;
    const auto unique_prefix = [&] { return fmt::format("{:08x}\n", random.next() >> 32U); };
    std::deque<Server> servers;
    std::vector<TimedLaunch> launches(arms.size());
    size_t position = 0;
    const auto complete = [&](const Workload& workload, const std::string& prefix,
                              const Options& fields) {
      Server& server = servers[position];
      server.resume();
      Completion reply = server.complete(workload, prefix, fields);
      refuse_other_build(arms[position], server);
      server.pause();
      return reply;
    };
    try {
      const double start_s = now_s();
      for (const std::string prefix = unique_prefix(); position < arms.size(); ++position) {
        Command& command = *arms[position].command;
        const int port = free_port();
        append(command.argv, {"--port", std::to_string(port)});
        servers.emplace_back(command, Endpoint{port}).wait_until_healthy(m_settings.startup_s);
        refuse_other_build(arms[position], servers.back());
        complete(k_warm_up, prefix, {});
        m_replies[arms[position].arm].clear();
      }
      // Spend as much time on requests as it took to start the servers.
      const double end_s = 2 * now_s() - start_s;
      const size_t max_rounds = plan.kind == PairKind::lockstep ? k_max_requests : 1;
      for (size_t round = 0;
           round == 0 || (round < max_rounds && !m_has_drafter && now_s() < end_s); ++round) {
        const std::string prefix = unique_prefix();
        for (size_t turn = 0; turn < arms.size(); ++turn) {
          position = (turn + round) % arms.size();
          const Completion reply = complete(workload_of(cell), prefix, m_settings.request);
          m_has_drafter |= reply.drafted > 0;
          m_replies[arms[position].arm].push_back(reply);
        }
      }
    } catch (const BadOutput& error) {
      launches[position].finished = servers[position].stop(error.what());
      return launches;
    }
    for (position = 0; position < arms.size(); ++position) {
      launches[position].finished = servers[position].stop("");
    }
    return launches;
  }

  Launch read(std::span<const Completion> replies) const {
    // Speculative decoding learns from earlier replies, so count only the first reply if it is on.
    replies = m_has_drafter ? replies.first(1) : replies;
    const auto total = [&](auto field) {
      return sum(transformed(
          replies, [&](const Completion& one) { return static_cast<double>(one.*field); }));
    };
    const std::map<std::string, double> values{
        {"generation", total(&Completion::generated_tokens) / total(&Completion::generation_s)},
        {"prompt", total(&Completion::prompt_tokens) / total(&Completion::prompt_s)},
        {"first_token",
         1000 * total(&Completion::first_token_s) / static_cast<double>(replies.size())}};
    const Completion& reply = replies[0];
    Launch launch{
        .repetitions_s = transformed(
            replies, [](const Completion& one) { return one.prompt_s + one.generation_s; }),
        .work = count_of(reply.prompt_tokens, "prompt token"),
        .drafted = reply.drafted,
        .accepted = reply.accepted};
    for (const Metric& metric : findings().metrics) {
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

  bool sees_unnamed_gpu() const {
    const auto tier = std::ranges::find(m_findings.tiers, "", &Tier::skipped);
    return tier != m_findings.tiers.end() && std::ranges::any_of(arms(), [&](const ProbedArm& arm) {
             if (arm.program.wanted_device().is_set() || !has_text(arm.help, "--list-devices")) {
               return false;
             }
             const Devices devices = listed_devices(
                 arm.program.launch(arm.program.in_tier(tier->name), {"--list-devices"}).out);
             return std::ranges::any_of(devices,
                                        [](const Device& one) { return one.id != "BLAS"; });
           });
  }

  const Workload& workload_of(const Cell& cell) const {
    return *std::ranges::find(m_settings.workloads, cell.test, &Workload::name);
  }

  std::string request_field(const std::string& name) const {
    return m_settings.request.contains(name) ? m_settings.request.at(name) : "";
  }

  void refuse_other_build(const ArmCommand& own, Server& server) {
    const size_t arm = own.arm;
    const std::string build = server.identify(word_after(*own.command, "-m"));
    if (const std::string& first = m_builds.try_emplace(arm, build).first->second; first != build) {
      throw Refusal(
          fmt::format("the server of '{}' was build {}, and is now {}. Leave its files "
                      "alone while it is measured.",
                      m_setup.variants[arm].arm.name, first, build));
    }
  }

  ServerSettings m_settings;
  /// By arm, the build that its server first reported.
  std::map<size_t, std::string> m_builds;
  /// By arm, the replies of its latest launch.
  std::map<size_t, std::vector<Completion>> m_replies;
  /// Whether any arm has drafted a token.
  bool m_has_drafter = false;
};

std::unique_ptr<PreparedBenchmark> prepare_server(const BenchmarkSetup& setup) {
  return setup.experiment.bench.line.empty() ? prepare_as<LlamaServer>(setup)
                                             : prepare_users_server(setup);
}

std::vector<Cell> server_cells(const Experiment& experiment) {
  return experiment.bench.line.empty() ? model_cells(experiment) : users_server_cells(experiment);
}

}  // namespace

BenchmarkKind server_kind() {
  return {server_syntax(), server_cells, prepare_server};
}

}  // namespace ablab::llama
