#include "llama/visit.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/units.hpp"
#include "llama/placement.hpp"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

/// Take the median of this many rounds, to ignore one stall. No round starts after k_long_round_s.
constexpr size_t k_rounds = 3;
constexpr double k_long_round_s = 20;
constexpr size_t k_chat_tokens = 128;

const Workload k_story{.messages = {{"user", "Tell a very long story about a lighthouse keeper."}}};

std::string logbook(size_t entries) {
  const Strings things = split_words("ferry trawler barge yacht tanker dinghy schooner");
  const Strings weathers = split_words("fog rain sleet sunshine wind");
  std::string text;
  for (size_t day = 1; day <= entries; ++day) {
    text += fmt::format("On day {}, a {} passed in the {}. ", day, things[day % things.size()],
                        weathers[day % weathers.size()]);
  }
  return text;
}

/// Returns tokens per second. Excludes the prompt's time, which would make short replies look slow.
double generation_rate(const Completion& reply) {
  return static_cast<double>(reply.generated_tokens) /
         (reply.elapsed_s - (reply.prompt_s < reply.elapsed_s ? reply.prompt_s : 0));
}

class Visitor {
public:
  Visitor(Server& server, const VisitPlan& plan, Random random)
      : m_server(server), m_plan(plan), m_random(random) {
    choose_model();
  }

  Launch visit() {
    // This warm-up request pages the weights in, and lets a GPU compile its kernels.
    ask({.messages = {{"user", logbook(std::min<size_t>(m_plan.long_prompt_tokens / 64, 8))}},
         .tokens = 8});
    m_launch = {
        .placement = read_server_defaults(try_call(
            m_model.empty() ? "/props" : "/props?model=" + replace_all(m_model, " ", "%20")))};
    std::vector<std::vector<double>> rounds;
    const double start_s = now_s();
    do {
      rounds.push_back(m_plan.settings.workloads.empty() ? usual_round() : own_round());
      m_launch.repetitions_s.push_back(now_s() - start_s - sum(m_launch.repetitions_s));
      // Stop if a repeat would be unfairly fast, due to speculative decoding or a cached prompt.
    } while (rounds.size() < k_rounds && now_s() - start_s < k_long_round_s &&
             m_launch.drafted == 0 && !m_has_sent_body);
    for (size_t metric = 0; metric < rounds[0].size(); ++metric) {
      m_launch.values.push_back(
          median(transformed(rounds, [&](const auto& round) { return round[metric]; })));
    }
    m_launch.placement["draft_acceptance"] =
        m_launch.drafted == 0 ? "none"
                              : fmt::format("{:.2f}", static_cast<double>(m_launch.accepted) /
                                                          static_cast<double>(m_launch.drafted));
    return m_launch;
  }

private:
  /// A server in router mode, which serves presets, must be told which model to load.
  void choose_model() {
    const Json list = Json::parse(try_call("/v1/models"), nullptr, false);
    Strings names;
    for (const Json& entry : list.is_object() ? list.value("data", Json()) : Json()) {
      // The entry "default" holds only the settings that the presets share.
      if (entry.contains("status") && entry.value("id", Json()).is_string() &&
          entry.at("id") != "default") {
        names.push_back(entry.at("id"));
      }
    }
    const std::vector<Workload>& own = m_plan.settings.workloads;
    const Json asked =
        Json::parse(with_fields(own.empty() || own[0].body.empty() ? "{}" : own[0].body,
                                m_plan.settings.request))
            .value("model", Json());
    if (names.size() > 1 && !(asked.is_string() && contains(names, asked.get<std::string>()))) {
      throw InputError(printable(fmt::format(
          "the server offers several models: {}. Choose one with --set bench.request.model=NAME.",
          list_some(names, 10))));
    }
    m_model = names.size() > 1 ? asked.get<std::string>() : join(names, "");
  }

  /// Returns an empty string on failure, since old servers and routers lack some endpoints.
  std::string try_call(const std::string& path, const std::string& body = "") {
    try {
      return m_server.call(path, body);
    } catch (const BadOutput&) {
      return {};
    }
  }

  /// Fills in the fields that the request lacks. Always asks for a streamed reply with token
  /// counts.
  std::string completed(Json request, size_t tokens) const {
    if (!request.contains("n_predict") && !request.contains("max_completion_tokens")) {
      request.emplace("max_tokens", tokens);
    }
    if (!m_model.empty()) {
      request.emplace("model", m_model);
    }
    request.update({{"stream", true}, {"stream_options", {{"include_usage", true}}}});
    return with_fields(dump(request), m_plan.settings.request);
  }

  /// Gives the workload a random prefix, so that the prompt cache cannot hold it.
  Workload fresh(Workload workload) {
    (workload.messages.empty() ? workload.prompt : workload.messages[0].content)
        .insert(0, fmt::format("{:08x}\n", m_random.next() >> 32U));
    return workload;
  }

  Completion ask_together(const std::vector<Workload>& clients) {
    Strings bodies;
    bool is_chat = false;
    for (const Workload& workload : clients) {
      Json request = workload.body.empty() ? Json::object() : Json::parse(workload.body);
      m_has_sent_body |= !workload.body.empty();
      for (const Message& message : workload.messages) {
        request["messages"].push_back({{"role", message.role}, {"content", message.content}});
      }
      is_chat = request.contains("messages");
      if (!is_chat) {
        request.emplace("prompt", workload.prompt);
      }
      bodies.push_back(completed(request, workload.tokens));
    }
    Completion reply = m_server.stream(is_chat ? "/v1/chat/completions" : "/completion", bodies);
    m_launch.drafted += reply.drafted;
    m_launch.accepted += reply.accepted;
    return reply;
  }

  Completion ask(const Workload& workload) { return ask_together({workload}); }

  Completion generate(const Workload& workload, size_t clients) {
    std::vector<Workload> all;
    while (all.size() < clients) {
      all.push_back(fresh(workload));
    }
    return ask_together(all);
  }

  size_t entries_in_long_prompt() {
    constexpr size_t k_sample = 16;
    const std::string sample = logbook(k_sample);
    const Json reply =
        Json::parse(try_call("/tokenize", completed({{"content", sample}}, 1)), nullptr, false);
    // If /tokenize fails, use the number of bytes as an upper bound on the tokens.
    const size_t tokens = reply.is_object() && !reply.value("tokens", Json()).empty()
                              ? reply.at("tokens").size()
                              : sample.size();
    // The model itself may have a shorter context than the line allows.
    const auto slot = m_launch.placement.find("defaults/context_of_slot");
    const auto room = slot == m_launch.placement.end() ? std::nullopt : parse_number(slot->second);
    const size_t wanted = room > 0
                              ? std::min(m_plan.long_prompt_tokens, static_cast<size_t>(*room / 2))
                              : m_plan.long_prompt_tokens;
    return std::max<size_t>(wanted * k_sample / tokens, 1);
  }

  std::vector<double> usual_round() {
    Workload story = k_story;
    story.tokens = std::clamp<size_t>(m_plan.long_prompt_tokens / 2, 2, k_chat_tokens);
    std::vector<double> values{generation_rate(generate(story, 1))};

    Workload chat = fresh({.messages = {{"user", logbook(entries_in_long_prompt())}}, .tokens = 1});
    const Completion first = ask(chat);
    values.push_back(static_cast<double>(first.prompt_tokens + first.cached_tokens) /
                     first.elapsed_s);
    append(chat.messages, {{"assistant", "I have read it."}, {"user", "Which boat came first?"}});
    const Completion second = ask(chat);
    values.push_back(1000 * second.elapsed_s);
    m_launch.placement["follow_up_cached"] = fmt::format(
        "{:.2f}",
        static_cast<double>(second.cached_tokens) /
            static_cast<double>(std::max<size_t>(second.prompt_tokens + second.cached_tokens, 1)));

    if (m_plan.clients > 1) {
      story.tokens /= 2;
      values.push_back(generation_rate(generate(story, m_plan.clients)));
    }
    return values;
  }

  std::vector<double> own_round() {
    std::vector<double> values;
    for (const Workload& workload : m_plan.settings.workloads) {
      const Completion reply = generate(workload, workload.clients);
      append(values, {generation_rate(reply), 1000 * reply.first_token_s});
    }
    return values;
  }

  Server& m_server;
  const VisitPlan& m_plan;
  Random m_random;
  /// The model to ask a router for; empty for an ordinary server.
  std::string m_model;
  Launch m_launch;
  bool m_has_sent_body = false;
};

}  // namespace

std::vector<Metric> metrics_of(const VisitPlan& plan) {
  const auto rate = [](const std::string& name) { return Metric{name, "t/s", Better::higher}; };
  const auto wait = [](const std::string& name) { return Metric{name, "ms", Better::lower}; };
  std::vector<Metric> metrics;
  for (const Workload& workload : plan.settings.workloads) {
    append(metrics, {rate(workload.name), wait(workload.name + " first token")});
  }
  if (!metrics.empty()) {
    return metrics;
  }
  metrics = {rate("chat"), rate("long prompt"), wait("follow-up")};
  if (plan.clients > 1) {
    metrics.push_back(rate(count_of(plan.clients, "client")));
  }
  return metrics;
}

Launch visit(Server& server, const VisitPlan& plan, Random random) {
  return Visitor(server, plan, random).visit();
}

}  // namespace ablab::llama
