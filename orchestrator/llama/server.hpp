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
  /// How many to generate.
  size_t tokens = 128;
  /// How many requests are in flight at once.
  size_t clients = 1;
  /// A whole request in JSON, in the place of the prompt.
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
  /// Those of the prompt that it had in its cache, which `prompt_tokens` leaves out.
  size_t cached_tokens = 0;
  /// From the request to the end of the reply.
  double elapsed_s = 0;
};

struct Endpoint {
  int port = 0;
  /// What goes before each path.
  std::string prefix;
  std::string api_key;
};

/// A running llama-server, which ends with this object. Its functions throw BadOutput.
class Server {
public:
  Server(const Command& command, Endpoint endpoint);

  void wait_until_healthy(double limit_s);
  /// Checks that it serves this model, and returns its build.
  std::string identify(const std::string& model);
  /// `prefix` goes before the prompt, or before the first message. `fields` add to the request.
  /// A prompt that was in part cached, or cut short, is an error.
  Completion complete(const Workload& workload, const std::string& prefix, const Options& fields);

  /// Sends the requests at once. They must ask for a stream. The counts are those of all together,
  /// and the times those of the slowest.
  Completion stream(const std::string& path, const Strings& bodies);
  /// An empty body makes it a GET.
  std::string call(const std::string& path, const std::string& body = "");

  /// An idle server's threads may spin. The time until it is resumed does not count as its own.
  void pause();
  void resume();

  /// Ends it. Unless it had died or run out of time, its failure is `complaint`.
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

/// The JSON object with these fields added. A value that is no JSON is taken as text.
std::string with_fields(const std::string& request, const Options& fields);

}  // namespace ablab::llama
