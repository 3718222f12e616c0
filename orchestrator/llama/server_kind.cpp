#include "llama/server_kind.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "exec/http.hpp"
#include "llama/programs.hpp"
#include "llama/server_keys.hpp"

namespace ablab::llama {
namespace {

/// The warm-up is not the workload itself, which a drafter would remember.
const Workload k_warm_up{.prompt = "Count: zero one two three four five six seven eight nine",
                         .tokens = 4};

/// A server's own default is the model's whole context, which can take gigabytes. A token is at
/// least a byte.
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
  Server server(command, port);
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
      :  // From b9151 a server hides ggml's lines below level 4, which until then is for debugging.
        Programs(setup, {{"-v", "--list-devices"}, {{}, {"-lv", "4"}}, start_and_stop}),
        m_settings(settings_of<ServerSettings>(setup.experiment.bench)) {
    set_cells(model_cells(setup.experiment), "a server times itself");
    m_findings.output_remark = "tokens are compared only at temperature 0";
  }

  Trial make_trial(const TrialRequest& request) override {
    Strings arguments{"--host", "127.0.0.1", "-np", "1"};
    append(arguments, {"-c", std::to_string(context_for(workload_of(request.cell)))});
    const auto reply = std::make_shared<Completion>();
    return {.command = command_for(request, arguments),
            .read =
                [this, request, reply](const TimedLaunch& timed, Warnings& /*warnings*/) {
                  verify(request, timed.finished);
                  return read(*reply);
                },
            .launch = [this, request,
                       reply](Command& command) { return serve(request, command, *reply); }};
  }

private:
  ProcessResult serve(const TrialRequest& request, Command& command, Completion& reply) {
    const int port = free_port();
    append(command.argv, {"--port", std::to_string(port)});
    Server server(command, port);
    Random random = request.plan.random;
    const auto unique_prefix = [&] { return fmt::format("{:08x}\n", random.next() >> 32U); };
    try {
      server.wait_until_healthy(m_settings.startup_s);
      refuse_other_build(request.arm, server.identify(word_after(command, "-m")));
      server.complete(k_warm_up, unique_prefix(), {});
      reply = server.complete(workload_of(request.cell), unique_prefix(), m_settings.request);
      refuse_other_build(request.arm, server.identify(word_after(command, "-m")));
    } catch (const BadOutput& error) {
      return server.stop(error.what());
    }
    return server.stop("");
  }

  Launch read(const Completion& reply) const {
    const std::map<std::string, double> values{
        {"generation", static_cast<double>(reply.generated_tokens) / reply.generation_s},
        {"prompt", static_cast<double>(reply.prompt_tokens) / reply.prompt_s},
        {"first_token", 1000 * reply.first_token_s}};
    Launch launch{.repetitions_s = {reply.prompt_s + reply.generation_s},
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

  const Workload& workload_of(const Cell& cell) const {
    return *std::ranges::find(m_settings.workloads, cell.test, &Workload::name);
  }

  std::string request_field(const std::string& name) const {
    return m_settings.request.contains(name) ? m_settings.request.at(name) : "";
  }

  void refuse_other_build(size_t arm, const std::string& build) {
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
};

}  // namespace

BenchmarkKind server_kind() {
  return {server_syntax(), model_cells, prepare_as<LlamaServer>};
}

}  // namespace ablab::llama
