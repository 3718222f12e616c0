// The keys of bench that belong to kind: llama-server.
#include <fmt/format.h>

#include <functional>

#include "experiment/sections.hpp"
#include "platform/files.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_text_bytes = uint64_t{256} << 10U;

const std::vector<Metric> k_metrics{{"generation", "t/s", Better::higher},
                                    {"prompt", "t/s", Better::higher},
                                    {"first_token", "ms", Better::lower}};

/// A byte-order mark and CRLF would become tokens.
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

std::vector<Message> read_messages(const Node& node) {
  const Node* inner = node.find("messages");
  std::vector<Message> messages;
  for (const Node& item : (inner != nullptr ? *inner : node).list()) {
    item.expect_keys({"role", "content"});
    messages.push_back(
        {read_name(item.require("role", "user")), item.require("content", "Hello").text()});
  }
  return messages;
}

Workload read_workload(const Node& node, const Folders& folders) {
  node.expect_keys({"name", "prompt", "prompt_file", "messages", "messages_file", "tokens"});
  Workload workload{.name = read_name(node.require("name", "prose"))};
  size_t sources = 0;
  for (const Node& entry : node.entries()) {
    sources += entry.key.starts_with("prompt") || entry.key.starts_with("messages") ? 1 : 0;
  }
  read_optional(node, "tokens", workload.tokens,
                [](const Node& count) { return read_integer(count, 2, 1000000); });
  read_optional(node, "prompt", workload.prompt, std::mem_fn(&Node::text));
  read_optional(node, "prompt_file", workload.prompt,
                [&](const Node& file) { return read_text_file(file, folders); });
  read_optional(node, "messages", workload.messages, read_messages);
  read_optional(node, "messages_file", workload.messages, [&](const Node& file) {
    return read_messages(parse_document(read_text_file(file, folders), file.text()));
  });
  if (sources != 1 || (workload.prompt.empty() && workload.messages.empty())) {
    node.fail("needs one of prompt, prompt_file, messages and messages_file, with some text.");
  }
  return workload;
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

/// Those that are named come first, and the others become side metrics.
std::vector<Metric> read_speed_metrics(const Node* node) {
  Strings known;
  std::ranges::transform(k_metrics, std::back_inserter(known), &Metric::name);
  const Strings chosen = node != nullptr ? read_names(*node) : Strings{"generation", "prompt"};
  for (const std::string& name : chosen) {
    if (node != nullptr && !contains(known, name)) {
      node->fail(fmt::format("cannot hold '{}'. {}", name, suggest(name, known)));
    }
  }
  std::vector<Metric> metrics = k_metrics;
  for (Metric& metric : metrics) {
    metric.side = !contains(chosen, metric.name);
  }
  std::ranges::stable_sort(metrics, {}, &Metric::side);
  return metrics;
}

}  // namespace

void read_server(const Node& node, const Folders& folders, BenchSpec& bench) {
  const Node& workloads = node.require("workloads", "[{name: prose, prompt: Once upon a time}]");
  for (const Node& item : workloads.list()) {
    Workload workload = read_workload(item, folders);
    if (std::ranges::count(bench.workloads, workload.name, &Workload::name) != 0) {
      item.fail(fmt::format("repeats the name '{}'. Give each workload its own.", workload.name));
    }
    bench.workloads.push_back(std::move(workload));
  }
  if (bench.workloads.empty()) {
    workloads.fail("is empty. List at least one.");
  }
  bench.metrics = read_speed_metrics(node.find("metrics"));
  read_optional(node, "request", bench.request, read_request);
  read_optional(node, "startup", bench.startup_s, read_duration);
}

}  // namespace ablab
