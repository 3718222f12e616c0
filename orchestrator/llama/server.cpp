#include "llama/server.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/units.hpp"

namespace ablab::llama {
namespace {

Json parse_object(const std::string& text, const std::string& path) {
  Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) {
    throw BadOutput(fmt::format("{} did not answer with a JSON object: {}", path,
                                printable(text.substr(0, 200))));
  }
  return json;
}

void read_last_event(const Json& event, Completion& completion) {
  const Json& timings = event.at("timings");
  completion.prompt_tokens = required_field<size_t>(timings, "prompt_n");
  completion.prompt_s = timings.at("prompt_ms").get<double>() / 1000;
  completion.generated_tokens = required_field<size_t>(timings, "predicted_n");
  completion.generation_s = timings.at("predicted_ms").get<double>() / 1000;
  completion.drafted = optional_field<size_t>(timings, "draft_n");
  completion.accepted = optional_field<size_t>(timings, "draft_n_accepted");
  if (event.value("truncated", false)) {
    throw BadOutput("the context is too small for the workload. Raise -c in bench.args");
  }
  // An older server does not count what it had cached.
  if (optional_field<int>(timings, "cache_n") > 0 ||
      completion.prompt_tokens < optional_field<size_t>(event, "tokens_evaluated")) {
    throw BadOutput(
        "the prompt was a cache hit although cache_prompt is off, so its speed means nothing");
  }
  if (completion.accepted > completion.drafted) {
    throw BadOutput(fmt::format("it counts {} accepted tokens of {} drafted", completion.accepted,
                                completion.drafted));
  }
  if (completion.prompt_tokens == 0 || completion.generated_tokens < 2 ||
      completion.prompt_s <= 0 || completion.generation_s <= 0) {
    throw BadOutput("its timings show too few tokens, or no time");
  }
}

void read_events(const std::string& stream, Completion& completion) {
  for (const Strings& line : search_all(stream, R"(^(data|error): (\{.*)$)")) {
    const Json event = parse_object(line[2], "/completion");
    if (line[1] == "error" || event.contains("error")) {
      throw BadOutput("the request failed: " + printable(line[2].substr(0, 300)));
    }
    if (event.value("stop", false)) {
      read_last_event(event, completion);
      return;
    }
    append(completion.tokens, optional_field<std::vector<int>>(event, "tokens"));
  }
  throw BadOutput("its reply ends before the timings");
}

}  // namespace

Server::Server(const Command& command, int port)
    : m_port(port), m_timeout_s(command.timeout_s), m_child(command, {}) {}

bool Server::keep_waiting() {
  m_alive = m_child.poll(0);
  m_child.drain();
  return m_alive && now_s() < m_start_s + m_timeout_s;
}

void Server::wait_until_healthy(double limit_s) {
  const auto in_time = [&] { return keep_waiting() && now_s() < m_start_s + limit_s; };
  while (in_time()) {
    if (const auto reply = exchange({m_child, m_port, "/health", "", in_time, {}});
        reply && reply->status == 200) {
      return;
    }
    sleep_s(0.01);
  }
  // Giving a request up can end a server, so its death does not say that time was left.
  throw BadOutput(now_s() >= m_start_s + limit_s
                      ? fmt::format("it was not healthy after {}; raise bench.startup if its model "
                                    "loads slowly",
                                    format_duration(limit_s))
                      : "it never got healthy");
}

std::string Server::call(const std::string& path, const std::string& body,
                         const BodyHandler& on_body) {
  const auto reply =
      exchange({m_child, m_port, path, body, [this] { return keep_waiting(); }, on_body});
  if (!reply) {
    // A dying server drops its connections before it can be seen to have died.
    for (const double until_s = now_s() + 1; keep_waiting() && now_s() < until_s;) {
      sleep_s(0.01);
    }
    throw BadOutput(path + " got no whole answer");
  }
  if (reply->status != 200) {
    throw BadOutput(fmt::format("{} answered {}: {}", path, reply->status,
                                printable(reply->body.substr(0, 300))));
  }
  return reply->body;
}

std::string Server::identify(const std::string& model) {
  const Json properties = parse_object(call("/props", ""), "/props");
  const Json served = properties.value("model_path", Json());
  if (served != model) {
    throw Refusal(
        fmt::format("the server should serve {}, but says that it serves {}. Look for an "
                    "argument or variable that names another model.",
                    model, trim(dump(served))));
  }
  return trim(dump(properties.value("build_info", Json())));
}

std::string Server::prompt_of(const Workload& workload, const std::string& prefix) {
  if (workload.messages.empty()) {
    return prefix + workload.prompt;
  }
  Json messages;
  for (const Message& message : workload.messages) {
    messages.push_back(
        {{"role", message.role}, {"content", (messages.empty() ? prefix : "") + message.content}});
  }
  // Only /completion gives the tokens.
  return parse_object(call("/apply-template", dump({{"messages", messages}})), "/apply-template")
      .at("prompt");
}

Completion Server::complete(const Workload& workload, const std::string& prefix,
                            const Options& fields) {
  try {
    const double start_s = now_s();
    const std::string prompt = prompt_of(workload, prefix);
    // Somebody who chats waits for the template too.
    const double template_s = now_s() - start_s;
    Json request{{"prompt", prompt}, {"n_predict", workload.tokens}, {"temperature", 0},
                 {"seed", 1},        {"ignore_eos", true},           {"cache_prompt", false},
                 {"stream", true},   {"return_tokens", true}};
    for (const auto& [name, value] : fields) {
      request[name] = Json::accept(value) ? Json::parse(value) : Json(value);
    }
    Completion completion;
    read_events(call("/completion", dump(request),
                     [&](const std::string& body, double elapsed_s) {
                       if (completion.first_token_s == 0 && has_text(body, "data: ")) {
                         completion.first_token_s = template_s + elapsed_s;
                       }
                     }),
                completion);
    return completion;
  } catch (const Json::exception& error) {
    throw BadOutput(fmt::format("its reply is not llama-server's: {}", error.what()));
  }
}

void Server::pause() {
  m_child.pause();
  m_paused_s = now_s();
}

void Server::resume() {
  if (const auto paused_s = std::exchange(m_paused_s, std::nullopt)) {
    m_start_s += now_s() - *paused_s;
    m_child.resume();
  }
}

ProcessResult Server::stop(const std::string& complaint) {
  resume();
  const bool was_well = keep_waiting();
  ProcessResult finished = m_child.finish();
  finished.wall_s = now_s() - m_start_s;
  if (was_well) {
    finished.timed_out = false;
    finished.failure = complaint;
  } else {
    finished.failure = fmt::format("{}{}{}", m_alive ? "" : "the server died with ",
                                   finished.ok() ? "exit status 0" : finished.failure,
                                   complaint.empty() ? "" : ", and " + complaint);
  }
  return finished;
}

}  // namespace ablab::llama
