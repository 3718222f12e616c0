#pragma once

#include <functional>
#include <string>
#include <vector>

// Just enough HTTP to talk to a child on the loopback address.

namespace ablab {

/// A port that was free a moment ago.
int free_port();

struct HttpReply {
  unsigned status = 0;
  std::string body;
  /// From the start of all requests to the end of this reply.
  double elapsed_s = 0;
  /// From the same start to the first server-sent event; 0 if there was none.
  double first_event_s = 0;
};

class Child;

struct HttpRequests {
  const Child& server;
  int port = 0;
  std::string path;
  /// JSON to post, for each request; empty for a GET.
  std::vector<std::string> bodies;
  /// Called about every 20 ms while waiting. Returning false abandons the requests.
  std::function<bool()> keep_waiting;
  std::string api_key;
};

/// Sends all requests at once. Returns no replies if any request fails or is abandoned.
std::vector<HttpReply> exchange(const HttpRequests& requests);

}  // namespace ablab
