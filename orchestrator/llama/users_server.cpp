#include "llama/users_server.hpp"

#include <fmt/format.h>

#include <set>

#include "llama/flags.hpp"
#include "llama/placement.hpp"
#include "llama/programs.hpp"
#include "llama/visit.hpp"

namespace ablab::llama {
namespace {

/// Assumed when the user's command line sets no slot count or context size. llama-server defaults
/// to 4 slots in 2026 versions, and to a context of 4096 tokens in earlier ones.
constexpr size_t k_usual_slots = 4;
constexpr size_t k_old_default_context = 4096;
constexpr size_t k_max_long_prompt_tokens = 4096;
constexpr size_t k_max_slots = 256;

/// The value of a flag, or else of the equivalent environment variable.
std::string setting_of(const BenchSpec& bench, const std::string& flags,
                       const std::string& variable) {
  std::string value = value_of(bench.args, flags);
  if (!value.empty()) {
    return value;
  }
  return bench.env.contains(variable) ? bench.env.at(variable)
                                      : environment_value(variable).value_or("");
}

/// The sizes come from the line and not from the server, so that all builds do the same work.
VisitPlan plan_visits(const BenchSpec& bench) {
  const auto count = [&](const char* flags, const char* variable, size_t usual) {
    const Strings number = search(setting_of(bench, flags, variable), R"(\A[1-9]\d{0,8}\z)");
    return number.empty() ? usual : std::stoul(number[0]);
  };
  const size_t slots = count("-np|--parallel", "LLAMA_ARG_N_PARALLEL", 0);
  const size_t context = count("-c|--ctx-size", "LLAMA_ARG_CTX_SIZE", k_old_default_context);
  return {settings_of<ServerSettings>(bench),
          slots == 0 ? k_usual_slots : std::min(slots, k_max_slots),
          std::min(context / std::max<size_t>(slots, 1) / 2, k_max_long_prompt_tokens)};
}

Endpoint endpoint_of(const BenchSpec& bench) {
  const std::string file = setting_of(bench, "--api-key-file", "LLAMA_ARG_API_KEY_FILE");
  const Strings key = search(
      setting_of(bench, "--api-key", "LLAMA_API_KEY") + "\n" + try_read_file(file).value_or(""),
      R"(^[^#,\s][^,\r\n]*)");
  return {free_port(), setting_of(bench, "--api-prefix", "LLAMA_ARG_API_PREFIX"),
          key.empty() ? "" : key[0]};
}

/// Whether the folder may hold ggml libraries. A server started there would load them as backends.
bool holds_backends(const fs::path& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(fs::directory_iterator(folder, unreadable),
                             [](const auto& entry) {
                               return entry.path().filename().string().starts_with("libggml");
                             }) ||
         unreadable;
}

class UsersServer : public Programs {
public:
  explicit UsersServer(const BenchmarkSetup& setup)
      : Programs(setup, {{"--list-devices"}}), m_plan(plan_visits(setup.experiment.bench)) {
    // Run one server at a time, as a second one would silently put fewer layers on the GPU.
    set_cells(users_server_cells(setup.experiment), "two copies of the model may not fit");
    m_findings.cells[0].first_repetition = FirstRepetition::warm;
    m_findings.metrics = metrics_of(m_plan);
    m_findings.output_remark = "your own sampling chooses the tokens";
  }

  Trial make_trial(const TrialRequest& request) override {
    return {.command = command_for(request, {}),
            .read =
                [this, request](const TimedLaunch& timed, Warnings& /*warnings*/) {
                  verify(request, timed.finished);
                  const std::string log = timed.finished.out + timed.finished.err;
                  if (!has_text(log, " buffer size = ") && has_text(log, "verbosity = 3")) {
                    m_quiet_arms.insert(request.arm);
                  }
                  Launch launch = m_launches.at(request.arm);
                  launch.placement.merge(read_placement(log));
                  return launch;
                },
            .launch = [this, request](Command& command) { return serve(request, command); }};
  }

private:
  ProcessResult serve(const TrialRequest& request, Command& command) {
    const Endpoint endpoint = endpoint_of(m_setup.experiment.bench);
    append(command.argv, {"--host", "127.0.0.1", "--port", std::to_string(endpoint.port)});
    // Since release b9151, the server logs where its layers went only at verbosity 4. Older servers
    // print debug output at that level, so raise it only for arms that logged too little.
    const Strings verbosity = search(arms()[request.arm].help, R"(LLAMA_\w*LOG_VERBOSITY)");
    if (m_quiet_arms.contains(request.arm) && !verbosity.empty()) {
      command.environment.try_emplace(verbosity[0], "4");
    }
    if (!command.sandbox && !holds_backends(m_setup.experiment.folder)) {
      // Run in the user's folder, since files such as presets may contain relative paths.
      command.folder = m_setup.experiment.folder;
    }
    Server server(command, endpoint);
    try {
      server.wait_until_healthy(m_plan.settings.startup_s);
      m_launches[request.arm] = visit(server, m_plan, request.plan.random);
    } catch (const BadOutput& error) {
      return server.stop(error.what());
    }
    return server.stop("");
  }

  VisitPlan m_plan;
  /// By arm, the results of its latest launch.
  std::map<size_t, Launch> m_launches;
  std::set<size_t> m_quiet_arms;
};

}  // namespace

std::vector<Cell> users_server_cells(const Experiment& experiment) {
  const BenchSpec& bench = experiment.bench;
  return {{.model = bench.models.empty() ? "" : model_name(bench.models, 0), .test = bench.kind}};
}

std::unique_ptr<PreparedBenchmark> prepare_users_server(const BenchmarkSetup& setup) {
  return prepare_as<UsersServer>(setup);
}

}  // namespace ablab::llama
