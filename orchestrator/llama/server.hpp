#pragma once

#include "exec/http.hpp"
#include "exec/process.hpp"
#include "record/experiment.hpp"

namespace ablab::llama {

struct Message {
  std::string role;
  std::string content;
};

/// A request to a server: a prompt, or else chat messages.
struct Workload {
  std::string name;
  std::string prompt;
  std::vector<Message> messages;
  /// How many tokens to generate.
  size_t tokens = 128;
  /// How many requests are in flight at once.
  size_t clients = 1;
  /// A whole request in JSON, which is sent instead of `prompt` or `messages`.
  std::string body;
};

/// What a server says of one request, and when its first token came.
struct Completion {
  size_t prompt_tokens = 0;
  double prompt_s = 0;
  size_t generated_tokens = 0;
  double generation_s = 0;
  double first_token_s = 0;
  size_t drafted = 0;
  size_t accepted = 0;
  std::vector<int> tokens;
  /// Prompt tokens that the server had in its cache. `prompt_tokens` does not count them.
  size_t cached_tokens = 0;
  /// The time from sending the request to the end of the reply.
  double elapsed_s = 0;
};

struct Endpoint {
  int port = 0;
  /// The server's --api-prefix, which goes before each URL path.
  std::string prefix;
  std::string api_key;
};

/// A running llama-server, which ends with this object. Its functions throw BadOutput.
class Server {
public:
  Server(const Command& command, Endpoint endpoint);

  void wait_until_healthy(double limit_s);
  /// Checks that the server has loaded this model, and returns its build id.
  std::string identify(const std::string& model);
  /// Sends one request, with `prefix` before its prompt or first message and `fields` added to its
  /// JSON. Throws if the server truncated the prompt or took part of it from its cache.
  Completion complete(const Workload& workload, const std::string& prefix, const Options& fields);

  /// Sends the requests concurrently; each must ask for a streamed reply. Returns the sum of each
  /// count, and the maximum of each time.
  Completion stream(const std::string& path, const Strings& bodies);
  /// Sends one request and returns the reply's body. An empty `body` means GET rather than POST.
  std::string call(const std::string& path, const std::string& body = "");

  /// Suspends the server, whose threads may spin when idle. Paused time counts towards neither its
  /// timeout nor its wall time.
  void pause();
  void resume();

  /// Ends the server. The result's `failure` describes any crash or timeout, then adds `complaint`.
  ProcessResult stop(const std::string& complaint);

private:
  bool keep_waiting();
  std::vector<HttpReply> send(const std::string& path, const Strings& bodies);
  std::string prompt_of(const Workload& workload, const std::string& prefix);

  Endpoint m_endpoint;
  double m_start_s = now_s();
  double m_timeout_s;
  std::optional<double> m_paused_s;
  Child m_child;
  bool m_alive = true;
};

/// Returns the JSON object with these fields added. A value that is not JSON becomes a string.
std::string with_fields(const std::string& request, const Options& fields);

}  // namespace ablab::llama
