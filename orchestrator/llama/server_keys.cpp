#include "llama/server_keys.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "llama/keys.hpp"
#include "llama/line.hpp"

namespace ablab::llama {
namespace {

constexpr uint64_t k_max_clients = 256;
constexpr uint64_t k_max_text_bytes = uint64_t{256} << 10U;

/// Strips a byte-order mark and the CR of each CRLF, which would otherwise become tokens.
std::string read_text_file(const Node& node, const Folders& folders) {
  const fs::path file = read_path(node, folders);
  if (!fs::is_regular_file(file) || fs::file_size(file) > k_max_text_bytes) {
    node.fail(
        fmt::format("must name a text file of at most 256 KiB, and {} is none.", file.string()));
  }
  const std::string text = read_file(file);
  if (text.find('\0') != std::string::npos) {
    node.fail(fmt::format("names {}, which is not UTF-8 text. Save it as that.", file.string()));
  }
  return replace_pattern(text, "\\A\xef\xbb\xbf|\r(?=\n)", "");
}

/// Reads a list of messages, or a whole chat request that has such a list under `messages`.
Codec<std::vector<Message>> chat_messages() {
  auto messages = list_of(map_of<Message>(
      "message", {key("role", &Message::role, codec::name(), {.required_as = "user"}),
                  key("content", &Message::content, codec::verbatim(), {.required_as = "Hello"})}));
  messages.read = [read = messages.read](const Node& node, const ReadContext& context) {
    return read(node.at("messages"), context);
  };
  return messages;
}

std::string checked_body(const Node& node, const std::string& text) {
  const Json request = Json::parse(text, nullptr, false);
  if (!request.is_object() || !(request.contains("messages") || request.contains("prompt"))) {
    node.fail(
        R"(must be a request in JSON, with "messages" or a "prompt", as the server takes it.)");
  }
  return text;
}

void finish_workload(const Node& node, const ReadContext& /*context*/, Workload& workload) {
  const auto sources = std::ranges::count_if(node.entries(), [](const Node& entry) {
    return entry.key.starts_with("prompt") || entry.key.starts_with("messages") ||
           entry.key.starts_with("body");
  });
  if (sources != 1 ||
      (workload.prompt.empty() && workload.messages.empty() && workload.body.empty())) {
    node.fail("needs one of prompt, messages and body, or of their files, with some text.");
  }
}

/// Keys such as `prompt_file` are saved as the file's text, so a saved result is self-contained.
Codec<Workload> workload_map() {
  Codec<std::string> prompt = codec::verbatim();
  prompt.write = [](const std::string& text, Purpose /*purpose*/) {
    return text.empty() ? Node{} : Node::of_quoted(text);
  };
  Codec<std::string> body = prompt;
  body.read = [](const Node& node, const ReadContext& /*context*/) {
    return checked_body(node, node.text());
  };
  return map_of<Workload>(
      "workload",
      {
          key("name", &Workload::name, codec::name(), {.required_as = "prose"}),
          key("tokens", &Workload::tokens, codec::integer(2, 1000000),
              {"How many to generate; 128 by default"}),
          key("clients", &Workload::clients, codec::integer(1, k_max_clients),
              {"How many requests are in flight at once"}),
          key("body", &Workload::body, body, {"A whole request in JSON, for bench.line"}),
          {{"body_file", prompt.schema},
           [](const Node& file, const ReadContext& context, Workload& workload) {
             workload.body = checked_body(file, read_text_file(file, context));
           }},
          key("prompt", &Workload::prompt, prompt),
          {{"prompt_file", prompt.schema},
           [](const Node& file, const ReadContext& context, Workload& workload) {
             workload.prompt = read_text_file(file, context);
           }},
          key("messages", &Workload::messages, chat_messages()),
          {{"messages_file", prompt.schema},
           [](const Node& file, const ReadContext& context, Workload& workload) {
             workload.messages = chat_messages().read(
                 parse_document(read_text_file(file, context), file.text()), context);
           }},
      },
      finish_workload);
}

/// Each workload's name also becomes an entry of bench.tests.
Key<BenchSpec> workloads_key() {
  const auto list = list_of(workload_map(), "workload");
  return {{"workloads", list.schema},
          [list](const Node& node, const ReadContext& context, BenchSpec& bench) {
            auto& workloads = mutable_settings<ServerSettings>(bench).workloads;
            workloads = list.read(node, context);
            if (workloads.empty()) {
              node.fail("is empty. List at least one.");
            }
            std::ranges::transform(workloads, std::back_inserter(bench.tests), &Workload::name);
          },
          [list](const BenchSpec& bench, Purpose purpose) {
            return list.write(settings_of<ServerSettings>(bench).workloads, purpose);
          }};
}

Options read_request(const Node& node) {
  Options fields;
  for (const Node& entry : node.entries()) {
    if (contains(split_words("prompt n_predict max_tokens cache_prompt stream return_tokens"),
                 entry.key)) {
      entry.fail("is set by ablab itself. A workload's 'tokens' gives the length.");
    }
    fields[entry.key] = entry.text();
    if (entry.key == "ignore_eos") {
      fields[entry.key] = read_switch(entry) ? "true" : "false";
    }
  }
  return fields;
}

/// The chosen metrics come first. The others are marked `side`: reported, but not judged.
std::vector<Metric> server_metrics(const Strings& chosen) {
  std::vector<Metric> metrics{{"generation", "t/s", Better::higher},
                              {"prompt", "t/s", Better::higher},
                              {"first_token", "ms", Better::lower}};
  for (Metric& metric : metrics) {
    metric.side = !contains(chosen, metric.name);
  }
  std::ranges::stable_sort(metrics, {}, &Metric::side);
  return metrics;
}

Codec<std::vector<Metric>> chosen_metrics() {
  Strings known;
  std::ranges::transform(server_metrics({}), std::back_inserter(known), &Metric::name);
  return {one_or_many(codec::enum_schema(known)),
          [known](const Node& node, const Folders& /*folders*/) {
            for (const std::string& name : read_names(node)) {
              if (!contains(known, name)) {
                node.fail(fmt::format("cannot hold '{}'. {}", name, suggest(name, known)));
              }
            }
            return server_metrics(read_names(node));
          },
          [](const std::vector<Metric>& metrics, Purpose /*purpose*/) {
            Strings chosen;
            for (const Metric& metric : metrics) {
              append(chosen, metric.side ? Strings{} : Strings{metric.name});
            }
            return Node::of_texts(chosen);
          }};
}

void check_server(const Node& root, const Experiment& experiment) {
  refuse_turns(root, experiment);
  const Node& bench = root.at("bench");
  if (!experiment.bench.line.empty()) {
    for (const char* name : {"threads", "params"}) {
      if (const Node* node = bench.find(name)) {
        node->fail("cannot stand beside bench.line. Put that flag on the line.");
      }
    }
    return;
  }
  bench.require("workloads", "[{name: prose, prompt: Once upon a time}]");
  for (const Workload& workload : settings_of<ServerSettings>(experiment.bench).workloads) {
    if (!workload.body.empty()) {
      bench.at("workloads")
          .fail("can have a body only beside bench.line. Give its messages or its prompt.");
    }
  }
  check_flags(root, experiment, {{"--host|--port|--api-key(-file)?|--api-prefix", "Remove it."}});
}

}  // namespace

KindSyntax server_syntax() {
  Keys<BenchSpec> keys{line_key()};
  append(keys, program_keys());
  keys.push_back(workloads_key());
  keys.push_back(key("metrics", &BenchSpec::metrics, chosen_metrics()));
  append(keys, keys_of_part(mutable_settings<ServerSettings>,
                            {key("request", &ServerSettings::request, codec::options(read_request),
                                 {"More fields for each request"}),
                             key("startup", &ServerSettings::startup_s, codec::duration(),
                                 {.in_fingerprint = false})}));
  return {"llama-server",
          {.models = {k_default_model}, .metrics = server_metrics({"generation", "prompt"})},
          keys,
          check_server};
}

}  // namespace ablab::llama
