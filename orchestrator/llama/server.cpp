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

/// Chats and plain completions count their tokens under different names.
void read_counts(const Json& event, Completion& completion) {
  if (event.value("truncated", false)) {
    throw BadOutput("the context is too small for the workload. Raise -c");
  }
  size_t whole_prompt = optional_field<size_t>(event, "tokens_evaluated");
  if (const Json usage = event.value("usage", Json()); usage.is_object()) {
    whole_prompt = required_field<size_t>(usage, "prompt_tokens");
    completion.generated_tokens = required_field<size_t>(usage, "completion_tokens");
    completion.prompt_tokens = completion.prompt_s > 0 ? completion.prompt_tokens : whole_prompt;
  }
  if (const Json timings = event.value("timings", Json()); timings.is_object()) {
    completion.prompt_tokens = required_field<size_t>(timings, "prompt_n");
    completion.prompt_s = timings.at("prompt_ms").get<double>() / 1000;
    completion.generated_tokens = required_field<size_t>(timings, "predicted_n");
    completion.generation_s = timings.at("predicted_ms").get<double>() / 1000;
    completion.drafted = optional_field<size_t>(timings, "draft_n");
    completion.accepted = optional_field<size_t>(timings, "draft_n_accepted");
    completion.cached_tokens = std::max(optional_field<int>(timings, "cache_n"), 0);
  }
  // An older server does not report cached tokens, so infer them from the prompt's length.
  completion.cached_tokens = std::max(
      completion.cached_tokens, whole_prompt - std::min(whole_prompt, completion.prompt_tokens));
}

Completion read_events(const HttpReply& reply, const std::string& path) {
  Completion completion{.first_token_s = reply.first_event_s, .elapsed_s = reply.elapsed_s};
  for (const Strings& line : search_all(reply.body, R"(^(data|error): (\{.*)$)")) {
    const Json event = parse_object(line[2], path);
    if (line[1] == "error" || event.contains("error")) {
      throw BadOutput("the request failed: " + printable(line[2].substr(0, 300)));
    }
    if (event.value("stop", true)) {
      read_counts(event, completion);
    }
    // A chat's events have no "stop", and a completion's last event repeats all its tokens.
    if (!event.value("stop", false)) {
      append(completion.tokens, optional_field<std::vector<int>>(event, "tokens"));
    }
  }
  if (completion.generated_tokens == 0) {
    throw BadOutput("its reply ends before the timings");
  }
  if (completion.accepted > completion.drafted) {
    throw BadOutput(fmt::format("it counts {} accepted tokens of {} drafted", completion.accepted,
                                completion.drafted));
  }
  return completion;
}

}  // namespace

std::string with_fields(const std::string& request, const Options& fields) {
  Json json = Json::parse(request);
  for (const auto& [name, value] : fields) {
    json[name] = Json::accept(value) ? Json::parse(value) : Json(value);
  }
  return dump(json);
}

Server::Server(const Command& command, Endpoint endpoint)
    : m_endpoint(std::move(endpoint)), m_timeout_s(command.timeout_s), m_child(command, {}) {}

bool Server::keep_waiting() {
  m_alive = m_child.poll(0);
  m_child.drain();
  return m_alive && now_s() < m_start_s + m_timeout_s;
}

void Server::wait_until_healthy(double limit_s) {
  const auto in_time = [&] { return keep_waiting() && now_s() < m_start_s + limit_s; };
  while (in_time()) {
    if (const auto replies = exchange({m_child,
                                       m_endpoint.port,
                                       m_endpoint.prefix + "/health",
                                       {""},
                                       in_time,
                                       m_endpoint.api_key});
        !replies.empty() && replies[0].status == 200) {
      return;
    }
    sleep_s(0.01);
  }
  // A timeout can also kill the server, so use the clock to tell a timeout from a crash.
  throw BadOutput(now_s() >= m_start_s + limit_s
                      ? fmt::format("it was not healthy after {}; raise bench.startup if its model "
                                    "loads slowly",
                                    format_duration(limit_s))
                      : "it never got healthy");
}

std::vector<HttpReply> Server::send(const std::string& path, const Strings& bodies) {
  std::vector<HttpReply> replies =
      exchange({m_child, m_endpoint.port, m_endpoint.prefix + path, bodies,
                [this] { return keep_waiting(); }, m_endpoint.api_key});
  if (replies.empty()) {
    // A dying server drops its connections before it exits, so wait a moment for it to exit.
    for (const double until_s = now_s() + 1; keep_waiting() && now_s() < until_s;) {
      sleep_s(0.01);
    }
    throw BadOutput(path + " got no whole answer");
  }
  for (const HttpReply& reply : replies) {
    if (reply.status != 200) {
      throw BadOutput(fmt::format("{} answered {}: {}", path, reply.status,
                                  printable(reply.body.substr(0, 300))));
    }
  }
  return replies;
}

std::string Server::call(const std::string& path, const std::string& body) {
  return send(path, {body})[0].body;
}

Completion Server::stream(const std::string& path, const Strings& bodies) {
  Completion all;
  for (const HttpReply& reply : send(path, bodies)) {
    try {
      const Completion one = read_events(reply, path);
      for (const auto count :
           {&Completion::prompt_tokens, &Completion::cached_tokens, &Completion::generated_tokens,
            &Completion::drafted, &Completion::accepted}) {
        all.*count += one.*count;
      }
      for (const auto time : {&Completion::prompt_s, &Completion::generation_s,
                              &Completion::first_token_s, &Completion::elapsed_s}) {
        all.*time = std::max(all.*time, one.*time);
      }
      // Keep the tokens only for a single client. With several, the tokens vary from run to run.
      all.tokens = bodies.size() == 1 ? one.tokens : all.tokens;
    } catch (const Json::exception& error) {
      throw BadOutput(fmt::format("its reply is not llama-server's: {}", error.what()));
    }
  }
  return all;
}

std::string Server::identify(const std::string& model) {
  const Json properties = parse_object(call("/props"), "/props");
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
  // Apply the chat template separately, because only /completion returns token ids.
  const Json reply =
      parse_object(call("/apply-template", dump({{"messages", messages}})), "/apply-template");
  if (!reply.value("prompt", Json()).is_string()) {
    throw BadOutput("/apply-template gave no prompt");
  }
  return reply.at("prompt");
}

Completion Server::complete(const Workload& workload, const std::string& prefix,
                            const Options& fields) {
  const double start_s = now_s();
  const Json request{{"prompt", prompt_of(workload, prefix)},
                     {"n_predict", workload.tokens},
                     {"temperature", 0},
                     {"seed", 1},
                     {"ignore_eos", true},
                     {"cache_prompt", false},
                     {"stream", true},
                     {"return_tokens", true}};
  // The time to the first token includes applying the template, as a chat user waits for that too.
  const double template_s = now_s() - start_s;
  Completion completion =
      stream("/completion", Strings(workload.clients, with_fields(dump(request), fields)));
  completion.first_token_s += template_s;
  if (completion.cached_tokens > 0) {
    throw BadOutput(
        "the prompt was a cache hit although cache_prompt is off, so its speed means nothing");
  }
  if (completion.prompt_tokens == 0 || completion.generated_tokens < 2 ||
      completion.prompt_s <= 0 || completion.generation_s <= 0) {
    throw BadOutput("its timings show too few tokens, or no time");
  }
  return completion;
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
